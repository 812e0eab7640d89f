package dev.socketbench.study.paper;

import static dev.socketbench.experiment.plan.Axis.IDLE;
import static dev.socketbench.experiment.plan.Axis.NODELAY;
import static dev.socketbench.experiment.plan.Axis.PIPELINE;
import static dev.socketbench.experiment.plan.Axis.RATE;
import static dev.socketbench.experiment.plan.Axis.SERVICE_WAIT;
import static dev.socketbench.experiment.plan.Axis.TRANSPORT;
import static dev.socketbench.experiment.plan.Axis.WORKLOAD;

import dev.socketbench.experiment.plan.Link;
import dev.socketbench.experiment.text.TextUtils;
import dev.socketbench.report.analysis.Analysis;
import dev.socketbench.report.document.Block;
import dev.socketbench.report.document.Table;
import dev.socketbench.report.document.TableBuilder;
import dev.socketbench.report.sections.Check;
import dev.socketbench.report.sections.Finding;
import dev.socketbench.report.sections.StudyResult;
import dev.socketbench.study.evidence.TrialSelection;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Function;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/**
 * Evaluates the claims of Viktorov and Dichter's paper on the measured network most similar to the
 * paper's, and on loopback with the paper's nominal socket buffer size.
 */
public final class PaperStudy {
  private final List<NetworkSetup> setups;
  private final NetworkSetup mainSetup;
  private final SetupClaims mainClaims;

  /** The claims on loopback, if it was measured and is not the main setup. */
  private final Optional<SetupClaims> loopbackClaims;

  private final List<TableComparison> tableComparisons;

  /** The published and the additional claims, evaluated in one setup. */
  private record SetupClaims(
      NetworkSetup setup, List<Claim> publishedClaims, List<Claim> additionalClaims) {
    static SetupClaims evaluateSetup(NetworkSetup setup) {
      SpeedClaims speedClaims = new SpeedClaims(setup);
      return new SetupClaims(
          setup,
          Stream.concat(
                  speedClaims.evaluatePublishedClaims().stream(),
                  new HangClaims(setup).evaluateClaims().stream())
              .toList(),
          speedClaims.evaluateAdditionalClaims());
    }

    List<Claim> listAllClaims() {
      return Stream.concat(publishedClaims.stream(), additionalClaims.stream()).toList();
    }
  }

  private PaperStudy(Analysis analysis) {
    setups =
        NetworkSetup.listSetups(
            analysis.getResults().run(),
            TrialSelection.of(analysis)
                .filterByValue(NODELAY, false)
                .filterByDefault(WORKLOAD, TRANSPORT, PIPELINE, RATE, SERVICE_WAIT, IDLE));
    mainSetup = setups.getFirst();
    mainClaims = SetupClaims.evaluateSetup(mainSetup);
    loopbackClaims =
        setups.stream()
            .skip(1)
            .filter(setup -> setup.link().equals(Link.LOOPBACK))
            .findFirst()
            .map(SetupClaims::evaluateSetup);
    tableComparisons = TableComparison.compareAllTables(mainSetup);
  }

  public static StudyResult evaluateStudy(Analysis analysis) {
    return new PaperStudy(analysis).buildResult();
  }

  private StudyResult buildResult() {
    Map<String, Object> jsonFields = new LinkedHashMap<>();
    TableComparison.findMainComparison(tableComparisons)
        .ifPresent(comparison -> jsonFields.put("agreement", comparison.computeAgreement()));
    jsonFields.put(
        "agreements", tableComparisons.stream().map(TableComparison::computeAgreement).toList());
    List<Finding> findings = buildFindings();
    return new StudyResult(
        PaperSummaryBuilder.buildSummary(mainSetup, mainClaims.publishedClaims(), tableComparisons),
        TimingTables.buildBriefBlocks(mainSetup),
        buildIntroduction(),
        buildSections(findings),
        findings,
        List.of(),
        jsonFields);
  }

  private List<Finding> buildFindings() {
    List<Finding> findings = new ArrayList<>();
    mainClaims.listAllClaims().forEach(claim -> findings.add(claim.toFinding("", "")));
    List<Claim> repeatedClaims = loopbackClaims.map(SetupClaims::listAllClaims).orElse(List.of());
    for (int i = 0; i < repeatedClaims.size(); i++) {
      // Omit untestable claims except the first two: link saturation does not apply to loopback,
      // and the main setup already reports core scaling as untestable.
      if (i < 2 || repeatedClaims.get(i).getVerdict() != Check.Result.UNTESTABLE) {
        findings.add(repeatedClaims.get(i).toFinding("-on-loopback", " (on our loopback)"));
      }
    }
    return findings;
  }

  private List<Block> buildIntroduction() {
    List<SetupClaims> columns =
        Stream.concat(Stream.of(mainClaims), loopbackClaims.stream()).toList();
    return List.of(
        new Block.Paragraph(
            "The paper is \"Efficiency Comparison of Blocking and Non-blocking TCP/IP Sockets using"
                + " Java in Single and Multi-core Systems\". In each of its tests, 1 to 64 client"
                + " threads each send 100 MiB to a server that echoes it back. A request is one"
                + " application buffer, so the buffer size is the message size. Socket buffers are"
                + " the kernel's, and are a separate setting."),
        buildVerdictTable(
            "The paper's claims, tested on %s."
                .formatted(
                    TextUtils.formatList(
                        columns.stream().map(column -> column.setup().getFullName()).toList())),
            columns,
            SetupClaims::publishedClaims),
        buildVerdictTable(
            "Our own claims, which the paper does not make and the count above leaves out.",
            columns,
            SetupClaims::additionalClaims),
        new Block.Paragraph(
            "Faster means by more than 5%: a smaller gap is ignored. Inconclusive means that the"
                + " result is too uncertain to decide. Untestable means that this run did not"
                + " measure what the claim needs."));
  }

  private Table buildVerdictTable(
      String caption, List<SetupClaims> columns, Function<SetupClaims, List<Claim>> claimSelector) {
    List<Claim> rows = claimSelector.apply(mainClaims);
    TableBuilder<Integer> tableBuilder =
        Table.builder(IntStream.range(0, rows.size()).boxed().toList())
            .keyColumn("Claim", i -> rows.get(i).formatTitle());
    for (SetupClaims column : columns) {
      tableBuilder.column(
          "On " + column.setup().getName(),
          i -> claimSelector.apply(column).get(i).getVerdict().toString());
    }
    return tableBuilder.build(caption);
  }

  private List<Block> buildSections(List<Finding> findings) {
    List<Block> blocks = new ArrayList<>(NioOverheadSection.buildBlocks(setups));
    blocks.addAll(AgreementSection.buildBlocks(tableComparisons));
    if (mainSetup.link().requiresWire()) {
      blocks.addAll(FittedParametersSection.buildBlocks(mainSetup));
    }
    blocks.add(new Block.Heading("The evidence for each claim"));
    blocks.add(StudyResult.buildFindingsTable(findings));
    for (NetworkSetup setup : setups) {
      blocks.add(new Block.Heading("Their figures and tables, beside " + setup.getName()));
      blocks.addAll(SpeedupSection.buildBlocks(setup));
      blocks.add(TimingTables.LEGEND);
      blocks.addAll(TimingTables.buildBlocks(setup));
    }
    blocks.addAll(TimingTables.buildUnmatchedTables(mainSetup));
    return blocks;
  }
}
