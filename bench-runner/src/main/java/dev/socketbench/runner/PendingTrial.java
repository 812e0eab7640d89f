package dev.socketbench.runner;

import dev.socketbench.experiment.plan.Case;
import dev.socketbench.experiment.plan.Cell;
import dev.socketbench.experiment.plan.Options;
import dev.socketbench.experiment.trial.Measurement;
import dev.socketbench.experiment.trial.Trial;
import dev.socketbench.runner.diagnose.TrialAccumulator;
import java.util.Objects;
import java.util.SplittableRandom;

/**
 * A contender, its cell in one case, and the results accumulated for it in this round.
 *
 * @param sessionSeeds a seed for the placeholders of each session. Every contender gets the same
 *     ones.
 * @param variantSeeds the source of the seeds of variants, whose number differs among contenders
 */
record PendingTrial(
    Contender contender,
    Case benchmarkCase,
    Cell cell,
    TrialAccumulator accumulator,
    SplittableRandom sessionSeeds,
    SplittableRandom variantSeeds) {
  PendingTrial(Contender contender, Case benchmarkCase, Cell cell) {
    this(
        contender,
        benchmarkCase,
        cell,
        new SplittableRandom(
            benchmarkCase.sweep().values().findValue(Options.SEED).orElse(0L)
                + ((long) Objects.hash(contender.getRound(), benchmarkCase.cells().toString())
                    << 32)));
  }

  private PendingTrial(Contender contender, Case benchmarkCase, Cell cell, SplittableRandom seeds) {
    this(contender, benchmarkCase, cell, new TrialAccumulator(cell), seeds.split(), seeds.split());
  }

  /** Returns a new trial of the same contender and case, for a probe or a warm-up session. */
  PendingTrial createVariant(Cell otherCell) {
    return new PendingTrial(contender, benchmarkCase, otherCell, variantSeeds);
  }

  PendingTrial withAccumulator(TrialAccumulator otherAccumulator) {
    return new PendingTrial(
        contender, benchmarkCase, cell, otherAccumulator, sessionSeeds, variantSeeds);
  }

  boolean hasFailed() {
    return accumulator.getFailure().isPresent();
  }

  Measurement toMeasurement() {
    return accumulator.toMeasurement(contender.getTrialConditions(cell));
  }

  Trial toTrial() {
    return new Trial(
        contender.getRound(),
        benchmarkCase.sweep().name(),
        contender.getIndex(),
        cell,
        benchmarkCase.sameClient(),
        toMeasurement());
  }
}
