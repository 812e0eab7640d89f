package dev.socketbench.study;

import static org.assertj.core.api.Assertions.assertThat;

import dev.socketbench.experiment.store.Results;
import dev.socketbench.experiment.trial.Measurement;
import dev.socketbench.report.analysis.Analysis;
import dev.socketbench.report.fixture.SyntheticRuns;
import dev.socketbench.study.evidence.TrialSelection;
import java.util.List;
import org.jspecify.annotations.Nullable;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class WriteSizeSearchTest {
  @ParameterizedTest
  @CsvSource({
    "plain, true, true, false",
    "blocking-free, false, false, true",
    "plain, , false, false",
    "blocking-free, , false, false",
    "virtual, true, true, false",
    "netty, false, false, true"
  })
  void declaredBlockingFlagOverridesClientName(
      String client,
      @Nullable Boolean declaredBlocking,
      boolean expectedBlocking,
      boolean expectedEventDriven) {
    Results results =
        SyntheticRuns.of(
            "{server: nio, client: " + client + ", connections: 1, buffer: 8k, rounds: 1}",
            (round, contender, cell) -> {
              Measurement baseMeasurement = SyntheticRuns.createOkResult(cell, 1e4);
              return new Measurement(
                  baseMeasurement.ending(),
                  baseMeasurement.traffic(),
                  new Measurement.Connections(new long[0], null, null, declaredBlocking, null),
                  null,
                  null,
                  baseMeasurement.sessions(),
                  List.of(),
                  null);
            });
    WriteSizeSearch search =
        WriteSizeSearch.groupTrials(TrialSelection.of(Analysis.of(results))).get(0);
    assertThat(search.isBlocking()).isEqualTo(expectedBlocking);
    assertThat(search.isEventDriven()).isEqualTo(expectedEventDriven);
  }
}
