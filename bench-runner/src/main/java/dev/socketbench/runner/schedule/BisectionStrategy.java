package dev.socketbench.runner.schedule;

import static dev.socketbench.experiment.plan.Axis.BUFFER;

import dev.socketbench.experiment.plan.Cell;
import dev.socketbench.experiment.trial.SizeBoundaries;
import dev.socketbench.experiment.trial.Trial;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalLong;

/**
 * Bisects the buffer size for each contender in sequence, to find where TCP delays and hangs begin.
 */
final class BisectionStrategy implements MeasurementStrategy {
  private final long maxBufferBytes;
  private final Map<Integer, List<Trial>> trialsByContender = new LinkedHashMap<>();

  BisectionStrategy(long maxBufferBytes) {
    this.maxBufferBytes = maxBufferBytes;
  }

  @Override
  public List<Trial> onTrialsCompleted(List<Trial> measuredTrials) {
    for (Trial trial : measuredTrials) {
      trialsByContender.computeIfAbsent(trial.contender(), _ -> new ArrayList<>()).add(trial);
    }
    return measuredTrials;
  }

  @Override
  public Optional<Probe> selectNextProbe() {
    for (List<Trial> contenderTrials : trialsByContender.values()) {
      Trial firstTrial = contenderTrials.getFirst();
      OptionalLong nextBufferBytes =
          new SizeBoundaries(contenderTrials)
              .findNextSize(firstTrial.cell().getBufferBytes(), maxBufferBytes);
      if (nextBufferBytes.isPresent()) {
        Cell cell = firstTrial.cell().with(BUFFER, nextBufferBytes.getAsLong());
        return Optional.of(new Probe(firstTrial.contender(), cell));
      }
    }
    return Optional.empty();
  }
}
