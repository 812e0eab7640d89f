package dev.socketbench.cli;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.io.OutputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import tools.jackson.databind.JsonNode;

@InCi
class SqueezeIT extends HangTestBase {
  /** Starts an echo server that outlives its parent, and leaves its port in $port. */
  private static final String ECHO_SERVER_SCRIPT =
      "(setsid python3 \"$0\" echo 127.0.0.1 0 auto >server & echo $! >pid); until grep -q port"
          + " server; do sleep 0.05; done 2>/dev/null; port=$(cut -d' ' -f2 server); ";

  @BeforeEach
  void requireNamespaces() {
    Prerequisites.requireLinkEmulation();
  }

  private ChildProcess startSqueeze(String options, String script) throws IOException {
    return startJar("squeeze " + options + " -- sh -c", script, PEERS_SCRIPT);
  }

  private void assertServerTerminated() throws IOException {
    assertThat(Path.of("/proc", Files.readString(tempDirectory.resolve("pid")).strip()))
        .doesNotExist();
  }

  @Test
  void deadlockTerminatesCommandAndBackgroundServer() throws Exception {
    ChildProcess squeezeProcess =
        startSqueeze(
                "--stall-timeout 500ms --format json --out report.json",
                ECHO_SERVER_SCRIPT + "echo mine; python3 \"$0\" flood 127.0.0.1 $port auto")
            .assertExitCode(4);

    JsonNode report = JSON.readTree(tempDirectory.resolve("report.json").toFile());
    assertThat(report.findValuesAsString("verdict")).containsExactly("deadlock");
    assertThat(report.findValues("receiveQueueBytes"))
        .hasSize(2)
        .allMatch(byteCount -> byteCount.asLong() <= 32_768);
    assertThat(report.get("notes").toString())
        .contains("larger than 16 KiB")
        .doesNotContain("set its own");
    assertThat(squeezeProcess.readStdout()).isEqualTo("mine\n");
    assertServerTerminated();
  }

  @Test
  void stallEndedByCommandTimeoutIsReported() throws Exception {
    // Squeeze runs ss once per poll, so a wrapper can count the polls, which are >= 100 ms apart.
    Path wrapperScript = Files.createDirectory(tempDirectory.resolve("bin")).resolve("ss");
    Files.writeString(
        wrapperScript,
        "#!/bin/sh\necho >>polls; exec " + Prerequisites.requireProgram("ss") + " \"$@\"");
    assertThat(wrapperScript.toFile().setExecutable(true)).isTrue();
    environment.put("PATH", wrapperScript.getParent() + ":" + System.getenv("PATH"));
    String script =
        """
        python3 "$0" flood 127.0.0.1 $port auto &
        list_blocked() { %s -tnH | awk '$2 && $3'; }
        until [ "$(echo "$before" | wc -l)" = 2 ] && [ "$before" = "$(list_blocked)" ]; do
          before=$(list_blocked); : >polls
          until [ "$(wc -l <polls)" -ge 10 ]; do sleep 0.1; done
        done
        exit 124
        """
            .formatted(Prerequisites.requireProgram("ss"));
    ChildProcess squeezeProcess =
        startSqueeze("--stall-timeout 600s", ECHO_SERVER_SCRIPT + script).assertExitCode(124);

    assertThat(squeezeProcess.readStderr().replaceAll("\\s+", " "))
        .contains("both directions blocked", "a shorter --stall-timeout", "No deadlock was proven");
  }

  @Test
  void preservesUserEnvironmentStdinAndExitCode() throws Exception {
    environment.put("odd.name", "kept");
    String script =
        "import os, sys; print(os.getuid(), os.environ['odd.name'], input(), sys.argv[1]);"
            + " sys.exit(7)";
    ChildProcess squeezeProcess = startJar("squeeze python3 -c", script, "--help");
    try (OutputStream input = squeezeProcess.process().getOutputStream()) {
      input.write("typed\n".getBytes(UTF_8));
    }

    assertThat(squeezeProcess.assertExitCode(7).readStdout())
        .isEqualTo(Files.getAttribute(tempDirectory, "unix:uid") + " kept typed --help\n");
    assertThat(squeezeProcess.readStderr()).contains("made no TCP connection");
  }

  @Test
  void runsWithoutRoot() throws Exception {
    if (System.getProperty("user.name").equals("root")) {
      commandPrefix = List.of("setpriv", "--reuid=65534", "--regid=65534", "--clear-groups");
    }
    // The other user may not be able to read the build directory.
    Files.copy(JAR_PATH, tempDirectory.resolve("copy.jar"));
    Files.copy(Path.of(PEERS_SCRIPT), tempDirectory.resolve("peers.py"));
    startShell("chmod -R a+rwX .").assertExitCode(0);
    environment.put("JAVA_TOOL_OPTIONS", FastStart.OPTIONS_WITHOUT_ARCHIVE);
    List<String> command = new ArrayList<>(commandPrefix);
    command.addAll(
        List.of(
            JAVA_EXECUTABLE,
            "-jar",
            "copy.jar",
            "squeeze",
            "--stall-timeout",
            "500ms",
            "sh",
            "-c",
            ECHO_SERVER_SCRIPT
                + "id -u; grep CapEff /proc/self/status; python3 \"$0\" flood 127.0.0.1 $port auto",
            "peers.py"));

    assertThat(startProcess(command).assertExitCode(4).readStdout())
        .containsPattern("^[1-9]\\d*\nCapEff:\\s+0+\nDeadlock: ");
    assertServerTerminated();
  }

  @Test
  void deadlockFreeClientTransfersOneGibibyte() throws Exception {
    ChildProcess squeezeProcess =
        startSqueeze(
                "--socket-buffer 16k",
                ECHO_SERVER_SCRIPT + "python3 \"$0\" sound 127.0.0.1 $port 1073741824 auto")
            .assertExitCode(0);

    assertThat(squeezeProcess.readStdout()).isEqualTo("received 1073741824\n");
    assertThat(squeezeProcess.readStderr())
        .isEqualTo("No deadlock was found with socket buffers of 16 KiB.\n");
    assertServerTerminated();
  }

  @Test
  void largeRedisPipelinePasses() throws Exception {
    ChildProcess squeezeProcess =
        startSqueeze(
                "--format json",
                Prerequisites.requireProgram("redis-server")
                    + " --bind 127.0.0.1 --save '' >log & until grep -q Ready log; do sleep 0.05;"
                    + " done 2>/dev/null; python3 \"$0\" pipeline 127.0.0.1 6379 30000 auto"
                    + " >replies")
            .assertExitCode(0);

    assertThat(tempDirectory.resolve("replies")).hasContent("replies 30000");
    assertThat(JSON.readTree(squeezeProcess.readStdout()).get("connections")).isEmpty();
  }

  @Test
  void reportsSocketBuffersSetByProgram() throws Exception {
    ChildProcess squeezeProcess =
        startSqueeze(
                "--stall-timeout 500ms",
                ECHO_SERVER_SCRIPT + "python3 \"$0\" flood 127.0.0.1 $port")
            .assertExitCode(4);

    assertThat(squeezeProcess.readStdout())
        .contains("python3 set its own socket buffers, of up to 128 KiB");
  }

  @Test
  void signalTerminatesAllProcesses() throws Exception {
    ChildProcess squeezeProcess =
        startSqueeze("--format text", ECHO_SERVER_SCRIPT + "echo started; sleep 600");
    squeezeProcess.awaitOutput("(started)");
    squeezeProcess.process().destroy();

    squeezeProcess.assertExitCode(143);
    assertServerTerminated();
  }

  @ParameterizedTest
  @ValueSource(strings = {"", "-"})
  void nothingOutlivesASigkillToTheProcessOrItsGroup(String groupPrefix) throws Exception {
    commandPrefix = List.of("setsid");
    ChildProcess squeezeProcess =
        startSqueeze(
            "--format text",
            ECHO_SERVER_SCRIPT
                + "trap '' TERM; setsid unshare -Un sh -c 'echo started; exec sleep 600'; true");
    squeezeProcess.awaitOutput("(started)");
    List<ProcessHandle> descendants = squeezeProcess.process().descendants().toList();
    try {
      startShell("kill -s KILL -- $1", groupPrefix + squeezeProcess.process().pid())
          .assertExitCode(0);
      awaitTermination(descendants);
    } finally {
      descendants.forEach(ProcessHandle::destroyForcibly);
    }
  }

  @Test
  void doesNotStopAClientWhoseReaderStartsLate() throws Exception {
    ChildProcess squeezeProcess =
        startSqueeze(
            "--format text",
            ECHO_SERVER_SCRIPT + "python3 \"$0\" upload 127.0.0.1 $port auto late_reader");

    assertThat(squeezeProcess.assertExitCode(0).readStdout()).contains("uploaded");
  }

  @Test
  void reportsLinuxRequirementOnOtherPlatforms() throws Exception {
    environment.put("SOCKETBENCH_PORTABLE", "1");
    assertThat(startJar("squeeze true").assertExitCode(2).readStderr())
        .contains("squeeze needs Linux");
  }
}
