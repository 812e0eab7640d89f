package dev.socketbench.runner.schedule;

import static dev.socketbench.experiment.plan.Axis.RATE;

import dev.socketbench.experiment.plan.Cell;
import dev.socketbench.experiment.trial.Capacity;
import dev.socketbench.experiment.trial.Measurement;
import dev.socketbench.experiment.trial.Trial;
import dev.socketbench.experiment.trial.Warning;
import dev.socketbench.experiment.trial.WarningType;
import dev.socketbench.experiment.value.Slo;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Random;
import java.util.Set;

/**
 * The capacity searches of one case in one round. The contenders run one probe each per pass, in
 * random order, so that machine drift affects them equally.
 */
final class CapacityStrategy implements MeasurementStrategy {
  /** Warnings that are copied from the first missed probe, because they explain the capacity. */
  private static final Set<WarningType> BOTTLENECK_WARNINGS =
      Set.of(
          WarningType.BUSY_MACHINE,
          WarningType.ERROR_REPLIES,
          WarningType.CLIENT_BOUND,
          WarningType.LINK_BOUND,
          WarningType.WIRE_BOUND,
          WarningType.SERVICE_POOL_BOUND,
          WarningType.THREAD_POOL_BOUND);

  private final Slo slo;
  private final long probeNanos;
  private final Map<Cell, Long> previousCapacities;
  private final Random random;
  private final Map<Integer, ContenderSearch> searchesByContender = new LinkedHashMap<>();

  /** The searches that have not run a probe in the current pass. */
  private final List<ContenderSearch> pendingSearches = new ArrayList<>();

  /** One contender's search, with its initial closed-loop trial and the result of each probe. */
  private record ContenderSearch(
      Trial closedLoopTrial, CapacitySearch rateSearch, List<Measurement> probeResults) {
    Measurement getResult(Capacity.Probe probe) {
      return probeResults.get(rateSearch.getCapacity().probes().indexOf(probe));
    }
  }

  CapacityStrategy(Slo slo, long probeNanos, Map<Cell, Long> previousCapacities, Random random) {
    this.previousCapacities = previousCapacities;
    this.slo = slo;
    this.probeNanos = probeNanos;
    this.random = random;
  }

  @Override
  public List<Trial> onTrialsCompleted(List<Trial> measuredTrials) {
    return measuredTrials.stream().map(this::addTrial).flatMap(Optional::stream).toList();
  }

  /** An incomplete search would understate the capacity, so only failures are stored. */
  @Override
  public List<Trial> onTrialsInterrupted(List<Trial> measuredTrials) {
    return onTrialsCompleted(
        measuredTrials.stream().filter(trial -> !trial.result().isOk()).toList());
  }

  @Override
  public Optional<Probe> selectNextProbe() {
    if (searchesByContender.isEmpty()) {
      return Optional.empty();
    }
    if (pendingSearches.isEmpty()) {
      pendingSearches.addAll(searchesByContender.values());
      Collections.shuffle(pendingSearches, random);
    }
    ContenderSearch search = pendingSearches.removeFirst();
    Trial closedLoopTrial = search.closedLoopTrial();
    return Optional.of(
        new Probe(
            closedLoopTrial.contender(),
            closedLoopTrial.cell().with(RATE, search.rateSearch().getNextRate())));
  }

  /** Returns the contender's one stored trial if this ends its search, as any failure does. */
  private Optional<Trial> addTrial(Trial trial) {
    Measurement result = trial.result();
    ContenderSearch search = searchesByContender.get(trial.contender());
    if (search == null) {
      if (!result.isOk()) {
        return Optional.of(trial);
      }
      CapacitySearch rateSearch =
          new CapacitySearch(slo, result.sumWeightedThroughput(trial.cell()), probeNanos);
      Optional.ofNullable(previousCapacities.get(trial.cell()))
          .ifPresent(rateSearch::skipRatesFarAbove);
      searchesByContender.put(
          trial.contender(), new ContenderSearch(trial, rateSearch, new ArrayList<>()));
      return Optional.empty();
    }
    // A probe with only error replies counts as a miss, not as a failed trial.
    boolean isValidProbe =
        result.isOk() || (result.getErrorCount() > 0 && result.getExchangeCount() == 0);
    if (isValidProbe) {
      search.probeResults().add(result);
      search.rateSearch().addProbeResult(result, trial.cell());
      if (search.rateSearch().getNextRate().isPresent()) {
        return Optional.empty();
      }
    }
    searchesByContender.remove(trial.contender());
    Measurement finalResult = isValidProbe ? summarizeSearch(search) : result;
    Capacity capacity = search.rateSearch().getCapacity();
    return Optional.of(search.closedLoopTrial().withResult(finalResult.withCapacity(capacity)));
  }

  /** Returns the result of the probe at the capacity, with the warnings of the whole search. */
  private static Measurement summarizeSearch(ContenderSearch search) {
    Optional<Measurement> lowestFailedResult =
        search.rateSearch().getCapacity().findLowestFailedProbe().map(search::getResult);
    Measurement result =
        search
            .rateSearch()
            .findConfirmedProbe()
            .map(search::getResult)
            .orElseGet(lowestFailedResult::orElseThrow);
    Set<Warning> warnings = new LinkedHashSet<>(result.warnings());
    warnings.removeIf(warning -> isBottleneck(warning) || warning.hasType(WarningType.RATE_MISSED));
    search.probeResults().stream()
        .flatMap(probeResult -> probeResult.warnings().stream())
        .filter(warning -> warning.hasType(WarningType.SUSPENDED))
        .forEach(warnings::add);
    lowestFailedResult.orElse(result).warnings().stream()
        .filter(CapacityStrategy::isBottleneck)
        .forEach(warnings::add);
    result.listWeightedRequests(search.closedLoopTrial().cell()).stream()
        .min(Comparator.comparingLong(Measurement::getExchangeCount))
        .flatMap(search.rateSearch()::detectFewRequests)
        .ifPresent(warnings::add);
    return result.withWarnings(List.copyOf(warnings));
  }

  private static boolean isBottleneck(Warning warning) {
    return BOTTLENECK_WARNINGS.contains(warning.getType());
  }
}
