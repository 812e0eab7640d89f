package dev.socketbench.cli;

import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import dev.socketbench.core.IoModel;
import dev.socketbench.core.Transport;
import dev.socketbench.experiment.store.Results;
import dev.socketbench.experiment.trial.Outcome;
import java.net.InetAddress;
import java.net.NetworkInterface;
import java.net.Socket;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Assumptions;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.MethodSource;

/** Tests containers, unusual environment variables and low resource limits. */
@InCi
@EnabledOnOs(value = OS.LINUX, disabledReason = "it needs namespaces and ulimit")
class OtherMachinesIT extends JarTest {
  private static final String SINGLE_CELL_COMMAND =
      "run --out r --connections 1 --buffer 1k" + SHORT_RUN_OPTIONS + " ";

  /** Makes the jar run in a private mount namespace, after {@code script}. */
  private void useMountNamespace(String script) {
    Prerequisites.requireLinkEmulation();
    commandPrefix =
        List.of(
            "unshare",
            "--user",
            "--map-root-user",
            "--mount",
            "sh",
            "-ec",
            script + "; exec \"$@\"",
            "sh");
  }

  private void setJavaOptions(String extraOptions) {
    environment.put("JAVA_TOOL_OPTIONS", FastStart.OPTIONS + " " + extraOptions);
  }

  private List<String> readWorkerProperty(String propertyName) {
    return Results.read(tempDirectory.resolve("r")).run().environments().stream()
        .map(worker -> worker.facts().get(propertyName))
        .toList();
  }

  @ParameterizedTest
  @CsvSource({
    "JAVA_TOOL_OPTIONS, -XX:+UseParallelGC -Dtoken=abc",
    "JDK_JAVA_OPTIONS, @options",
    "_JAVA_OPTIONS, -XX:VMOptionsFile=options"
  })
  void collectorFromEnvironmentIsUsedAndRecorded(String variableName, String value)
      throws Exception {
    Files.writeString(tempDirectory.resolve("options"), "-XX:+UseParallelGC -Dtoken=abc");
    environment.clear();
    environment.put("XDG_CACHE_HOME", tempDirectory.toString());
    environment.put(variableName, value);
    environment.merge(
        "JAVA_TOOL_OPTIONS",
        FastStart.OPTIONS,
        (options, fastStartOptions) -> fastStartOptions + " " + options);
    startJar(
            SINGLE_CELL_COMMAND + "--server nio --client-hosts exec:env --server-address 127.0.0.1")
        .assertExitCode(0);
    assertThat(readWorkerProperty("collector"))
        .hasSize(2)
        .allMatch(collectorNames -> collectorNames.contains("PS"));
    assertThat(readWorkerProperty("jvmArguments"))
        .allMatch(arguments -> arguments.contains("-XX:+UseParallelGC -Dtoken=..."));
  }

  @Test
  void environmentSecretsAreNotStoredOnFailure() throws Exception {
    setJavaOptions("-Ddb.password=hunter2");
    startJar(SINGLE_CELL_COMMAND + "--server nio --server-jvm=-XX:+Bogus").assertExitCode(1);
    startJar(
            SINGLE_CELL_COMMAND.replace("--out r", "--out p") + "--program",
            "java=" + JAVA_EXECUTABLE + " Missing {port}")
        .assertExitCode(1);
    assertThat(startShell("grep -rl 'Picked up' r p").assertExitCode(0).readStdout())
        .contains("r/trials.jsonl", "p/trials.jsonl");
    startShell("grep -r hunter2 r p").assertExitCode(1);
  }

  @Test
  void explicitCollectorOverridesEnvironment() throws Exception {
    environment.put("JAVA_TOOL_OPTIONS", FastStart.OPTIONS_WITHOUT_ARCHIVE + " -XX:+UseZGC");
    startJar(SINGLE_CELL_COMMAND + "--server nio --server-jvm=-XX:+UseParallelGC")
        .assertExitCode(0);
    assertThat(readWorkerProperty("collector"))
        .hasSize(2)
        .anyMatch(collectorNames -> collectorNames.contains("PS"))
        .anyMatch(collectorNames -> collectorNames.contains("ZGC"));
  }

  @Test
  void resumeOnDifferentJvmOrMachineIsRejected() throws Exception {
    startJar(SINGLE_CELL_COMMAND + "--server nio").assertExitCode(0);
    Path runFile = tempDirectory.resolve("r/run.json");
    String storedJson = Files.readString(runFile).replaceFirst("(\"rounds\" : \"?)1", "$12");
    Files.writeString(
        runFile,
        storedJson
            .replace(System.getProperty("java.version"), "11.0.1")
            .replace("\"cpu\" : \"", "\"cpu\" : \"Other "));
    assertThat(startJar("run --resume r").assertExitCode(2).readStderr())
        .contains("java was 11.0.1", "cpu was Other")
        .hasLineCount(1);
    Files.writeString(runFile, storedJson);
    setJavaOptions("-Xint");
    assertThat(startJar("run --resume r").assertExitCode(2).readStderr()).contains("is now -Xint");
    assertThat(readTrials()).hasSize(1);
    setJavaOptions("");
    startJar("run --resume r").assertExitCode(0);
    assertThat(readTrials()).hasSize(2);
  }

  @ParameterizedTest
  @MethodSource("dev.socketbench.cli.ContractTest#models")
  void serverRecoversFromFileDescriptorExhaustion(String modelId) throws Exception {
    IoModel.named(modelId)
        .orElseThrow()
        .whyUnavailable(Transport.TCP)
        .ifPresent(Assumptions::abort);
    commandPrefix = List.of("sh", "-c", "ulimit -n 128 && exec \"$@\"", "sh");
    ChildProcess serverProcess = startJar("serve --port 0 --model " + modelId);
    int port = Integer.parseInt(serverProcess.awaitOutput("listening on 127.0.0.1:(\\d+)\n"));
    List<Socket> sockets = new ArrayList<>();
    while (sockets.size() < 300) {
      sockets.add(new Socket(InetAddress.getLoopbackAddress(), port));
    }
    awaitCondition().until(() -> !serverProcess.readStderr().isEmpty());
    for (Socket socket : sockets) {
      socket.close();
    }
    try (Socket newSocket = new Socket(InetAddress.getLoopbackAddress(), port)) {
      newSocket.setSoTimeout(60_000);
      newSocket.getOutputStream().write(7);
      assertThat(newSocket.getInputStream().read()).isEqualTo(7);
    }
    assertThat(serverProcess.readStderr()).contains("Too many open files").hasLineCount(1);
  }

  @Test
  void clientTriesEveryResolvedAddress() throws Exception {
    assumeTrue(
        NetworkInterface.getByInetAddress(InetAddress.getAllByName("::1")[0]) != null,
        "this machine has no ::1");
    String port =
        startJar("serve --port 0 --model nio --bind ::1").awaitOutput("listening on .*:(\\d+)\\R");
    setJavaOptions(
        "-Djdk.net.hosts.file="
            + Files.writeString(
                tempDirectory.resolve("hosts"), "127.0.0.1 localhost\n::1 localhost\n"));
    startJar(SINGLE_CELL_COMMAND + "--client all --idle 1 --connect localhost:" + port)
        .assertExitCode(0);
    assertThat(readOutcomes())
        .filteredOn(outcome -> outcome != Outcome.SKIPPED)
        .hasSizeGreaterThan(5)
        .containsOnly(Outcome.OK);
  }

  @ParameterizedTest
  @CsvSource({"noexec, 1", "ro, 1", "rw, 100"})
  void nativeLibrariesAndUnixSocketsUseFallbackDirectory(String mountOption, int nameLength)
      throws Exception {
    Path mountPoint = Files.createDirectory(tempDirectory.resolve("t".repeat(nameLength)));
    useMountNamespace("mount -t tmpfs -o " + mountOption + " none " + mountPoint);
    setJavaOptions("-Djava.io.tmpdir=" + mountPoint);
    startJar(SINGLE_CELL_COMMAND + "--server netty-epoll --client nio --transport unix")
        .assertExitCode(0);
    assertThat(readSingleResult().server().cpu().kernelCpuNanos()).isNotNull();
  }

  @Test
  void doctorReportsQuotaMixedCoresCollectorTempDirectoryAndNoise() throws Exception {
    String baselineOutput = startJar("doctor").assertExitCode(0).readStdout();
    assertThat(baselineOutput).contains("Noise:").doesNotContain("UseZGC", "noexec");

    useMountNamespace(
        "mkdir t; mount -t tmpfs -o noexec none t; mount -t tmpfs none /sys/fs/cgroup; mkdir"
            + " /sys/fs/cgroup/cpu; echo '150000 100000' > /sys/fs/cgroup/cpu.max;"
            + " cpu=/sys/devices/system/cpu/cpu$(taskset -cp $$ | grep -o '[0-9]*$'); mount -t"
            + " tmpfs none $cpu; echo 400 > $cpu/cpu_capacity");
    environment.put(
        "JAVA_TOOL_OPTIONS",
        FastStart.OPTIONS_WITHOUT_ARCHIVE
            + " -XX:+UseZGC -XX:-UseContainerSupport -Djava.io.tmpdir=t");
    assertThat(startJar("doctor").assertExitCode(0).readStdout().replaceAll("\\s+", " "))
        .contains(
            "A quota allows 1.50 CPUs",
            "The CPUs are of different kinds",
            "sets -XX:+UseZGC",
            "mounted noexec");
  }

  @Test
  void fullDiskIsReportedAndRunResumes() throws Exception {
    useMountNamespace(
        "mkdir small; mount -t tmpfs -o size=16k none small; \"$@\" || true; cp -r small/r .; exit"
            + " 0");
    String bufferSizes =
        IntStream.rangeClosed(1, 20).mapToObj(String::valueOf).collect(joining(","));
    assertThat(
            startJar(
                    "run --out small/r --server nio --connections 1 --buffer "
                        + bufferSizes
                        + SHORT_RUN_OPTIONS)
                .assertExitCode(0)
                .readStderr())
        .containsPattern(
            "cannot write small/r/(trials.jsonl|run.json): No space left on device.*--resume"
                + " small/r");
    commandPrefix = List.of();
    assertThat(startJar("run --resume r").assertExitCode(0).readStderr()).doesNotContain("cut off");
    assertThat(readOutcomes()).hasSizeGreaterThanOrEqualTo(20).containsOnly(Outcome.OK);
  }

  @Test
  void truncatedRemoteJarIsUploadedAgain() throws Exception {
    environment.put("XDG_CACHE_HOME", tempDirectory.toString());
    String doctorCommand = "doctor --client-hosts exec:env --server-address 127.0.0.1";
    startJar(doctorCommand).assertExitCode(0);
    startShell("truncate -s 1000 socketbench/*.jar").assertExitCode(0);
    startJar(doctorCommand).assertExitCode(0);
    assertThat(tempDirectory.resolve("socketbench").toFile().listFiles())
        .singleElement()
        .matches(jar -> jar.length() == JAR_PATH.toFile().length());
  }

  private void assertOneLineError(ChildProcess runProcess, String... expectedSubstrings)
      throws Exception {
    assertThat(runProcess.process().waitFor()).isNotZero();
    assertThat(
            runProcess
                .readStderr()
                .lines()
                .filter(line -> !line.matches("\\d+ trials?, estimated.*")))
        .singleElement()
        .asString()
        .startsWith("socketbench: ")
        .contains(expectedSubstrings);
  }

  @Test
  void threadExhaustionReportsLimit() throws Exception {
    assumeTrue(
        System.getProperty("user.name").equals("root"),
        "the limit counts a user's other threads too, so it needs a user of its own");
    Files.setPosixFilePermissions(tempDirectory, PosixFilePermissions.fromString("rwxrwxrwx"));
    Files.copy(JAR_PATH, tempDirectory.resolve("copy.jar"));
    environment.clear();
    ChildProcess runProcess =
        startShell(
                "exec setpriv --reuid=54321 --regid=54321 --clear-groups prlimit --nproc=32 \"$1\""
                    + " -XX:ActiveProcessorCount=2 -jar copy.jar "
                    + SINGLE_CELL_COMMAND,
                JAVA_EXECUTABLE)
            .assertExitCode(1);
    assertThat(runProcess.readStderr())
        .contains("ran out of threads", "ulimit -u, at 32")
        .doesNotContain("Exception");
  }

  @Test
  void outOfMemoryPrintsOneLineError() throws Exception {
    environment.clear();
    assertOneLineError(
        startProcess(
            List.of(
                JAVA_EXECUTABLE,
                "-Xmx6m",
                "-jar",
                JAR_PATH.toString(),
                "report",
                Path.of("../results/paper-full").toAbsolutePath().toString(),
                "--format",
                "html")),
        "memory",
        "-Xmx");
  }

  @Test
  void unencodableDirectoryNamePrintsOneLineError() throws Exception {
    environment.put("LC_ALL", "C");
    commandPrefix =
        List.of(
            "sh",
            "-ec",
            "name=$(printf 'gr\\303\\274n'); mkdir $name; cd $name; \"$@\" || status=$?; cd ..; rm"
                + " -r gr*; exit $status",
            "sh");
    assertOneLineError(startJar(SINGLE_CELL_COMMAND + "--server nio"), "LC_ALL=C.UTF-8");
  }
}
