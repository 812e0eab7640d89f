package dev.socketbench.report.document;

import static java.util.stream.Collectors.joining;

import java.util.List;
import java.util.stream.Stream;

/**
 * A headline and its supporting findings.
 *
 * @param headline one or two short sentences
 * @param findings the findings, rendered as list items
 */
public record Conclusion(String headline, List<String> findings) {
  public static Conclusion of(String headline, String... findings) {
    return new Conclusion(headline, List.of(findings));
  }

  /** Returns a copy with {@code additionalFindings} appended. */
  public Conclusion withFindings(List<String> additionalFindings) {
    return new Conclusion(
        headline, Stream.concat(findings.stream(), additionalFindings.stream()).toList());
  }

  /** Joins the headline and the findings into one paragraph. */
  public String toText() {
    return Stream.concat(Stream.of(headline), findings.stream()).collect(joining(" "));
  }
}
