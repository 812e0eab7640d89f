package dev.socketbench.worker;

import static dev.socketbench.worker.protocol.Message.Failed.ofExhaustedResource;

import dev.socketbench.core.CorruptReplyException;
import dev.socketbench.experiment.text.BadInputException;
import dev.socketbench.experiment.trial.Outcome;
import dev.socketbench.linux.ProcFs;
import dev.socketbench.linux.SystemError;
import dev.socketbench.linux.ThreadLimit;
import dev.socketbench.worker.protocol.Message;
import java.io.IOException;

/** Maps exceptions to trial outcomes. */
final class FailureClassifier {
  private FailureClassifier() {}

  /**
   * Loads classes in advance, because class loading can fail once file descriptors are exhausted.
   */
  static void preloadClasses() {
    var _ = SystemError.values();
  }

  static Message.Failed classifyFailure(Throwable failure) {
    if (failure instanceof CorruptReplyException) {
      return new Message.Failed(Outcome.CORRUPT, String.valueOf(failure.getMessage()));
    }
    if (failure instanceof UserWork.UserWorkException) {
      return new Message.Failed(Outcome.ERROR, String.valueOf(failure.getMessage()));
    }
    for (Throwable cause = failure; cause != null; cause = cause.getCause()) {
      String causeMessage = String.valueOf(cause.getMessage());
      if (SystemError.TOO_MANY_FILES_IN_SYSTEM.matchesMessage(causeMessage)) {
        return ofExhaustedResource(
            "the system's file descriptors; raise fs.file-max or use fewer --connections");
      }
      if (SystemError.TOO_MANY_FILES.matchesMessage(causeMessage)) {
        return ofExhaustedResource(
            "file descriptors; raise the hard limit (ulimit -Hn) or use fewer --connections");
      }
      // EADDRNOTAVAIL also occurs when no local address can reach the destination.
      if (SystemError.ADDRESS_NOT_AVAILABLE.matchesMessage(causeMessage)
          && !ProcFs.forCurrentSystem().hasFreeEphemeralPorts()) {
        return ofExhaustedResource(
            "local ports"
                + ProcFs.forCurrentSystem()
                    .readSysctl("net.ipv4.ip_local_port_range")
                    .map(portRange -> "; net.ipv4.ip_local_port_range is " + portRange)
                    .orElse(" or addresses")
                + "; widen the range, or add --client-hosts");
      }
      if (cause instanceof OutOfMemoryError) {
        return causeMessage.contains("native thread")
            ? Message.Failed.ofExhaustedThreads(ThreadLimit.describeLowestLimit())
            : Message.Failed.ofExhaustedMemory(causeMessage);
      }
    }
    boolean hasUserMessage =
        (failure instanceof IOException || failure instanceof BadInputException)
            && failure.getMessage() != null;
    return new Message.Failed(
        Outcome.ERROR,
        hasUserMessage
            ? String.valueOf(failure.getMessage())
            : failure
                + (failure.getMessage() == null && failure.getCause() != null
                    ? ": " + failure.getCause()
                    : ""));
  }
}
