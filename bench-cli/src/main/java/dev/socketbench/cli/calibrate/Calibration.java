package dev.socketbench.cli.calibrate;

import static java.util.Comparator.comparingDouble;
import static java.util.stream.Collectors.toSet;

import dev.socketbench.experiment.plan.Axis;
import dev.socketbench.experiment.plan.Cell;
import dev.socketbench.experiment.plan.Options;
import dev.socketbench.experiment.plan.Plan;
import dev.socketbench.experiment.plan.PlanFile;
import dev.socketbench.experiment.plan.SettingValues;
import dev.socketbench.experiment.text.TextFile;
import dev.socketbench.experiment.text.TextUtils;
import dev.socketbench.experiment.text.Units;
import dev.socketbench.experiment.value.Program;
import dev.socketbench.experiment.value.WorkloadKind;
import dev.socketbench.linux.ProcFs;
import dev.socketbench.linux.SystemCommands;
import dev.socketbench.report.analysis.Analysis;
import dev.socketbench.report.analysis.CellSummary;
import dev.socketbench.report.analysis.Comparison;
import dev.socketbench.report.analysis.Grid;
import dev.socketbench.report.analysis.MetricComparisons;
import dev.socketbench.report.analysis.OverallComparison;
import dev.socketbench.report.document.Block;
import dev.socketbench.report.document.Document;
import dev.socketbench.report.document.IntervalFormatter;
import dev.socketbench.report.document.Table;
import dev.socketbench.report.sections.GridFormatter;
import dev.socketbench.report.stats.ConfidenceLevel;
import dev.socketbench.report.stats.RatioEstimate;
import dev.socketbench.runner.host.CpuPlan;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.Set;
import java.util.function.ToDoubleFunction;

/** Compares the Java servers with C echo servers, and the results with those of external tools. */
public final class Calibration {
  static final String CECHO_PREFIX = "cecho-";
  private static final String BOTH_SIZES = "both";
  private static final String NOT_INSTALLED = "not installed";

  private final Path resultDirectory;
  private final ReferenceBenchmarks referenceBenchmarks;

  /** Creates a calibration that compiles its C programs into {@code resultDirectory}. */
  public Calibration(Path resultDirectory) {
    this.resultDirectory = resultDirectory;
    this.referenceBenchmarks =
        new ReferenceBenchmarks(
            resultDirectory.resolve("cecho"), resultDirectory.resolve("slicer"));
  }

  /** Returns the plan with each sweep limited to {@code roundCount} rounds. */
  public Plan createPlan(int roundCount) {
    String yaml = TextFile.readResource(Calibration.class, "calibrate.yaml");
    SettingValues programSettings =
        new SettingValues()
            .set(
                Options.PROGRAM,
                List.of(createCechoProgram("epoll"), createCechoProgram("threads")));
    Plan plan =
        PlanFile.parse(yaml, "calibrate")
            .withDefaultRounds(roundCount)
            .withOverrides(programSettings);
    boolean exceedsRoundLimit =
        plan.listSweeps().stream().anyMatch(sweep -> sweep.getRoundCount() > roundCount);
    return exceedsRoundLimit
        ? plan.withOverrides(
            new SettingValues().set(Options.ROUNDS, List.of(OptionalLong.of(roundCount))))
        : plan;
  }

  private Program createCechoProgram(String serverKind) {
    String quotedPath = TextUtils.quoteForShell(referenceBenchmarks.cechoPath().toString());
    return new Program(
        CECHO_PREFIX + serverKind, "%s %s {port} 8192 0".formatted(quotedPath, serverKind));
  }

  public void compilePrograms() throws IOException {
    Optional<String> unavailableReason = CpuPlan.createForLocalHost().findPinningError();
    if (unavailableReason.isPresent() || SystemCommands.findExecutable("cc").isEmpty()) {
      throw new IOException(
          "cannot calibrate: " + unavailableReason.orElse("cc is missing; install gcc"));
    }
    Files.createDirectories(resultDirectory);
    for (Path programPath :
        List.of(referenceBenchmarks.cechoPath(), referenceBenchmarks.slicerPath())) {
      String sourceFileName = programPath.getFileName() + ".c";
      Path sourceFile =
          Files.writeString(
              resultDirectory.resolve(sourceFileName),
              TextFile.readResource(Calibration.class, sourceFileName));
      SystemCommands.runCommand(
          List.of(
              "cc", "-O2", "-pthread", "-o", programPath.toString(), sourceFile.toString(), "-lm"));
    }
  }

  /**
   * Runs the external tools, and returns a document that compares their results with {@code
   * analysis}.
   */
  public Document buildComparisonReport(Analysis analysis)
      throws IOException, InterruptedException {
    List<Row> rows = new ArrayList<>();
    for (Grid grid : analysis.listMeasuredGrids()) {
      if (grid.getContenderNames().size() > 1 && grid.getBaselineIndex() == 0) {
        rows.addAll(buildServerRows(analysis, grid));
      }
    }
    Table serverTable =
        Table.builder(rows)
            .keyColumn("Server", Row::server)
            .keyColumn("Message", Row::bufferSize)
            .column("Throughput", row -> formatRatio(row.throughputRatio()))
            .column("slicer.c", Row::slicerRatio)
            .optionalColumn("CPU", row -> row.cpuRatio().map(Calibration::formatRatio))
            .build(
                "Throughput and server CPU per request relative to a C server of the same kind"
                    + " (cecho), with 95% confidence intervals. slicer.c checks the throughput"
                    + " with its own client in C.");
    Table toolTable =
        Table.of(
            "Our figures beside those of other tools. Each tool ran once, after our rounds, so part"
                + " of a gap may be a change in the machine's speed.",
            List.of("Measurement", "Ours", "Tool", "Theirs"),
            1,
            buildToolRows(analysis));
    String cpuModel = ProcFs.forCurrentSystem().readCpuModel().orElse("an unknown CPU");
    String cpuCountText = TextUtils.formatCount(Runtime.getRuntime().availableProcessors(), "CPU");
    Block machineDescription =
        new Block.Paragraph(
            "Java %s on %s, %s."
                .formatted(System.getProperty("java.version"), cpuModel, cpuCountText));
    return new Document(
        "socketbench calibrate",
        summarizeCpuCost(rows),
        List.of(),
        List.of(serverTable, toolTable, machineDescription));
  }

  /** Describes the servers with the lowest and highest CPU time per request in {@code rows}. */
  private static String summarizeCpuCost(List<Row> rows) {
    ToDoubleFunction<Row> cpuRatioFunction =
        row ->
            ConfidenceLevel.UNADJUSTED
                .computeRatioInterval(row.cpuRatio().orElseThrow().logRatio())
                .value();
    List<String> serversByCpuCost =
        rows.stream()
            .filter(row -> row.bufferSize().equals(BOTH_SIZES) && row.cpuRatio().isPresent())
            .sorted(comparingDouble(cpuRatioFunction))
            .map(row ->
                "%s times (%s)"
                    .formatted(
                        IntervalFormatter.formatRatio(cpuRatioFunction.applyAsDouble(row)),
                        row.server()))
            .toList();
    return serversByCpuCost.isEmpty()
        ? "None of our servers could be compared with C."
        : "Our servers use from %s to %s the CPU per request of an echo server in C."
            .formatted(serversByCpuCost.getFirst(), serversByCpuCost.getLast());
  }

  private record Row(
      String server,
      String bufferSize,
      RatioEstimate throughputRatio,
      String slicerRatio,
      Optional<RatioEstimate> cpuRatio) {}

  /**
   * Runs slicer.c, and returns one row per server and buffer size, plus an overall row per server.
   */
  private List<Row> buildServerRows(Analysis analysis, Grid grid)
      throws IOException, InterruptedException {
    Set<Cell> completedCells =
        grid.getCells().stream()
            .filter(cell -> cell.getThroughput().isPresent())
            .map(CellSummary::getCell)
            .collect(toSet());
    Map<Cell, Double> slicerRatios =
        referenceBenchmarks.measureSlicerRatios(grid.getSweep(), completedCells::contains);
    List<Row> rows = new ArrayList<>();
    for (int contenderIndex : grid.getContenderNames().keySet()) {
      String modelName = GridFormatter.describeContender(grid, contenderIndex);
      for (Comparison throughputResult :
          analysis.getThroughputComparisons().compareWithBaseline(grid)) {
        if (throughputResult.getCell().getContenderIndex() == contenderIndex
            && throughputResult.estimate().isPresent()) {
          Cell cell = throughputResult.getCell().getCell();
          String slicerRatio =
              Optional.ofNullable(slicerRatios.get(cell))
                  .map(IntervalFormatter::formatRatio)
                  .orElse("");
          Optional<RatioEstimate> cpuRatio =
              analysis.getCpuComparisons().comparePair(throughputResult.pair()).estimate();
          rows.add(
              new Row(
                  modelName,
                  Axis.BUFFER.formatCellValue(cell),
                  throughputResult.estimate().get(),
                  slicerRatio,
                  cpuRatio));
        }
      }
      Optional<RatioEstimate> cpuRatio =
          findOverallEstimate(analysis.getCpuComparisons(), grid, contenderIndex);
      findOverallEstimate(analysis.getThroughputComparisons(), grid, contenderIndex)
          .ifPresent(throughputResult ->
              rows.add(new Row(modelName, BOTH_SIZES, throughputResult, "", cpuRatio)));
    }
    return rows;
  }

  private static Optional<RatioEstimate> findOverallEstimate(
      MetricComparisons comparisons, Grid grid, int contenderIndex) {
    return comparisons.compareOverall(grid).stream()
        .filter(overallResult -> overallResult.contender() == contenderIndex)
        .map(OverallComparison::estimate)
        .findFirst();
  }

  private static String formatRatio(RatioEstimate estimate) {
    return IntervalFormatter.formatRatioWithBounds(
        ConfidenceLevel.UNADJUSTED.computeRatioInterval(estimate.logRatio()));
  }

  private List<List<String>> buildToolRows(Analysis analysis)
      throws IOException, InterruptedException {
    List<List<String>> rows = new ArrayList<>();
    Set<Cell> visitedCells = new HashSet<>(); // The C server is the baseline of two sweeps.
    for (CellSummary summary : analysis.listCells()) {
      Cell cell = summary.getCell();
      String serverName = cell.get(Axis.SERVER);
      if (summary.getThroughput().isEmpty()) {
        continue;
      }
      if (serverName.equals(CECHO_PREFIX + "epoll") && visitedCells.add(cell)) {
        String label =
            "%s client on %s, %s"
                .formatted(cell.get(Axis.CLIENT), serverName, Axis.BUFFER.formatCellValue(cell));
        String measuredValue =
            Units.formatDecimal(summary.getExchangesPerSecond().orElseThrow().value());
        String referenceValue =
            Units.formatDecimal(referenceBenchmarks.measureCechoThroughput(cell));
        rows.add(List.of(label, measuredValue + "/s", "cecho client", referenceValue + "/s"));
      } else if (cell.get(Axis.WORKLOAD) == WorkloadKind.STREAM) {
        String measuredValue =
            formatByteRate(summary.getMibPerSecond().orElseThrow().value() * (1 << 20));
        Optional<String> referenceValue =
            referenceBenchmarks.measureIperf3Throughput(cell).map(Calibration::formatByteRate);
        rows.add(
            List.of(
                "one stream, " + serverName,
                measuredValue,
                "iperf3",
                referenceValue.orElse(NOT_INSTALLED)));
      } else if (cell.getConnectionCount() == 1) {
        String measuredValue = Units.formatNanos((double) summary.getLatency().orElseThrow().p50());
        Optional<String> referenceValue =
            referenceBenchmarks.measureSockperfLatency(cell).map(Units::formatNanos);
        rows.add(
            List.of(
                "median round trip, " + serverName,
                measuredValue,
                "sockperf",
                referenceValue.orElse(NOT_INSTALLED)));
      }
    }
    return rows;
  }

  private static String formatByteRate(double bytesPerSecond) {
    return Units.formatApproximateSize(bytesPerSecond) + "/s";
  }
}
