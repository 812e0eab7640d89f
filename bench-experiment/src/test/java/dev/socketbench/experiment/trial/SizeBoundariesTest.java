package dev.socketbench.experiment.trial;

import static dev.socketbench.experiment.plan.Axis.BUFFER;
import static org.assertj.core.api.Assertions.assertThat;

import dev.socketbench.experiment.plan.Cell;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.OptionalLong;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class SizeBoundariesTest {
  @ParameterizedTest
  @CsvSource({"45000, 61000", "20000, 250000", "100000, 100000"})
  void bisectionFindsBothBoundariesInFewTrials(long minCrawlSize, long minDeadlockSize) {
    List<Trial> trials = new ArrayList<>();
    SizeBoundaries boundaries = new SizeBoundaries(trials);
    for (OptionalLong nextSize = boundaries.findNextSize(16_384, 262_144);
        nextSize.isPresent();
        nextSize = boundaries.findNextSize(16_384, 262_144)) {
      long sizeBytes = nextSize.getAsLong();
      Outcome outcome =
          sizeBytes >= minDeadlockSize
              ? Outcome.DEADLOCK
              : sizeBytes >= minCrawlSize ? Outcome.TIMEOUT : Outcome.OK;
      trials.add(
          new Trial(
              1,
              "",
              0,
              Cell.DEFAULT.with(BUFFER, sizeBytes),
              false,
              Measurement.ofOutcome(outcome, "")));
      assertThat(trials).hasSizeLessThan(16);
    }
    assertThat(boundaries.findMinDeadlockSize().getAsLong())
        .isBetween(minDeadlockSize, Math.round(1.06 * minDeadlockSize));
    assertThat(boundaries.findMaxFastSize().getAsLong())
        .isBetween(Math.round(minCrawlSize / 1.06), minCrawlSize);
  }

  @ParameterizedTest
  @CsvSource({"OK", "TIMEOUT"})
  void slowSizeUnderBackgroundLoadIsInconclusive(Outcome slowOutcome) {
    List<Trial> trials = new ArrayList<>();
    SizeBoundaries boundaries = new SizeBoundaries(trials);
    while (boundaries.findNextSize(16_384, 262_144).isPresent()) {
      long sizeBytes = boundaries.findNextSize(16_384, 262_144).getAsLong();
      Measurement measurement =
          Measurement.ofOutcome(
                  sizeBytes >= 61_000
                      ? Outcome.DEADLOCK
                      : sizeBytes >= 30_000 ? slowOutcome : Outcome.OK,
                  "")
              .withWarnings(
                  List.of(
                      Warning.of(
                          WarningType.BUSY_MACHINE,
                          Map.of("slowExchanges", sizeBytes >= 30_000 ? 9.0 : 0))));
      trials.add(new Trial(1, "", 0, Cell.DEFAULT.with(BUFFER, sizeBytes), false, measurement));
      assertThat(trials).hasSizeLessThan(16);
    }
    assertThat(boundaries.findMinDeadlockSize().getAsLong()).isBetween(61_000L, 64_500L);
    assertThat(boundaries.findMaxFastSize().getAsLong()).isLessThan(30_000);
    assertThat(boundaries.findMinCrawlSize()).isEmpty();
  }
}
