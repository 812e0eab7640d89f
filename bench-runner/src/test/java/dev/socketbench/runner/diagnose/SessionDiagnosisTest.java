package dev.socketbench.runner.diagnose;

import static org.assertj.core.api.Assertions.assertThat;

import dev.socketbench.experiment.trial.Deadlock;
import dev.socketbench.experiment.trial.Outcome;
import dev.socketbench.worker.protocol.Message;
import java.time.Duration;
import java.util.Optional;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class SessionDiagnosisTest {
  private static final Deadlock.EndpointState BLOCKED_ENDPOINT =
      new Deadlock.EndpointState("writing", 1, 1, 1, null, null);
  private static final Deadlock CLIENT_DEADLOCK = new Deadlock(1, 1, BLOCKED_ENDPOINT, null);

  @ParameterizedTest
  @CsvSource({
    "true, true, blocked, deadlock",
    "true, false, unseen, deadlock",
    "true, false, moving, none",
    "true, true, still, stalled",
    "false, true, still, stalled",
    "false, true, unseen, stalled",
    "false, true, moving, none"
  })
  void hangRequiresEvidenceFromBothSides(
      boolean isClientBlocked, boolean allStalled, String serverState, String expectedOutcome) {
    SessionDiagnosis diagnosis = new SessionDiagnosis();

    boolean isHung =
        diagnosis.confirmHang(
            new Message.StallReport(isClientBlocked ? CLIENT_DEADLOCK : null, 0, allStalled, 1, 0),
            Optional.of(
                    new Message.InspectionResult(
                        serverState.equals("blocked") ? BLOCKED_ENDPOINT : null,
                        serverState.equals("moving"),
                        null))
                .filter(_ -> !serverState.equals("unseen")),
            Message.DrainResult.NOT_ATTEMPTED,
            Duration.ofSeconds(2));

    assertThat(diagnosis.getFailure().map(failure -> failure.outcome().toString()).orElse("none"))
        .isEqualTo(expectedOutcome);
    assertThat(isHung).isEqualTo(!expectedOutcome.equals("none"));
    assertThat(diagnosis.getDeadlock().isPresent()).isEqualTo(expectedOutcome.equals("deadlock"));
  }

  @ParameterizedTest
  @CsvSource({
    "4, 4, '4 connections were served and 4 never were'",
    "8, 0, may be frozen",
    "0, 8, no connection ever had a reply"
  })
  void poolLimitIsSuggestedOnlyIfSomeConnectionsWereServed(
      int servedCount, int unservedCount, String expectedMessage) {
    SessionDiagnosis diagnosis = new SessionDiagnosis();
    diagnosis.confirmHang(
        new Message.StallReport(null, 0, true, servedCount, unservedCount),
        Optional.empty(),
        Message.DrainResult.NOT_ATTEMPTED,
        Duration.ofSeconds(2));

    assertThat(diagnosis.getFailure().orElseThrow().message()).contains(expectedMessage);
    assertThat(diagnosis.getFailure().orElseThrow().message().contains("pool"))
        .isEqualTo(servedCount == 4);
  }

  @Test
  void serverExceptionOverridesClientError() {
    SessionDiagnosis diagnosis = new SessionDiagnosis();
    diagnosis.addFailure(new Message.Failed(Outcome.ERROR, "the server closed the connection"));
    diagnosis.addServerFailure(new Message.Failed(Outcome.ERROR, "a handler threw"), false);
    assertThat(diagnosis.getFailure().orElseThrow().message()).isEqualTo("a handler threw");
  }

  @ParameterizedTest
  @CsvSource({"ERROR, EXHAUSTED", "CORRUPT, CORRUPT"})
  void serverExhaustionOverridesErrorButNotCorruption(
      Outcome clientOutcome, Outcome expectedOutcome) {
    SessionDiagnosis diagnosis = new SessionDiagnosis();
    diagnosis.addFailure(new Message.Failed(clientOutcome, ""));
    diagnosis.addServerFailure(Message.Failed.ofExhaustedResource("threads"), false);

    assertThat(diagnosis.getFailure().orElseThrow().outcome()).isEqualTo(expectedOutcome);
  }
}
