package dev.socketbench.report.sections;

import dev.socketbench.experiment.plan.Axis;
import dev.socketbench.experiment.store.ConnectionChoice;
import dev.socketbench.experiment.text.TextUtils;
import dev.socketbench.report.analysis.Analysis;
import dev.socketbench.report.analysis.CellSummary;
import dev.socketbench.report.analysis.Grid;
import dev.socketbench.report.analysis.Latency;
import dev.socketbench.report.analysis.LightLoad;
import dev.socketbench.report.analysis.Ranking;
import dev.socketbench.report.document.Conclusion;
import dev.socketbench.report.document.DisplayValue;
import dev.socketbench.report.document.IntervalFormatter;
import dev.socketbench.report.document.Mark;
import dev.socketbench.report.document.Table;
import dev.socketbench.report.document.TableBuilder;
import dev.socketbench.report.stats.Interval;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;

/** Describes the load that real servers were given, and what a run of one URL has sampled. */
public final class LoadSummary {
  private LoadSummary() {}

  /**
   * Replaces the headline of {@code conclusion}, if no case has a winner and one had a light load.
   */
  public static Conclusion qualifyTie(Analysis analysis, Conclusion conclusion) {
    List<Ranking> rankings = analysis.findMainGrid().map(analysis::getRankings).orElse(List.of());
    long lightCount =
        rankings.stream().filter(ranking -> LightLoad.of(analysis, ranking).isPresent()).count();
    if (lightCount == 0
        || !rankings.stream()
            .allMatch(ranking -> ranking.isTie() || LightLoad.of(analysis, ranking).isPresent())) {
      return conclusion;
    }
    return new Conclusion(
        "The load was too light to tell the servers apart"
            + (lightCount < rankings.size() ? " in some cases." : "."),
        conclusion.findings());
  }

  /** Returns the findings that follow a report's conclusion. */
  public static List<String> listFindings(Analysis analysis) {
    List<String> findings = new ArrayList<>();
    for (Grid grid : analysis.listMeasuredGrids()) {
      if (grid.getCells().stream().anyMatch(cell -> cell.getThroughput().isPresent())) {
        analysis
            .getResults()
            .run()
            .findConnectionChoice(grid.getName())
            .map(LoadSummary::describeChoice)
            .ifPresent(findings::add);
      }
    }
    List<CellSummary> cells = analysis.listCells();
    if (cells.size() == 1
        && isRunningApplication(cells.getFirst())
        && cells.getFirst().countOkRounds() > 1) {
      cells
          .getFirst()
          .getThroughput()
          .map(throughput -> describeInterval(cells.getFirst(), throughput))
          .ifPresent(findings::add);
    }
    return findings;
  }

  private static String describeInterval(CellSummary cell, Interval throughput) {
    return "The 95%% confidence interval is %s to %s %s, from %s of one running server. It covers neither a restart nor slower drift."
        .formatted(
            IntervalFormatter.formatNumber(throughput, throughput.low()),
            IntervalFormatter.formatNumber(throughput, throughput.high()),
            cell.getUnit(),
            TextUtils.formatCount(cell.countOkRounds(), "consecutive round"));
  }

  private static boolean isRunningApplication(CellSummary cell) {
    return cell.getCell().isServerAddress() && cell.getCell().usesExternalProtocol();
  }

  private static String describeChoice(ConnectionChoice choice) {
    String reason =
        switch (choice.reason()) {
          case SATURATED -> "at which throughput had stopped growing.";
          case RATE -> "which is enough for the rate.";
          case LIMIT -> "the limit of --connections auto. More may give a higher throughput.";
          case LATENCY -> "because more would overload a server. Another may not be saturated.";
          case ERRORS ->
              "because the search ended at a server's failure (see logs/connections.log). More may"
                  + " give a higher throughput.";
        };
    return "%s %s, %s"
        .formatted(
            choice.sweep().isEmpty()
                ? "Measured with"
                : TextUtils.quoteValue(choice.sweep()) + " was measured with",
            TextUtils.formatCount(choice.connections(), "connection"),
            reason);
  }

  /** Returns a clause with the cause of {@code lightLoad}, and its remedy. */
  static String describeLightLoad(LightLoad lightLoad) {
    return switch (lightLoad) {
      case CLIENT ->
          "the client was saturated before any server. Give it more CPUs, or use --client-hosts.";
      case CONNECTION_LIMIT ->
          "throughput was still growing with the connections. Give a higher --connections.";
      case WAITING ->
          "no request had to queue, so the requests' own waiting set the throughput. Give a higher"
              + " --connections.";
    };
  }

  /** Returns the latency distribution, if the run has one request to running servers. */
  public static Optional<Table> buildLatencyTable(Analysis analysis) {
    List<Grid> grids = analysis.listMeasuredGrids();
    if (grids.size() != 1 || grids.getFirst().listMeasuredCases().size() != 1) {
      return Optional.empty();
    }
    List<CellSummary> cells =
        grids.getFirst().getCells().stream()
            .filter(cell -> isRunningApplication(cell) && !cell.getCell().isDefault(Axis.REQUEST))
            .filter(cell -> cell.getLatency().isPresent())
            .toList();
    TableBuilder<CellSummary> tableBuilder = GridTables.createKeyedBuilder(grids.getFirst(), cells);
    for (Latency.Percentile percentile : Latency.PERCENTILES) {
      tableBuilder.optionalColumn(
          percentile.name(),
          cell ->
              DisplayValues.findLatency(cell, percentile.nanos())
                  .flatMap(DisplayValue::interval)
                  .map(IntervalFormatter::formatTime)
                  .map(time ->
                      (cell.isLatencyLowerBound() ? Mark.LOWER_BOUND.getSymbol() : "") + time));
    }
    return cells.isEmpty()
        ? Optional.empty()
        : Optional.of(tableBuilder.build("Latency of all measured requests"));
  }
}
