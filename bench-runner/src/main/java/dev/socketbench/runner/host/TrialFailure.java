package dev.socketbench.runner.host;

import dev.socketbench.experiment.trial.Outcome;
import dev.socketbench.worker.protocol.Message;
import java.util.function.UnaryOperator;

/** Ends a trial with an outcome other than ok. */
public final class TrialFailure extends Exception {
  private static final long serialVersionUID = 1;

  private final transient Message.Failed failure;

  public TrialFailure(Outcome outcome, String message) {
    this(new Message.Failed(outcome, message));
  }

  public TrialFailure(Message.Failed failure) {
    this.failure = failure;
  }

  /** The failure as plain data. */
  public Message.Failed toMessage() {
    return failure;
  }

  /** Returns the same failure with {@code mapper} applied to its message. */
  public TrialFailure withMessage(UnaryOperator<String> mapper) {
    return new TrialFailure(failure.withMessage(mapper.apply(getMessage())));
  }

  public Outcome getOutcome() {
    return failure.outcome();
  }

  @Override
  public String getMessage() {
    return failure.message();
  }
}
