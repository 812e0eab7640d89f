package dev.socketbench.runner.diagnose;

import dev.socketbench.experiment.text.TextUtils;
import dev.socketbench.experiment.text.Units;
import dev.socketbench.experiment.trial.Deadlock;
import dev.socketbench.experiment.trial.Outcome;
import dev.socketbench.worker.protocol.Message;
import java.time.Duration;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** Accumulates the failure evidence of one cell in one session, and selects the root cause. */
public final class SessionDiagnosis {
  private Message.@Nullable Failed failure;
  private @Nullable Deadlock deadlock;

  /**
   * Keeps the first failure, unless only {@code cause} has an outcome for which {@code isFailure()}
   * is true.
   */
  public void addFailure(Message.Failed cause) {
    if (failure == null || (cause.outcome().isFailure() && !failure.outcome().isFailure())) {
      failure = cause;
    }
  }

  /** A server's crash, resource exhaustion or error takes precedence over its clients' failures. */
  public void addServerFailure(Message.Failed cause, boolean isDisconnected) {
    boolean isCause =
        isDisconnected
            || cause.serverCrashed()
            || cause.outcome() == Outcome.EXHAUSTED
            || (cause.outcome() == Outcome.ERROR
                && failure != null
                && failure.outcome().isFailure());
    if (failure == null || (isCause && failure.outcome() != Outcome.CORRUPT)) {
      failure = cause;
    }
  }

  /** An emulator crash takes precedence over the failures of both sides. */
  public void addEmulatorFailure(String message) {
    failure = new Message.Failed(Outcome.ERROR, message);
  }

  /**
   * Compares a client's stall report with the server's state, and returns whether the traffic has
   * hung.
   *
   * @param serverInspection empty if the server cannot be inspected
   * @param drainResult the result of reading the pending replies, which is attempted only for such
   *     a server
   */
  public boolean confirmHang(
      Message.StallReport stallReport,
      Optional<Message.InspectionResult> serverInspection,
      Message.DrainResult drainResult,
      Duration stallTimeout) {
    Deadlock clientDeadlock = stallReport.deadlock();
    Deadlock.EndpointState serverEndpointState =
        serverInspection.map(Message.InspectionResult::blockedConnection).orElse(null);
    String noProgressMessage =
        "nothing moved for " + Units.formatNanos((double) stallTimeout.toNanos());
    Optional<String> blockedWorkMessage =
        serverInspection
            .map(Message.InspectionResult::stalledWorkCall)
            .filter(_ -> stallReport.allStalled());
    if (blockedWorkMessage.isPresent()) {
      addFailure(new Message.Failed(Outcome.STALLED, blockedWorkMessage.get()));
      return true;
    }
    if (drainResult.attempted() && !drainResult.writeProgressed()) {
      addFailure(
          new Message.Failed(
              Outcome.STALLED,
              noProgressMessage
                  + " in the middle of a reply. It is not a deadlock, because reading the waiting"
                  + " data did not help. The server has stopped, or the network drops its"
                  + " packets"));
      return true;
    }
    if (clientDeadlock != null && (serverInspection.isEmpty() || serverEndpointState != null)) {
      int previousConnectionCount = deadlock == null ? 0 : deadlock.connections();
      deadlock =
          new Deadlock(
              previousConnectionCount + clientDeadlock.connections(),
              clientDeadlock.inFlightBytes(),
              clientDeadlock.client(),
              serverEndpointState);
      addFailure(
          new Message.Failed(
              Outcome.DEADLOCK,
              "the client is blocked in a write while replies wait unread"
                  + (serverInspection.isPresent() || drainResult.writeProgressed()
                      ? ""
                      : "; a server that froze in mid-reply would look the same")));
      return true;
    }
    if (stallReport.allStalled()
        && serverInspection.filter(Message.InspectionResult::hasProgress).isEmpty()) {
      addFailure(
          new Message.Failed(
              Outcome.STALLED,
              stallReport.servedCount() > 0 && stallReport.unservedCount() > 0
                  ? "%s served and %s never %s: the server may limit its connections, as a thread pool does; try --connections %s"
                      .formatted(
                          TextUtils.formatCount(stallReport.servedCount(), "connection")
                              + (stallReport.servedCount() == 1 ? " was" : " were"),
                          Units.formatCount(stallReport.unservedCount()),
                          stallReport.unservedCount() == 1 ? "was" : "were",
                          stallReport.servedCount())
                  : noProgressMessage
                      + ", but the two sides are not waiting for each other: "
                      + (stallReport.unservedCount() > 0 && serverInspection.isEmpty()
                          ? "no connection ever had a reply, so the server may be frozen, full, or"
                              + " waiting for another kind of request"
                          : "the server may be frozen")
                      + ", or the network may drop its packets. If a reply can take that long,"
                      + " raise --stall-timeout"));
      return true;
    }
    return false;
  }

  public Optional<Message.Failed> getFailure() {
    return Optional.ofNullable(failure);
  }

  /** Whether the workers must be restarted before another session. */
  public boolean requiresWorkerRestart() {
    return failure != null
        && (failure.outcome().isFailure() || failure.outcome() == Outcome.EXHAUSTED);
  }

  /** The evidence, if the outcome is a deadlock. */
  Optional<Deadlock> getDeadlock() {
    return getFailure().filter(cause -> cause.outcome() == Outcome.DEADLOCK).map(_ -> deadlock);
  }
}
