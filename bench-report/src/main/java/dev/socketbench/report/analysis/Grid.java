package dev.socketbench.report.analysis;

import static dev.socketbench.experiment.plan.Axis.BUFFER;
import static dev.socketbench.experiment.plan.Axis.CLIENT;
import static dev.socketbench.experiment.plan.Axis.SERVER;
import static dev.socketbench.experiment.plan.Axis.WORKLOAD;
import static java.util.Comparator.comparing;
import static java.util.Comparator.comparingInt;
import static java.util.Objects.requireNonNull;

import dev.socketbench.experiment.plan.Axis;
import dev.socketbench.experiment.plan.Case;
import dev.socketbench.experiment.plan.Cell;
import dev.socketbench.experiment.plan.RequestMix;
import dev.socketbench.experiment.plan.Sweep;
import dev.socketbench.experiment.trial.Trial;
import dev.socketbench.report.analysis.CellSummary.CellKey;
import dev.socketbench.report.stats.ConfidenceLevel;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Comparator;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.function.Supplier;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** The cells of one sweep, in a deterministic order, with their labels. */
public final class Grid {
  private final Sweep sweep;
  private final Axis<?> comparedAxis;
  private final Map<Integer, String> contenderNames = new TreeMap<>();
  private final List<CellSummary> cells;
  private final List<Axis<?>> varyingAxes;
  private final int baselineIndex;
  private final Supplier<Integer> maxPairedRounds =
      new Lazy<>(() ->
          streamPairs()
              .mapToInt(pair ->
                  pair.compareUnvalidated(Metric.SPEED, ConfidenceLevel.UNADJUSTED).getRoundCount())
              .max()
              .orElse(0));
  private final List<List<CellSummary>> plannedCases = new ArrayList<>();
  private final List<List<CellSummary>> allCases = new ArrayList<>();
  private final Map<CellSummary, List<CellSummary>> caseByCell = new HashMap<>();

  Grid(Sweep sweep, List<Trial> trials, PeerTrialIndex peerTrialIndex) {
    this.sweep = sweep;
    this.comparedAxis = sweep.getComparedAxis();
    Map<CellKey, CellSummary> summariesByKey = new LinkedHashMap<>();
    Groups.groupByKey(trials, CellKey::of)
        .forEach((key, cellTrials) ->
            summariesByKey.put(key, new CellSummary(sweep, key, cellTrials, peerTrialIndex)));
    List<CellSummary> measuredCells = List.copyOf(summariesByKey.values());
    for (Case benchmarkCase : sweep.listCases()) {
      List<CellSummary> caseCells = new ArrayList<>();
      for (Cell cell : benchmarkCase.cells()) {
        CellKey key = new CellKey(cell, benchmarkCase.sameClient(), caseCells.size());
        caseCells.add(
            summariesByKey.computeIfAbsent(
                key, _ -> new CellSummary(sweep, key, List.of(), peerTrialIndex)));
      }
      plannedCases.add(List.copyOf(caseCells));
    }
    assignContenderNames(Stream.concat(measuredCells.stream(), plannedCases.getFirst().stream()));
    Stream<Trial> okTrials = trials.stream().filter(trial -> trial.result().isOk());
    baselineIndex = okTrials.mapToInt(Trial::contender).min().orElse(0);
    varyingAxes =
        Stream.concat(Stream.of(BUFFER), Axis.ALL.stream())
            .distinct()
            .filter(axis -> !axis.equals(comparedAxis) && isVarying(axis, measuredCells))
            .toList();
    Comparator<CellSummary> comparator = comparingInt(CellSummary::getContenderIndex);
    for (Axis<?> axis : varyingAxes.reversed()) {
      comparator = createAxisComparator(axis).thenComparing(comparator);
    }
    cells = measuredCells.stream().sorted(comparator).toList();
    indexCases();
  }

  /** Names each contender by its value of the compared axis, and numbers duplicate names. */
  private void assignContenderNames(Stream<CellSummary> contenderCells) {
    contenderCells.forEach(cell ->
        contenderNames.putIfAbsent(cell.getContenderIndex(), formatAxisValue(cell, comparedAxis)));
    if (comparedAxis.equals(CLIENT)) {
      contenderNames.replace(sweep.values().listValues(CLIENT).indexOf(Axis.SAME), Axis.SAME);
    }
    Map<String, Integer> nameCounts = new HashMap<>();
    contenderNames.replaceAll((_, name) -> {
      int occurrence = nameCounts.merge(name, 1, Integer::sum);
      return occurrence == 1 ? name : name + " #" + occurrence;
    });
  }

  private static boolean isVarying(Axis<?> axis, List<CellSummary> cells) {
    return cells.stream()
            .<Object>map(cell -> isSameClient(cell, axis) ? Axis.SAME : cell.getCell().get(axis))
            .distinct()
            .limit(2)
            .count()
        > 1;
  }

  private static boolean isSameClient(CellSummary cell, Axis<?> axis) {
    return axis.equals(CLIENT) && cell.getKey().sameClient();
  }

  /** Fills {@code caseByCell} and {@code allCases}, with the measured cases first. */
  private void indexCases() {
    plannedCases.forEach(caseCells -> caseCells.forEach(cell -> caseByCell.put(cell, caseCells)));
    // A search measures sizes that are not in the plan, and they differ between contenders.
    for (List<CellSummary> measuredCase : listMeasuredCases()) {
      List<CellSummary> caseCells = caseByCell.getOrDefault(measuredCase.getFirst(), measuredCase);
      measuredCase.forEach(cell -> caseByCell.put(cell, caseCells));
      allCases.add(caseCells);
    }
    plannedCases.stream()
        .filter(caseCells -> caseCells.stream().allMatch(cell -> cell.getTrials().isEmpty()))
        .forEach(allCases::add);
  }

  /** Sorts numeric values in ascending order, and other values in plan order. */
  private <T> Comparator<CellSummary> createAxisComparator(Axis<T> axis) {
    List<T> plannedValues = sweep.values().listValues(axis);
    Comparator<T> comparator =
        axis.isNumeric() ? axis.getComparator() : comparingInt(plannedValues::indexOf);
    return comparing((CellSummary cell) -> cell.getCell().get(axis), comparator)
        .thenComparing(cell -> formatAxisValue(cell, axis));
  }

  private static String formatAxisValue(CellSummary cell, Axis<?> axis) {
    return isSameClient(cell, axis) ? Axis.SAME : axis.formatCellValue(cell.getCell());
  }

  public Sweep getSweep() {
    return sweep;
  }

  /** The measured cells of each case that has any. */
  public Collection<List<CellSummary>> listMeasuredCases() {
    return groupCells(comparedAxis);
  }

  /** Every case, measured or only planned, with a cell for each contender. */
  public List<List<CellSummary>> getAllCases() {
    return allCases;
  }

  /** The cells of each case, in the order of {@link Sweep#listCases}. */
  public List<List<CellSummary>> getPlannedCases() {
    return plannedCases;
  }

  /** Two cells of one case. */
  public CellPair createPair(CellSummary cell, CellSummary reference) {
    String name = formatLabel(cell, comparedAxis);
    return new CellPair(name, cell, formatLabel(reference, comparedAxis), reference, true);
  }

  /**
   * Each pair of a case's cells once: against the baseline if that is one of the two, and otherwise
   * against the earlier.
   */
  Stream<CellPair> streamPairs(List<CellSummary> cells) {
    List<CellSummary> sortedCells = new ArrayList<>(cells);
    sortedCells.sort(comparing(cell -> cell.getContenderIndex() != baselineIndex));
    return IntStream.range(0, sortedCells.size())
        .boxed()
        .flatMap(i ->
            sortedCells.stream().skip(i + 1).map(cell -> createPair(cell, sortedCells.get(i))));
  }

  /** Every pair of every case. */
  Stream<CellPair> streamPairs() {
    return allCases.stream().flatMap(this::streamPairs);
  }

  /** Whether any two contenders finished the same case. */
  public boolean hasRatios() {
    return getMaxPairedRounds() > 0;
  }

  /** Whether every case is a mix whose requests have verdicts, in place of its totals. */
  public boolean hasRequestVerdicts() {
    return sweep.values().listValues(Axis.MIX).stream().noneMatch(RequestMix::isEmpty)
        && (!comparedAxis.equals(Axis.MIX) || contenderNames.size() == 1)
        && sweep.findSlo().isEmpty();
  }

  /** Returns the largest round count of any throughput comparison. */
  int getMaxPairedRounds() {
    return maxPairedRounds.get();
  }

  Stream<CellPair> streamBaselinePairs() {
    return allCases.stream()
        .flatMap(List::stream)
        .filter(cell -> cell.getContenderIndex() != baselineIndex)
        .map(this::pairWithBaseline);
  }

  /** A cell against the baseline's cell in the same case. */
  public CellPair pairWithBaseline(CellSummary cell) {
    CellSummary reference =
        caseByCell.getOrDefault(cell, List.of()).stream()
            .filter(otherCell -> otherCell.getContenderIndex() == baselineIndex)
            .findFirst()
            .orElseGet(() -> CellSummary.createUnmeasured(sweep, cell.getCell()));
    String baselineName = requireNonNull(contenderNames.get(baselineIndex));
    return new CellPair(formatLabel(cell, comparedAxis), cell, baselineName, reference, true);
  }

  /** Returns the bottleneck of {@code cell}, which must belong to this grid. */
  public Optional<Bottleneck> findBottleneck(CellSummary cell) {
    return new BottleneckClassifier(cell, getWorkLimit(cell)).findBottleneck();
  }

  /** What the case of this cell shows about a limit inside {@code --work}. */
  public WorkLimit getWorkLimit(CellSummary cell) {
    boolean isComparable = comparedAxis.equals(SERVER) && cell.getCell().hasUserWork();
    return new WorkLimit(isComparable ? caseByCell.getOrDefault(cell, List.of()) : List.of());
  }

  public String getName() {
    return sweep.name();
  }

  public Axis<?> getComparedAxis() {
    return comparedAxis;
  }

  public List<CellSummary> getCells() {
    return cells;
  }

  /** The first contender that finished any trial. */
  public int getBaselineIndex() {
    return baselineIndex;
  }

  /** The contenders' names by index. */
  public Map<Integer, String> getContenderNames() {
    return contenderNames;
  }

  /** The axes that vary, other than the one compared. */
  public List<Axis<?>> getVaryingAxes() {
    return varyingAxes;
  }

  /** The axes that vary, then the one compared. */
  public List<Axis<?>> listKeyAxes() {
    return Stream.<Axis<?>>concat(varyingAxes.stream(), Stream.of(comparedAxis)).toList();
  }

  public String formatLabel(CellSummary cell, Axis<?> axis) {
    return axis.equals(comparedAxis)
        ? requireNonNull(contenderNames.get(cell.getContenderIndex()))
        : formatAxisValue(cell, axis);
  }

  public List<String> formatLabels(CellSummary cell, List<Axis<?>> axes) {
    return axes.stream().map(axis -> formatLabel(cell, axis)).toList();
  }

  /** The cells in groups that differ only in these axes. */
  public Collection<List<CellSummary>> groupCells(Axis<?>... axesVaryingWithinGroup) {
    List<Axis<?>> groupingAxes = listKeyAxesExcept(axesVaryingWithinGroup);
    return Groups.groupByKey(cells, cell -> formatLabels(cell, groupingAxes)).values();
  }

  public List<Axis<?>> listKeyAxesExcept(Axis<?>... axes) {
    return listKeyAxes().stream().filter(axis -> !List.of(axes).contains(axis)).toList();
  }

  /** Returns the axis that defines the message. Tables show it even if it is constant. */
  public Axis<?> getMessageAxis() {
    return switch (sweep.values().get(WORKLOAD)) {
      case HTTP ->
          sweep.values().listValues(Axis.MIX).stream().allMatch(RequestMix::isEmpty)
              ? Axis.REQUEST
              : Axis.MIX;
      case RAW -> WORKLOAD;
      default -> BUFFER;
    };
  }
}
