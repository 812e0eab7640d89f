package dev.socketbench.study.evidence;

import dev.socketbench.report.document.Block;
import dev.socketbench.report.document.Conclusion;
import dev.socketbench.report.document.Table;
import dev.socketbench.report.sections.Check;
import dev.socketbench.report.sections.Finding;
import dev.socketbench.report.sections.StudyResult;
import java.util.ArrayList;
import java.util.List;

/** Collects the claims, sections and advice of a study, each in report order. */
public final class StudyResultBuilder {
  private final List<Finding> findings = new ArrayList<>();
  private final List<Block> introduction = new ArrayList<>();
  private final List<Block> sections = new ArrayList<>();
  private final List<String> advice = new ArrayList<>();
  private final List<Block> summaryTables = new ArrayList<>();

  /** Adds a claim, and returns whether it holds. */
  public boolean addClaim(String id, String claim, String passRule, Check check) {
    findings.add(Finding.of(id, claim, passRule, check));
    return check.result() == Check.Result.HOLDS;
  }

  public void addIntroduction(String paragraph) {
    introduction.add(new Block.Paragraph(paragraph));
  }

  /** Appends {@code table} to the introduction. A terminal shows it instead of the verdicts. */
  public void addSummaryTable(Table table) {
    introduction.add(table);
    summaryTables.add(table);
  }

  public void addSection(String heading, Block... blocks) {
    sections.add(new Block.Heading(heading));
    addBlocks(List.of(blocks));
  }

  /** Appends {@code blocks} to the last section. */
  public void addBlocks(List<? extends Block> blocks) {
    sections.addAll(blocks);
  }

  public void addAdvice(String... adviceItems) {
    advice.addAll(List.of(adviceItems));
  }

  public StudyResult build(Conclusion summary) {
    StudyResult result =
        StudyResult.of(summary, findings, sections, advice).withIntroduction(introduction);
    return summaryTables.isEmpty() ? result : result.withTerminalBlocks(summaryTables);
  }
}
