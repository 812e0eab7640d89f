package dev.socketbench.report.compare;

import dev.socketbench.report.document.Document;

/** The result of comparing a candidate with a baseline. */
public interface GateResult {
  /** Returns the status that determines the exit code. It is {@code MET} without a tolerance. */
  GateStatus getStatus();

  Document toDocument();

  /** Returns the record that {@code --format json} prints. */
  Object toJson();
}
