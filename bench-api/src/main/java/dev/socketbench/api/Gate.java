package dev.socketbench.api;

import dev.socketbench.report.compare.Requirement;
import dev.socketbench.report.document.TextRenderer;

/** Whether it is proven that no contender is worse than the baseline by more than a tolerance. */
public final class Gate {
  /** The result of the gate. The corresponding exit codes are 0, 1 and 3. */
  public enum Status {
    MET,
    FAILED,
    UNPROVEN
  }

  private final Requirement requirement;

  Gate(Requirement requirement) {
    this.requirement = requirement;
  }

  public Status status() {
    return switch (requirement.getStatus()) {
      case MET -> Status.MET;
      case FAILED -> Status.FAILED;
      case UNPROVEN -> Status.UNPROVEN;
    };
  }

  /** Throws an {@link AssertionError} with the gate's table, unless the gate is met. */
  public void check() {
    if (status() != Status.MET) {
      throw new AssertionError(toString());
    }
  }

  /** Returns the verdict and its table of metrics, as text. */
  @Override
  public String toString() {
    return TextRenderer.renderDocument(requirement.toDocument());
  }
}
