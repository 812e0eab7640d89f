package dev.socketbench.study;

import static dev.socketbench.experiment.plan.Axis.BACKLOG;
import static dev.socketbench.experiment.plan.Axis.NODELAY;
import static dev.socketbench.experiment.plan.Axis.TRANSPORT;
import static org.assertj.core.api.Assertions.assertThat;

import dev.socketbench.core.Transport;
import dev.socketbench.experiment.plan.SettingValues;
import dev.socketbench.experiment.trial.Measurement;
import dev.socketbench.experiment.trial.Warning;
import dev.socketbench.experiment.trial.WarningType;
import dev.socketbench.report.Report;
import dev.socketbench.report.fixture.SyntheticRuns;
import java.io.IOException;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class ColdRoundsTest {
  private static Measurement withCompilingWarning(Measurement measurement, String sideMetric) {
    return measurement.withWarnings(
        List.of(Warning.of(WarningType.COMPILING, Map.of(sideMetric, 0.5))));
  }

  @ParameterizedTest
  @CsvSource({
    "serverShare, 100, inconclusive",
    "serverShare, 1, holds",
    "clientShare, 100, holds",
  })
  void speedupStandsOnlyIfWarmRoundsConfirmIt(
      String sideMetric, int lastColdRound, String expectedVerdict) throws IOException {
    Report report =
        SyntheticStudies.createReport(
            "unix",
            new SettingValues(),
            (round, _, cell) -> {
              boolean isTcp = cell.get(TRANSPORT) == Transport.TCP;
              Measurement measurement =
                  SyntheticRuns.createOkResult(cell, (isTcp ? 1e5 : 2e5) + round);
              return isTcp && round <= lastColdRound
                  ? withCompilingWarning(measurement, sideMetric)
                  : measurement;
            });

    assertThat(SyntheticStudies.getVerdicts(report).values()).containsOnly(expectedVerdict);
    assertThat(report.formatAdvice().contains("Try one between processes"))
        .isEqualTo(expectedVerdict.equals("holds"));
  }

  @ParameterizedTest
  @CsvSource({
    "wan, a-small-buffer-sets-the-speed",
    "scale, nio-has-the-shorter-tail",
    "nagle, every-client-stalls",
    "stream, a-full-backlog-stalls",
    "latency, the-line-fits"
  })
  void timingClaimIsInconclusiveWithoutWarmRounds(String studyName, String claimId)
      throws IOException {
    for (String sideMetric : List.of("clientShare", "serverShare")) {
      Report report =
          SyntheticStudies.createReport(
              studyName,
              new SettingValues(),
              (_, _, cell) -> {
                double exchangesPerSecond = 1e9 / (50_000 + cell.getExchangeBytes());
                double latencyNanos = cell.get(BACKLOG) == 5 ? 1e9 : cell.get(NODELAY) ? 1e5 : 4e7;
                return withCompilingWarning(
                    SyntheticRuns.createOkResult(cell, exchangesPerSecond, 1e4, latencyNanos),
                    sideMetric);
              });

      assertThat(SyntheticStudies.getVerdicts(report).get(claimId))
          .matches(sideMetric.equals("serverShare") ? "inconclusive" : "holds|fails");
    }
  }
}
