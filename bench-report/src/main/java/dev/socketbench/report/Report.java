package dev.socketbench.report;

import dev.socketbench.experiment.plan.Options;
import dev.socketbench.experiment.plan.SettingValues;
import dev.socketbench.experiment.store.Results;
import dev.socketbench.experiment.store.RunInfo;
import dev.socketbench.experiment.text.TextUtils;
import dev.socketbench.experiment.text.Units;
import dev.socketbench.report.analysis.Analysis;
import dev.socketbench.report.analysis.Grid;
import dev.socketbench.report.compare.GateStatus;
import dev.socketbench.report.compare.Requirement;
import dev.socketbench.report.document.Block;
import dev.socketbench.report.document.Conclusion;
import dev.socketbench.report.document.Document;
import dev.socketbench.report.document.HtmlRenderer;
import dev.socketbench.report.document.MarkdownRenderer;
import dev.socketbench.report.document.SvgRenderer;
import dev.socketbench.report.document.TextRenderer;
import dev.socketbench.report.document.TextStyle;
import dev.socketbench.report.export.CsvExport;
import dev.socketbench.report.export.JmhExport;
import dev.socketbench.report.export.JsonExport;
import dev.socketbench.report.sections.DisplayValues;
import dev.socketbench.report.sections.EnvironmentSection;
import dev.socketbench.report.sections.FlameGraphSection;
import dev.socketbench.report.sections.LoadSummary;
import dev.socketbench.report.sections.OverviewSection;
import dev.socketbench.report.sections.ProblemSections;
import dev.socketbench.report.sections.Recommendation;
import dev.socketbench.report.sections.StudyResult;
import dev.socketbench.report.sections.SummaryTable;
import dev.socketbench.report.sections.SweepSections;
import dev.socketbench.report.sections.WarningSummary;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** The report of one run. */
public final class Report {
  private static final int MAX_SUMMARY_WARNINGS = 4;

  private final Analysis analysis;
  private final @Nullable StudyResult studyResult;

  /** Creates the report of a run that is not a study. */
  public Report(Results results) {
    this(Analysis.of(results), Optional.empty());
  }

  /** Creates a report that includes {@code studyResult}, if present. */
  public Report(Analysis analysis, Optional<StudyResult> studyResult) {
    this.analysis = analysis;
    this.studyResult = studyResult.orElse(null);
  }

  public String renderAs(ReportFormat format) throws IOException {
    return renderAs(format, Optional.empty());
  }

  /**
   * Renders the report in {@code format}. Markdown links to the SVG files in {@code
   * chartDirectory}.
   */
  public String renderAs(ReportFormat format, Optional<Path> chartDirectory) throws IOException {
    return switch (format) {
      case TEXT -> renderText(TextStyle.PLAIN);
      case MD -> MarkdownRenderer.renderDocument(buildDocument(), chartDirectory);
      case HTML -> HtmlRenderer.renderDocument(buildDocument());
      case CSV -> CsvExport.renderCsv(analysis);
      case JMH -> JmhExport.renderJmhJson(analysis);
      case JSON ->
          JsonExport.renderReport(
              analysis,
              formatAnswer(),
              formatAdvice(),
              studyResult == null ? List.of() : studyResult.findings(),
              studyResult == null ? Map.of() : studyResult.jsonFields());
    };
  }

  /** Renders the full report as terminal text. */
  public String renderText(TextStyle style) {
    return TextRenderer.renderDocument(buildDocument(), style);
  }

  /** Renders a one-screen summary: a table, the recommendation and the warnings. */
  public String renderSummary(TextStyle style) {
    List<Block> body = new ArrayList<>();
    if (studyResult == null) {
      SummaryTable.of(analysis).ifPresent(body::add);
      LoadSummary.buildLatencyTable(analysis).ifPresent(body::add);
    } else {
      body.addAll(studyResult.terminalBlocks());
    }
    Optional<Requirement> gateRequirement = findRequirement();
    gateRequirement
        .filter(requirement -> requirement.getStatus() != GateStatus.MET)
        .ifPresent(requirement -> body.addAll(requirement.toBlocks()));
    List<String> notes = listWarnings();
    if (notes.size() > MAX_SUMMARY_WARNINGS) {
      int omittedCount = notes.size() - MAX_SUMMARY_WARNINGS + 1;
      notes.subList(MAX_SUMMARY_WARNINGS - 1, notes.size()).clear();
      notes.add("The full report has " + omittedCount + " more warnings.");
    }
    Optional<Grid> mainGrid = analysis.findMainGrid();
    int omittedGridCount = analysis.listMeasuredGrids().size() - 1;
    if (studyResult == null && mainGrid.isPresent() && omittedGridCount > 0) {
      String mainGridName = TextUtils.quoteValue(mainGrid.get().getName());
      String omittedCountText = TextUtils.formatCount(omittedGridCount, "more group");
      notes.add(
          "The table and headline cover only %s. The full report has %s of tests."
              .formatted(mainGridName, omittedCountText));
    }
    Document summary =
        new Document("", buildLeadingConclusion(gateRequirement), notes, body, List.of(), "");
    return TextRenderer.renderConclusionLast(summary, style);
  }

  /** Writes each chart to an SVG file in {@code outputDirectory} and returns the chart count. */
  public int writeCharts(Path outputDirectory) throws IOException {
    return SvgRenderer.writeCharts(buildDocument(), outputDirectory);
  }

  public Optional<Requirement> findRequirement() {
    return Requirement.of(analysis);
  }

  public Analysis getAnalysis() {
    return analysis;
  }

  /** Returns the study summary, the recommendation or the overview, as one paragraph. */
  public String formatAdvice() {
    return buildConclusion().toText();
  }

  private Conclusion buildConclusion() {
    return studyResult != null
        ? studyResult.summary()
        : Recommendation.buildConclusion(analysis)
            .map(conclusion -> LoadSummary.qualifyTie(analysis, conclusion))
            .orElseGet(() -> OverviewSection.buildConclusion(analysis));
  }

  /** Uses the result of {@code gateRequirement} as the headline if {@code --require} is set. */
  private Conclusion buildLeadingConclusion(Optional<Requirement> gateRequirement) {
    Conclusion summary = buildConclusion();
    List<String> findings =
        summary.findings().isEmpty() ? List.of(summary.headline()) : summary.findings();
    Conclusion conclusion =
        gateRequirement.isPresent()
            ? new Conclusion(gateRequirement.get().describeResult(), findings)
            : summary;
    return conclusion
        .withFindings(LoadSummary.listFindings(analysis))
        .withFindings(
            studyResult == null ? Recommendation.describeOtherSweeps(analysis) : List.of());
  }

  private String formatAnswer() {
    Conclusion answer =
        studyResult == null ? OverviewSection.buildConclusion(analysis) : studyResult.summary();
    return answer.withFindings(listWarnings()).toText();
  }

  private List<String> listWarnings() {
    List<String> warnings =
        new ArrayList<>(
            studyResult == null
                ? WarningSummary.summarizeRun(analysis)
                : WarningSummary.summarizeStudy(analysis));
    describeMissedPrecision().ifPresent(warnings::add);
    analysis.getResults().truncationWarning().ifPresent(warnings::add);
    return warnings;
  }

  private Document buildDocument() {
    RunInfo runInfo = analysis.getResults().run();
    Optional<Requirement> gateRequirement = findRequirement();
    List<String> notes = listWarnings();
    notes.addAll(runInfo.notes());
    runInfo.findLabel().ifPresent(label -> notes.add("Label: " + label));
    List<Block> body = new ArrayList<>();
    gateRequirement.ifPresent(requirement -> body.addAll(requirement.toBlocks()));
    if (studyResult == null) {
      body.addAll(SweepSections.buildIntroduction(analysis));
      body.addAll(SweepSections.buildRemainingBlocks(body, analysis));
    } else {
      body.addAll(studyResult.introduction());
      body.addAll(studyResult.sections());
    }
    DisplayValues.insertMarkLegends(body);
    body.addAll(FlameGraphSection.buildBlocks(runInfo.profiles()));
    body.addAll(ProblemSections.buildBlocks(analysis));
    body.addAll(EnvironmentSection.buildBlocks(runInfo));
    List<Block> appendix = new ArrayList<>();
    if (studyResult != null) {
      if (!studyResult.advice().isEmpty()) {
        body.addAll(
            List.of(new Block.Heading("Advice"), new Block.BulletList(studyResult.advice())));
      }
      appendix.addAll(SweepSections.buildRemainingBlocks(body, analysis));
      DisplayValues.insertMarkLegends(appendix);
    }
    String title =
        runInfo.study() == null ? "socketbench report" : "socketbench study: " + runInfo.study();
    String attribution = EnvironmentSection.formatAttribution(runInfo);
    return new Document(
        title, buildLeadingConclusion(gateRequirement), notes, body, appendix, attribution);
  }

  private Optional<String> describeMissedPrecision() {
    int impreciseCount =
        analysis.listMeasuredGrids().stream()
            .mapToInt(grid -> analysis.listImpreciseEstimates(grid).size())
            .sum();
    if (impreciseCount == 0) {
      return Optional.empty();
    }
    SettingValues settingValues = analysis.getResults().run().plan().getValues();
    long comparisonCount =
        analysis.listMeasuredGrids().stream().flatMap(analysis::streamThroughputEstimates).count();
    return Optional.of(
        "The precision of %s%% was not reached in %s of %s. %s"
            .formatted(
                settingValues.findValue(Options.PRECISION).orElseThrow(),
                Units.formatCount(impreciseCount),
                TextUtils.formatCount(comparisonCount, "comparison"),
                analysis.listFailures().isEmpty()
                    ? "To add rounds for another --time-limit, use run --resume."
                    : "No rounds are added after a failed trial. To repeat it, use run --resume."));
  }
}
