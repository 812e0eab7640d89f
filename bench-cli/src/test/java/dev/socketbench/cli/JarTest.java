package dev.socketbench.cli;

import static org.assertj.core.api.Assertions.assertThat;

import dev.socketbench.experiment.store.Results;
import dev.socketbench.experiment.trial.Measurement;
import dev.socketbench.experiment.trial.Outcome;
import dev.socketbench.experiment.trial.Trial;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.awaitility.Awaitility;
import org.awaitility.core.ConditionFactory;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.api.parallel.Execution;
import org.junit.jupiter.api.parallel.ExecutionMode;
import tools.jackson.databind.ObjectMapper;

/**
 * Base class for tests of the packaged jar, with a temporary directory per test. {@link
 * #runInProcess} avoids a JVM startup. Use {@link #startJar} to test the jar, its process or its
 * environment.
 */
@Execution(ExecutionMode.CONCURRENT)
abstract class JarTest {
  static final Path JAR_PATH = Path.of("target", "socketbench.jar").toAbsolutePath();
  static final String JAVA_EXECUTABLE =
      Path.of(System.getProperty("java.home"), "bin", "java").toString();
  static final String SHORT_RUN_OPTIONS = " --rounds 1 --warmup 0 --duration 50ms";

  /** Reduces the CPU load of trials in which only the duration matters. */
  static final String LOW_CPU_OPTIONS = " --service-wait 5ms";

  static final ObjectMapper JSON = new ObjectMapper();

  static {
    // Workers inherit this JVM's class path. It must be the jar, as in production and as
    // FastStart's archive requires.
    System.setProperty("java.class.path", JAR_PATH.toString());
  }

  @TempDir Path tempDirectory;

  /** The arguments that precede {@code java} on the command line. */
  List<String> commandPrefix = List.of();

  final Map<String, String> environment =
      new HashMap<>(Map.of("JAVA_TOOL_OPTIONS", FastStart.OPTIONS));

  private final List<Process> startedProcesses = new ArrayList<>();

  /** A child process and the files that capture its stdout and stderr. */
  record ChildProcess(Process process, Path outFile, Path errFile) {
    String readStdout() throws IOException {
      return Files.readString(outFile);
    }

    String readStderr() throws IOException {
      return Files.readString(errFile).replaceFirst("^Picked up JAVA_TOOL_OPTIONS.*\\R", "");
    }

    ChildProcess assertExitCode(int expectedExitCode) throws IOException, InterruptedException {
      assertThat(process.waitFor()).as(readStderr() + readStdout()).isEqualTo(expectedExitCode);
      return this;
    }

    /** Waits until stdout contains a match of {@code pattern}, and returns its first group. */
    String awaitOutput(String pattern) {
      return awaitCondition()
          .until(
              () -> Pattern.compile(pattern).matcher(readStdout()).results().findFirst(),
              Optional::isPresent)
          .orElseThrow()
          .group(1);
    }
  }

  static ConditionFactory awaitCondition() {
    return Awaitility.await()
        .dontCatchUncaughtExceptions()
        .pollInterval(Duration.ofMillis(50))
        .atMost(Duration.ofSeconds(90));
  }

  /**
   * Runs {@code commandLine} to completion in this JVM, with workers started from the jar.
   * Arguments that start with "./" are resolved against {@code tempDirectory}, which is not the
   * working directory.
   */
  final Invocation runInProcess(String commandLine, String... extraArguments) {
    List<String> args = new ArrayList<>();
    for (String argument : commandLine.split(" +", -1)) {
      args.add(
          argument.startsWith("./")
              ? tempDirectory.resolve(argument).normalize().toString()
              : argument);
    }
    args.addAll(List.of(extraArguments));
    if (List.of("run", "study").contains(args.get(0)) && !args.contains("--resume")) {
      args.addAll(FastStart.WORKER_ARGUMENTS);
      // By default, concurrent tests would pin all their clients to the same CPUs, and a run
      // against a mock server would pin this JVM. The runs of startJar keep the default.
      if (args.getFirst().equals("run") && !args.contains("--cores")) {
        args.add("--cores=shared");
      }
    }
    return Invocation.of(args.toArray(String[]::new));
  }

  /**
   * Starts the jar with {@code commandLine} split at spaces, followed by {@code extraArguments}
   * unsplit.
   */
  final ChildProcess startJar(String commandLine, String... extraArguments) throws IOException {
    return startProcess(
        Stream.of(
                commandPrefix,
                List.of(JAVA_EXECUTABLE, "-jar", JAR_PATH.toString()),
                List.of(commandLine.split(" +", -1)),
                List.of(extraArguments))
            .flatMap(List::stream)
            .toList());
  }

  final ChildProcess startProcess(List<String> command) throws IOException {
    Path stdoutFile = Files.createTempFile(tempDirectory, "out", "");
    Path stderrFile = Files.createTempFile(tempDirectory, "err", "");
    ProcessBuilder processBuilder =
        new ProcessBuilder(command)
            .directory(tempDirectory.toFile())
            .redirectOutput(stdoutFile.toFile())
            .redirectError(stderrFile.toFile());
    processBuilder.environment().putAll(environment);
    startedProcesses.add(processBuilder.start());
    return new ChildProcess(
        startedProcesses.get(startedProcesses.size() - 1), stdoutFile, stderrFile);
  }

  final ChildProcess startShell(String script, String... args) throws IOException {
    return startProcess(
        Stream.concat(Stream.of("sh", "-c", script, "sh"), Stream.of(args)).toList());
  }

  /** Reads the trials from the result directory "r". */
  final List<Trial> readTrials() {
    return Results.read(tempDirectory.resolve("r")).trials();
  }

  final List<Outcome> readOutcomes() {
    return readTrials().stream().map(trial -> trial.result().getOutcome()).toList();
  }

  final Measurement readSingleResult() {
    assertThat(readTrials()).hasSize(1);
    return readTrials().get(0).result();
  }

  final void awaitTrials(int trialCount) {
    Path trialsFile = tempDirectory.resolve("r/trials.jsonl");
    awaitCondition()
        .until(() ->
            Files.exists(trialsFile)
                && Files.readString(trialsFile).chars().filter(c -> c == '\n').count()
                    >= trialCount);
  }

  /**
   * Waits for {@code processes} to exit. An unreaped zombie, which has no command, counts as
   * exited.
   */
  static void awaitTermination(List<ProcessHandle> processes) {
    assertThat(processes).isNotEmpty();
    awaitCondition()
        .until(() ->
            processes.stream()
                .noneMatch(process -> process.isAlive() && process.info().command().isPresent()));
  }

  @AfterEach
  final void destroyStartedProcesses() {
    for (Process process : startedProcesses) {
      process.descendants().forEach(ProcessHandle::destroyForcibly);
      process.destroyForcibly().onExit().join();
    }
  }
}
