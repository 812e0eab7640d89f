package dev.socketbench.cli;

import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static org.assertj.core.api.Assertions.assertThat;

import dev.socketbench.experiment.store.Results;
import dev.socketbench.experiment.trial.Outcome;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;

@EnabledOnOs(OS.LINUX)
class ClassArchiveIT extends JarTest {
  private static final String RUN_COMMAND =
      "run --out r --server nio --connections 1 --buffer 1" + SHORT_RUN_OPTIONS;

  @BeforeEach
  void useDefaultJvmOptions() {
    environment.clear();
    environment.put("XDG_CACHE_HOME", tempDirectory.toString());
  }

  @InCi
  @Test
  void workersMapArchiveAndResultsDoNotShowIt() throws Exception {
    ChildProcess run = startJar(RUN_COMMAND);

    while (run.process().descendants().noneMatch(ClassArchiveIT::hasMappedArchive)) {
      assertThat(run.process().waitFor(200, MILLISECONDS))
          .as("the run has ended, and no worker mapped the archive")
          .isFalse();
    }
    run.assertExitCode(0);

    assertThat(readOutcomes()).containsExactly(Outcome.OK);
    assertThat(tempDirectory.resolve("socketbench-classes").toFile().list()).hasSize(1);
    assertThat(tempDirectory.resolve("r/logs")).doesNotExist();
    assertThat(Results.read(tempDirectory.resolve("r")).run().environments())
        .isNotEmpty()
        .allSatisfy(workerEnvironment ->
            assertThat(workerEnvironment.facts().get("jvmArguments"))
                .doesNotContain("Archive", "-Xlog:..."));
  }

  @InCi
  @Test
  void noContenderHasArchiveIfOneHasJvmOptions() throws Exception {
    startJar(RUN_COMMAND + " --server-jvm=none --server-jvm=-Xss512k").assertExitCode(0);

    assertThat(readOutcomes()).containsExactly(Outcome.OK, Outcome.OK);
    assertThat(tempDirectory.resolve("socketbench-classes")).doesNotExist();
  }

  private static boolean hasMappedArchive(ProcessHandle process) {
    try {
      return Files.readString(Path.of("/proc/" + process.pid() + "/maps"))
          .contains(".socketbench-worker.jsa");
    } catch (IOException _) {
      return false; // The process has exited.
    }
  }
}
