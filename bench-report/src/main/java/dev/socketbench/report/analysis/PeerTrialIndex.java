package dev.socketbench.report.analysis;

import static dev.socketbench.experiment.plan.Axis.CLIENT;
import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.groupingBy;
import static java.util.stream.Collectors.toMap;

import dev.socketbench.experiment.plan.Cell;
import dev.socketbench.experiment.plan.Sweep;
import dev.socketbench.experiment.trial.Trial;
import java.util.DoubleSummaryStatistics;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/**
 * Indexes trials by case and round. Trials with the same key ran under the same machine conditions.
 */
final class PeerTrialIndex {

  private record Key(String sweep, int round, Cell sharedAxes, boolean sameClient) {}

  private final Map<String, Sweep> sweepsByName;
  private final Map<Key, List<Trial>> trialsByKey;

  PeerTrialIndex(List<Sweep> sweeps, List<Trial> trials) {
    this.sweepsByName = sweeps.stream().collect(toMap(Sweep::name, sweep -> sweep));
    trialsByKey =
        trials.stream().filter(trial -> trial.result().isOk()).collect(groupingBy(this::createKey));
  }

  Sweep getSweep(Trial trial) {
    return requireNonNull(sweepsByName.get(trial.sweep()));
  }

  private Key createKey(Trial trial) {
    Cell sharedAxes = trial.cell().withDefault(getSweep(trial).getComparedAxis());
    return new Key(
        trial.sweep(),
        trial.round(),
        trial.sameClient() ? sharedAxes.withDefault(CLIENT) : sharedAxes,
        trial.sameClient());
  }

  /**
   * Whether the ratio to some other contender varied by at most {@code maxRatio} over the ok
   * trials. Where that contender has no ok trial, the throughput must be within {@code maxRatio} of
   * that in a round where it has one.
   */
  boolean hasStableRatioToPeer(List<Trial> trials, double maxRatio) {
    List<Trial> okTrials = trials.stream().filter(trial -> trial.result().isOk()).toList();
    DoubleSummaryStatistics throughputs = new DoubleSummaryStatistics();
    Map<Integer, PeerStatistics> statisticsByPeer = new HashMap<>();
    for (Trial trial : okTrials) {
      double throughput = trial.result().getExchangesPerSecond();
      throughputs.accept(throughput);
      for (Trial peer : trialsByKey.getOrDefault(createKey(trial), List.of())) {
        if (peer.contender() != trial.contender()) {
          PeerStatistics statistics =
              statisticsByPeer.computeIfAbsent(peer.contender(), _ -> new PeerStatistics());
          statistics.ratios.accept(throughput / peer.result().getExchangesPerSecond());
          statistics.pairedThroughputs.accept(throughput);
        }
      }
    }
    return statisticsByPeer.values().stream()
        .anyMatch(peer ->
            peer.ratios.getCount() > 1
                && peer.ratios.getMax() <= maxRatio * peer.ratios.getMin()
                && maxRatio * throughputs.getMin() >= peer.pairedThroughputs.getMin()
                && throughputs.getMax() <= maxRatio * peer.pairedThroughputs.getMax());
  }

  private static final class PeerStatistics {
    final DoubleSummaryStatistics ratios = new DoubleSummaryStatistics();
    final DoubleSummaryStatistics pairedThroughputs = new DoubleSummaryStatistics();
  }
}
