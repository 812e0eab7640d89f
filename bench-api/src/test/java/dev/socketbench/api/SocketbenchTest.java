package dev.socketbench.api;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIOException;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.socketbench.experiment.store.Results;
import dev.socketbench.experiment.store.RunInfo;
import dev.socketbench.experiment.trial.Outcome;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.concurrent.FutureTask;
import org.assertj.core.api.ThrowableAssert.ThrowingCallable;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.api.parallel.Isolated;

@Isolated("it checks that this JVM has no child process left")
class SocketbenchTest {
  @TempDir Path tempDirectory;

  @Test
  void interruptStopsWorkersAndLeavesResumableResults() throws Exception {
    Socketbench plan = ShortRun.of("nio").set("rounds", "2").set("duration", "1s");
    FutureTask<Result> runTask = new FutureTask<>(() -> plan.run(tempDirectory));
    Thread runThread = new Thread(runTask);
    runThread.start();
    while (!runTask.isDone() && tempDirectory.resolve("trials.jsonl").toFile().length() == 0) {
      Thread.sleep(5);
    }

    runThread.interrupt();

    assertThatThrownBy(runTask::get).hasCauseInstanceOf(InterruptedException.class);
    assertThat(ProcessHandle.current().descendants()).isEmpty();
    assertThat(tempDirectory.resolve("report.html")).isNotEmptyFile();
    assertThat(Results.read(tempDirectory).trials()).hasSize(1);

    Result resumedResult = Socketbench.resume(tempDirectory);

    assertThat(Results.read(tempDirectory).trials())
        .extracting(trial -> trial.result().getOutcome())
        .containsExactly(Outcome.OK, Outcome.OK);
    assertThat(resumedResult.failures()).isEmpty();
    assertThat(resumedResult.recommendation())
        .isNotBlank()
        .isEqualTo(Result.open(tempDirectory).recommendation());
    assertThatIllegalArgumentException()
        .isThrownBy(() -> plan.run(tempDirectory))
        .withMessageContaining("already holds results");
  }

  @Test
  void alreadyInterruptedThreadWritesNoFiles() {
    Socketbench plan = ShortRun.of("nio");
    Thread.currentThread().interrupt();

    assertThatThrownBy(() -> plan.run(tempDirectory)).isInstanceOf(InterruptedException.class);

    assertThat(tempDirectory).isEmptyDirectory();
  }

  @Test
  void workerStartupFailureThrowsWithCause() {
    Socketbench plan = ShortRun.of("nio").add("jvm-option", "-XX:+NoSuchOption");

    assertThatIOException()
        .isThrownBy(() -> plan.run(tempDirectory))
        .withMessageContaining("NoSuchOption");

    assertThat(Result.open(tempDirectory).failures())
        .singleElement()
        .asString()
        .contains("round 1", "error", "NoSuchOption");
  }

  @Test
  void setReplacesValueAndAddAppendsValue() throws Exception {
    Path planFile =
        Files.writeString(
            tempDirectory.resolve("mine.yaml"), "{server: blocking, buffer: 2k, rounds: 1}");
    Path outputDirectory = tempDirectory.resolve("out");

    // A Unix-domain socket cannot cross a link, so every trial is skipped at once.
    Socketbench.plan(planFile)
        .set("transport", "unix")
        .set("link", "1gbit")
        .set("server", "netty")
        .set("server", "nio")
        .add("threads", "1")
        .add("connections", "2,3")
        .run(outputDirectory);

    RunInfo runInfo = Results.read(outputDirectory).run();
    assertThat(runInfo.command())
        .contains(
            outputDirectory.resolve("plan.yaml").toString(),
            "--server nio ",
            "--connections 1,2,3 ");
    assertThat(Results.read(outputDirectory).trials())
        .hasSize(3)
        .allMatch(trial -> trial.cell().getBufferBytes() == 2048);
  }

  @Test
  void invalidInputIsRejectedBeforeWritingFiles() {
    assertRejected(() -> Socketbench.plan().set("sever", "nio"), "'sever'", "server");
    assertRejected(() -> Socketbench.plan().set("buffer", "huge"), "--buffer: ", "'huge'");
    assertRejected(
        () -> Socketbench.plan().add("rounds", "1").add("rounds", "2"),
        "--rounds: takes one value");
    assertRejected(
        () -> Socketbench.plan().set("server", "nioo").run(tempDirectory), "--server: ", "'nioo'");
    assertRejected(
        () -> Socketbench.plan(tempDirectory.resolve("none.yaml")), "none.yaml: no such file");
    assertRejected(() -> Socketbench.study("quik"), "'quik'", "quick");
    assertRejected(
        () -> Socketbench.study("quick").set("server", "nioo").run(tempDirectory), "'nioo'");
    assertRejected(() -> Socketbench.resume(tempDirectory), "not a result directory");
    assertRejected(() -> Result.open(tempDirectory), "not a result directory");

    assertThat(tempDirectory).isEmptyDirectory();
  }

  private static void assertRejected(ThrowingCallable callable, String... expectedSubstrings) {
    assertThatIllegalArgumentException()
        .isThrownBy(callable)
        .withMessageContainingAll(expectedSubstrings);
  }
}
