package dev.socketbench.experiment.trial;

import java.util.List;
import java.util.OptionalLong;
import java.util.function.Predicate;
import java.util.stream.LongStream;

/**
 * Derives the buffer sizes at which slowdown and deadlock begin, and the next size to test, from
 * trials that differ only in buffer size. The runner and the report both compute it from the stored
 * trials.
 */
public record SizeBoundaries(List<Trial> trials) {
  /** The bisection ends when its bounds are within this factor. */
  private static final double RESOLUTION = 1.05;

  /** The smallest size that deadlocked. */
  public OptionalLong findMinDeadlockSize() {
    return streamSizes(SizeBoundaries::isDeadlock).min();
  }

  /**
   * Returns the smallest size with a crawl warning or a timeout, below the smallest deadlock size.
   */
  public OptionalLong findMinCrawlSize() {
    long deadlockSize = findMinDeadlockSize().orElse(Long.MAX_VALUE);
    return streamSizes(SizeBoundaries::isCrawl).filter(sizeBytes -> sizeBytes < deadlockSize).min();
  }

  /** Returns the largest successful size below every slow or deadlocked size. */
  public OptionalLong findMaxFastSize() {
    long minSlowSize =
        streamSizes(measurement ->
                isDeadlock(measurement) || isCrawl(measurement) || isInconclusive(measurement))
            .min()
            .orElse(Long.MAX_VALUE);
    return streamSizes(Measurement::isOk).filter(sizeBytes -> sizeBytes < minSlowSize).max();
  }

  /**
   * Returns the next size to test, or empty if both boundaries are found or cannot be determined.
   */
  public OptionalLong findNextSize(long minSize, long maxSize) {
    if (streamSizes(
            measurement ->
                !measurement.isOk()
                    && !isDeadlock(measurement)
                    && measurement.getOutcome() != Outcome.TIMEOUT)
        .findAny()
        .isPresent()) {
      return OptionalLong.empty();
    }
    for (long boundarySize : new long[] {minSize, maxSize}) {
      if (findMinDeadlockSize().isEmpty()
          && streamSizes(measurement -> true).noneMatch(sizeBytes -> sizeBytes == boundarySize)) {
        return OptionalLong.of(boundarySize);
      }
    }
    long deadlockSize = findMinDeadlockSize().orElse(0);
    OptionalLong nextDeadlockSize =
        findMidpoint(
            streamSizes(measurement -> true).filter(sizeBytes -> sizeBytes < deadlockSize).max(),
            findMinDeadlockSize());
    // Background load does not affect deadlock detection, but makes the crawl boundary unreliable.
    return nextDeadlockSize.isPresent()
            || streamSizes(SizeBoundaries::isInconclusive).findAny().isPresent()
        ? nextDeadlockSize
        : findMidpoint(findMaxFastSize(), findMinCrawlSize());
  }

  private static OptionalLong findMidpoint(OptionalLong lowerBound, OptionalLong upperBound) {
    if (lowerBound.isEmpty()
        || upperBound.isEmpty()
        || upperBound.getAsLong() <= RESOLUTION * lowerBound.getAsLong() + 1) {
      return OptionalLong.empty();
    }
    long midpoint = Math.round(Math.sqrt((double) lowerBound.getAsLong() * upperBound.getAsLong()));
    long roundingStep = Math.max(1, Long.highestOneBit(midpoint) / 64);
    return OptionalLong.of(
        Math.max(lowerBound.getAsLong() + 1, midpoint / roundingStep * roundingStep));
  }

  private LongStream streamSizes(Predicate<Measurement> filter) {
    return trials.stream()
        .filter(trial -> filter.test(trial.result()))
        .mapToLong(trial -> trial.cell().getBufferBytes());
  }

  /** Whether exchanges were slow under background CPU load, so that the cause is unknown. */
  private static boolean isInconclusive(Measurement measurement) {
    return measurement.warnings().stream()
        .anyMatch(warning ->
            warning.hasType(WarningType.BUSY_MACHINE) && warning.getMetric("slowExchanges") > 0);
  }

  private static boolean isDeadlock(Measurement measurement) {
    return measurement.getOutcome() == Outcome.DEADLOCK;
  }

  private static boolean isCrawl(Measurement measurement) {
    return measurement.getOutcome() == Outcome.TIMEOUT
        ? !isInconclusive(measurement)
        : measurement.isOk() && measurement.hasWarning(WarningType.CRAWL);
  }
}
