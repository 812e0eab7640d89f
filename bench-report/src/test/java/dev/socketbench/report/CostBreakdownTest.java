package dev.socketbench.report;

import static org.assertj.core.api.Assertions.assertThat;

import dev.socketbench.experiment.trial.Usage;
import dev.socketbench.report.fixture.SyntheticRuns;
import java.io.IOException;
import java.util.function.IntUnaryOperator;
import org.junit.jupiter.api.Test;

class CostBreakdownTest {
  /**
   * Returns the explanation of nio versus blocking, which uses 10 us of user CPU and 80 us of
   * kernel CPU for each of 1,000 exchanges.
   */
  private static String renderExplanation(
      IntUnaryOperator userNanosByRound, long kernelNanos, long contextSwitchCount)
      throws IOException {
    return SyntheticRuns.renderJson(
            SyntheticRuns.of(
                "{server: [blocking, nio], connections: 64, buffer: 1k}",
                (round, contender, cell) ->
                    SyntheticRuns.createOkResult(
                        cell,
                        1e4,
                        null,
                        contender == 0
                            ? createUsage(10_000 + round, 80_000, 1000)
                            : createUsage(
                                userNanosByRound.applyAsInt(round),
                                kernelNanos,
                                contextSwitchCount))))
        .at("/explanations/0/text")
        .asString();
  }

  private static Usage createUsage(long userNanos, long kernelNanos, long contextSwitchCount) {
    return new Usage(
        1,
        1,
        new Usage.CpuTime(1000 * (userNanos + kernelNanos), null, 1000 * kernelNanos, 0L),
        new Usage.ContextSwitches(contextSwitchCount + 5, 5L),
        Usage.Memory.UNKNOWN,
        new Usage.JvmActivity(0L, 0L, null, 0L),
        null,
        null);
  }

  @Test
  void reportsLargestCostDifferenceAndDifferingCounters() throws IOException {
    assertThat(renderExplanation(round -> 5000, 50_000, 10))
        .contains("kernel CPU (50.0 us vs 80.0 us).", "voluntary context switches (0.010 vs 1.00)");
    assertThat(renderExplanation(round -> 50_000, 70_000, 900))
        .contains("user CPU")
        .doesNotContain("switches", "do not prove");
  }

  @Test
  void singleOutlierRoundIsNotSignificant() throws IOException {
    assertThat(renderExplanation(round -> round == 1 ? 500_000 : 10_000, 80_000, 1000))
        .contains("user CPU", "the rounds do not prove it");
  }

  @Test
  void tooFewClockTicksProduceNoExplanation() throws IOException {
    assertThat(renderExplanation(round -> 10_000, 0, 10))
        .contains("too little CPU time")
        .doesNotContain("largest difference");
  }
}
