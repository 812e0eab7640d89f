package dev.socketbench.report.compare;

import com.fasterxml.jackson.annotation.JsonValue;
import java.util.Locale;

/** What the evidence says of a requirement, from best to worst. */
public enum GateStatus {
  MET,
  UNPROVEN,
  FAILED;

  @JsonValue
  @Override
  public String toString() {
    return name().toLowerCase(Locale.ROOT);
  }
}
