package dev.socketbench.runner.schedule;

import dev.socketbench.experiment.plan.Case;
import dev.socketbench.experiment.plan.Cell;
import dev.socketbench.experiment.plan.Sweep;
import dev.socketbench.experiment.trial.Trial;
import java.util.List;
import java.util.Optional;
import java.util.Random;

/**
 * Selects the trials of one case in one round, without I/O. Every case begins with one trial per
 * contender. A search then requests further trials, one at a time.
 */
public interface MeasurementStrategy {
  /** Measures each planned cell once. */
  MeasurementStrategy FIXED_STRATEGY = measuredTrials -> measuredTrials;

  /** An additional trial that a search requests. */
  record Probe(int contender, Cell cell) {}

  static MeasurementStrategy of(Case benchmarkCase, Random random) {
    Sweep sweep = benchmarkCase.sweep();
    if (sweep.findSlo().isPresent()) {
      return new CapacityStrategy(
          sweep.findSlo().get(),
          TrialLength.of(sweep).nanos(),
          benchmarkCase.previousCapacities(),
          random);
    }
    return sweep.isSearch() ? new BisectionStrategy(sweep.getMaxBufferBytes()) : FIXED_STRATEGY;
  }

  /** Receives the trials that have just completed, and returns those to store. */
  List<Trial> onTrialsCompleted(List<Trial> measuredTrials);

  /** Receives the trials that were in progress when the run ended, and returns those to store. */
  default List<Trial> onTrialsInterrupted(List<Trial> measuredTrials) {
    return measuredTrials;
  }

  /** The trial to measure next, or empty when the case is done. */
  default Optional<Probe> selectNextProbe() {
    return Optional.empty();
  }
}
