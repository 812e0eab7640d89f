package dev.socketbench.report.sections;

import static dev.socketbench.experiment.plan.Axis.RATE;
import static java.util.Comparator.comparingLong;

import dev.socketbench.experiment.plan.Axis;
import dev.socketbench.experiment.text.TextUtils;
import dev.socketbench.experiment.text.Units;
import dev.socketbench.report.analysis.CellSummary;
import dev.socketbench.report.analysis.Grid;
import dev.socketbench.report.analysis.Groups;
import dev.socketbench.report.analysis.LoadCurve;
import dev.socketbench.report.analysis.LoadCurve.Knee;
import dev.socketbench.report.document.Conclusion;
import dev.socketbench.report.document.Table;
import dev.socketbench.report.document.TableBuilder;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/** States where the latency of each server turns upwards, for a sweep with a list of rates. */
final class LoadCurveSection {
  private static final int MAX_HEADLINE_KNEES = 3;
  private static final int MAX_LISTED_CURVES = 6;

  private final Grid grid;

  /** In descending order of the highest rate that they sustain. */
  private final List<LoadCurve> curves;

  private LoadCurveSection(Grid grid, List<LoadCurve> curves) {
    this.grid = grid;
    this.curves =
        curves.stream()
            .sorted(
                comparingLong(
                    curve -> -curve.findKnee().below().map(LoadCurve::getRate).orElse(0L)))
            .toList();
  }

  static Optional<LoadCurveSection> of(Grid grid) {
    List<LoadCurve> curves = LoadCurve.listCurves(grid);
    return curves.isEmpty() ? Optional.empty() : Optional.of(new LoadCurveSection(grid, curves));
  }

  Conclusion buildConclusion() {
    List<String> findings = new ArrayList<>();
    curves.stream().limit(MAX_LISTED_CURVES).map(this::describeEvidence).forEach(findings::add);
    if (curves.size() > MAX_LISTED_CURVES) {
      findings.add("The latency table of the full report has the others.");
    }
    findings.add(
        "Past the knee, p99 latency is over %s times its best value, or the rate is not reached."
            .formatted(LoadCurve.MAX_P99_FACTOR));
    boolean hasEnoughRounds = curves.stream().allMatch(curve -> curve.findKnee().hasEnoughRounds());
    if (!hasEnoughRounds) {
      findings.add("There are too few rounds with a warm server to rely on this.");
    }
    return new Conclusion(
        (hasEnoughRounds ? "The" : "So far the") + " latency knee is " + describeKnees() + ".",
        findings);
  }

  private String describeKnees() {
    Map<String, List<LoadCurve>> curvesByKnee =
        Groups.groupByKey(curves, LoadCurveSection::describeKnee);
    List<String> clauses = new ArrayList<>();
    curvesByKnee.forEach((knee, group) -> clauses.add(knee + formatNames(group)));
    if (clauses.size() > MAX_HEADLINE_KNEES) {
      clauses.subList(1, clauses.size() - 1).clear();
    }
    return String.join("; ", clauses);
  }

  private String formatNames(List<LoadCurve> group) {
    if (getName(group.getFirst()).isEmpty()) {
      return "";
    } else if (group.size() > CaseGroups.MAX_LISTED_CONTENDERS) {
      return " in %s of the %s tests".formatted(group.size(), curves.size());
    }
    return " for " + TextUtils.formatList(group.stream().map(this::getName).toList());
  }

  /** Returns the empty string if the sweep has only one curve. */
  private String getName(LoadCurve curve) {
    List<Axis<?>> axes = grid.listKeyAxesExcept(RATE);
    String serverName =
        grid.getContenderNames().size() == 1 && axes.size() == 1
            ? ""
            : GridFormatter.describeCombination(grid, curve.cells().getFirst(), axes);
    return curve
        .findRequestName()
        .map(name -> TextUtils.quoteValue(name) + (serverName.isEmpty() ? "" : " on " + serverName))
        .orElse(serverName);
  }

  private static String describeKnee(LoadCurve curve) {
    Knee knee = curve.findKnee();
    Optional<String> below = knee.below().map(LoadCurveSection::formatRate);
    if (knee.above().isPresent() && findClientLimit(curve, knee.above().get()).isEmpty()) {
      String above = formatRate(knee.above().get()) + " requests/s";
      return below.map(rate -> "between " + rate + " and " + above).orElse("below " + above);
    }
    return below.map(rate -> "not reached at " + rate + " requests/s").orElse("unclear");
  }

  /** Returns why an overload at the rate of {@code cell} says nothing about the server. */
  private static Optional<String> findClientLimit(LoadCurve curve, CellSummary cell) {
    if (curve.lacksConnections(cell)) {
      return Optional.of("That rate needs more --connections, so it does not test the server.");
    }
    return cell.isClientBound()
        ? Optional.of("There the client was the bottleneck, so the server may carry more.")
        : Optional.empty();
  }

  /** Describes the rates on either side of the knee, or else the one that leaves it unclear. */
  private String describeEvidence(LoadCurve curve) {
    Knee knee = curve.findKnee();
    List<CellSummary> cells = curve.cells();
    int nextIndex = knee.below().map(cells::indexOf).orElse(-1) + 1;
    boolean hasNext = nextIndex < cells.size();
    CellSummary last = knee.above().orElse(hasNext ? cells.get(nextIndex) : cells.getLast());
    Optional<CellSummary> first = hasNext ? knee.below() : Optional.of(cells.getFirst());
    String name = getName(curve);
    String text =
        first.map(cell -> describePoint(cell, "has a p99 of ") + ", and ").orElse("")
            + describePoint(
                last, first.filter(CellSummary::isStable).isPresent() ? "" : "has a p99 of ")
            + ".";
    String remark =
        knee.above().isPresent()
            ? findClientLimit(curve, last).orElse("")
            : hasNext && last.isStable() ? "That is not past the knee in every round." : "";
    return ((name.isEmpty() ? "The server" : name) + " " + text + " " + remark).strip();
  }

  private static String describePoint(CellSummary cell, String p99Prefix) {
    String rate = " at " + formatRate(cell) + " requests/s";
    if (!cell.isStable()) {
      return ReasonFormatter.describeFailure(cell) + rate;
    }
    String p99 = SummaryTable.formatP99(cell).orElse(Table.MISSING);
    return p99Prefix + p99 + rate + formatShortfall(cell);
  }

  private static String formatShortfall(CellSummary cell) {
    return Optional.of(cell)
        .filter(paced -> paced.getCell().get(RATE).isPresent())
        .flatMap(LoadCurve::findInsufficientRateFraction)
        .map(fraction -> " (" + Units.formatPercent(fraction) + " reached)")
        .orElse("");
  }

  /** Returns p99 by rate and contender, unless the sweep has one contender or a mix. */
  Optional<Table> buildTable() {
    if (!grid.hasRatios() || grid.hasRequestVerdicts() || grid.getComparedAxis().equals(RATE)) {
      return Optional.empty();
    }
    List<List<CellSummary>> cases = List.copyOf(grid.listMeasuredCases());
    List<List<CellSummary>> rows = GridCharts.sampleItemsEvenly(cases, SummaryTable.MAX_ROWS);
    TableBuilder<List<CellSummary>> tableBuilder =
        GridTables.createKeyedBuilder(grid, grid.getVaryingAxes(), rows, List::getFirst);
    grid.getContenderNames()
        .forEach((index, name) -> tableBuilder.optionalColumn(name, row -> formatP99(row, index)));
    String sampleNote =
        rows.size() < cases.size() ? " (%s of %s rows)".formatted(rows.size(), cases.size()) : "";
    return Optional.of(tableBuilder.build("p99 latency by rate, in requests/s" + sampleNote));
  }

  private static Optional<String> formatP99(List<CellSummary> row, int contenderIndex) {
    return row.stream()
        .filter(cell -> cell.getContenderIndex() == contenderIndex)
        .findFirst()
        .flatMap(cell ->
            cell.isStable()
                ? SummaryTable.formatP99(cell).map(p99 -> p99 + formatShortfall(cell))
                : Optional.of(ReasonFormatter.describeFailure(cell, "")));
  }

  private static String formatRate(CellSummary cell) {
    return Units.formatCount(LoadCurve.getRate(cell));
  }
}
