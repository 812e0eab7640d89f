package dev.socketbench.report.sections;

import dev.socketbench.experiment.text.TextUtils;
import dev.socketbench.report.analysis.Groups;
import dev.socketbench.report.document.Block;
import dev.socketbench.report.document.Conclusion;
import dev.socketbench.report.document.Table;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;

/**
 * The result of evaluating a study's trials.
 *
 * @param summary the main result and its supporting findings
 * @param terminalBlocks the blocks printed above the summary in a terminal
 * @param introduction the blocks before the first heading
 * @param sections the remaining blocks, with headings
 * @param jsonFields additional fields for the JSON export
 */
public record StudyResult(
    Conclusion summary,
    List<Block> terminalBlocks,
    List<Block> introduction,
    List<Block> sections,
    List<Finding> findings,
    List<String> advice,
    Map<String, Object> jsonFields) {
  /**
   * Creates a result whose sections are the {@code findings} table, if any, followed by {@code
   * evidence}.
   */
  public static StudyResult of(
      Conclusion summary, List<Finding> findings, List<Block> evidence, List<String> advice) {
    if (findings.isEmpty()) {
      return new StudyResult(summary, List.of(), List.of(), evidence, findings, advice, Map.of());
    }
    List<Block> sections =
        new ArrayList<>(List.of(new Block.Heading("Findings"), buildFindingsTable(findings)));
    sections.addAll(evidence);
    Table verdictTable =
        Table.builder(findings)
            .keyColumn("Claim", Finding::claim)
            .column("Verdict", finding -> finding.verdict().toString())
            .build("");
    return new StudyResult(
        summary, List.of(verdictTable), List.of(), sections, findings, advice, Map.of());
  }

  public StudyResult withIntroduction(List<Block> blocks) {
    return new StudyResult(summary, terminalBlocks, blocks, sections, findings, advice, jsonFields);
  }

  public StudyResult withTerminalBlocks(List<Block> blocks) {
    return new StudyResult(summary, blocks, introduction, sections, findings, advice, jsonFields);
  }

  /** Lists each claim with its verdict, evidence and pass rule. */
  public static Table buildFindingsTable(List<Finding> findings) {
    return Table.builder(findings)
        .keyColumn("Claim", Finding::claim)
        .column("Verdict", finding -> finding.verdict().toString())
        .column("Evidence", Finding::evidence)
        .column("Pass rule", Finding::passRule)
        .build(
            "Each pass rule was chosen before measuring. Figures in brackets are 95% confidence"
                + " intervals.");
  }

  /** Returns text such as "3 hold and 1 is inconclusive". */
  public static String describeVerdictCounts(List<Finding> findings) {
    List<String> verdictCountTexts = new ArrayList<>();
    Groups.countByKey(findings, Finding::verdict)
        .forEach((result, count) -> verdictCountTexts.add(formatVerdictCount(result, count)));
    return TextUtils.formatList(verdictCountTexts);
  }

  private static String formatVerdictCount(Check.Result result, long count) {
    return count
        + switch (result) {
          case HOLDS -> count == 1 ? " holds" : " hold";
          case FAILS -> count == 1 ? " fails" : " fail";
          case INCONCLUSIVE, UNTESTABLE -> (count == 1 ? " is " : " are ") + result;
        };
  }
}
