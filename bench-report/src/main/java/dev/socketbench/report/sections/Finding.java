package dev.socketbench.report.sections;

import com.fasterxml.jackson.annotation.JsonProperty;

/**
 * A claim with its verdict and evidence.
 *
 * @param passRule the cells and threshold that determine the verdict
 * @param evidence the measured values that support the verdict
 */
public record Finding(
    String id,
    String claim,
    @JsonProperty("test") String passRule,
    Check.Result verdict,
    @JsonProperty("text") String evidence) {
  public static Finding of(String id, String claim, String passRule, Check check) {
    return new Finding(id, claim, passRule, check.result(), check.evidence());
  }
}
