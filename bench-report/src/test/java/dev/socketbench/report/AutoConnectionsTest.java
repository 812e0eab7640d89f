package dev.socketbench.report;

import static org.assertj.core.api.Assertions.assertThat;

import dev.socketbench.experiment.plan.AutoConnections;
import dev.socketbench.experiment.plan.Axis;
import dev.socketbench.experiment.plan.Plan;
import dev.socketbench.experiment.plan.PlanFile;
import dev.socketbench.experiment.store.ConnectionChoice;
import dev.socketbench.experiment.store.ConnectionChoice.Reason;
import dev.socketbench.experiment.store.Results;
import dev.socketbench.report.analysis.Analysis;
import dev.socketbench.report.compare.GateStatus;
import dev.socketbench.report.compare.Requirement;
import dev.socketbench.report.compare.RunDifference;
import dev.socketbench.report.document.TextStyle;
import dev.socketbench.report.fixture.SyntheticRuns;
import java.io.IOException;
import java.util.List;
import java.util.Optional;
import java.util.OptionalDouble;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class AutoConnectionsTest {
  private static Results createRun(
      long connections, Reason reason, double throughput, double cpuNanos) {
    Results results =
        SyntheticRuns.of(
            "{server: ['http://a', 'http://b'], workload: http, request: /, buffer: 64k, connections: %s}"
                .formatted(connections),
            (round, contender, cell) ->
                SyntheticRuns.createOkResult(
                    cell,
                    throughput * (1 + 0.001 * ((round + contender) % 3)),
                    cpuNanos,
                    1e9 * connections / throughput));
    return new Results(
        results.run().withConnectionChoice(new ConnectionChoice("", connections, reason)),
        results.trials(),
        Optional.empty());
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          LIMIT     | 1e4 | false | throughput was still growing
          SATURATED | 1e4 | false | the requests' own waiting
          SATURATED | 1e6 | true  | The choice makes no difference
          """)
  void equalThroughputIsTieOnlyAtCapacity(
      Reason reason, double cpuNanos, boolean isTie, String expectedText) throws IOException {
    Report report = new Report(createRun(256, reason, 1000, cpuNanos));
    String text = report.renderText(TextStyle.PLAIN).replaceAll("\\s+", " ");

    assertThat(text).containsIgnoringCase(expectedText).contains("Measured with 256 connections");
    assertThat(text.contains("a tie")).isEqualTo(isTie);
    assertThat(text.contains("The load was too light")).isEqualTo(!isTie);
    assertThat(SyntheticRuns.renderJson(report).findValue("tie").asBoolean()).isEqualTo(isTie);
  }

  @ParameterizedTest
  @CsvSource({"16, 1000, MET", "32, 1000, UNPROVEN", "32, 500, FAILED"})
  void runsWithDifferentChoicesAreComparedWithoutLatency(
      long connections, double throughput, GateStatus expectedStatus) {
    RunDifference difference =
        new RunDifference(
            createRun(16, Reason.SATURATED, 1000, 1e6),
            createRun(connections, Reason.SATURATED, throughput, 1e6),
            0.95,
            OptionalDouble.of(0.05),
            false);

    assertThat(difference.getStatus()).isEqualTo(expectedStatus);
    assertThat(difference.toDocument().toString().contains("Run B with --connections 16"))
        .isEqualTo(connections != 16);
  }

  @Test
  void eachSweepIsResolvedSeparately() {
    Plan plan =
        AutoConnections.applyDefault(
            PlanFile.parse(
                "{label: x, workload: http, sweeps: [{name: a}, {name: b}, {name: c, workload:"
                    + " echo}]}",
                "plan"));
    Plan storedPlan =
        PlanFile.parse(PlanFile.toYaml(AutoConnections.resolveSweep(plan, "b", 32)), "plan");

    assertThat(storedPlan.listSweeps())
        .extracting(sweep -> sweep.values().listValues(Axis.CONNECTIONS))
        .containsExactly(List.of(Axis.AUTO_CONNECTIONS), List.of(32L), List.of(1L, 8L, 64L));
  }

  @ParameterizedTest
  @CsvSource({"16, 1000, MET", "32, 1000, UNPROVEN", "32, 500, FAILED"})
  void requirementNeedsEqualConnections(
      long connections, double throughput, GateStatus expectedStatus) {
    Requirement requirement =
        Requirement.ofTwoRuns(
            createRun(16, Reason.SATURATED, 1000, 1e6),
            createRun(connections, Reason.SATURATED, throughput, 1e6),
            0.05,
            0.95,
            false);

    assertThat(requirement.getStatus()).isEqualTo(expectedStatus);
    assertThat(requirement.toDocument().toString().contains("run B with --connections 16"))
        .isEqualTo(connections != 16);
  }

  @ParameterizedTest
  @CsvSource({"SATURATED, MET", "ERRORS, UNPROVEN"})
  void noGatePassesAfterFailedProbe(Reason reason, GateStatus expectedStatus) {
    Results baselineRun = createRun(16, Reason.SATURATED, 1000, 1e6);
    Results candidateRun = createRun(16, reason, 1000, 1e6);

    assertThat(
            List.of(
                Requirement.ofSingleRun(Analysis.of(candidateRun), 0.05, 0.95),
                Requirement.ofTwoRuns(baselineRun, candidateRun, 0.05, 0.95, false),
                new RunDifference(baselineRun, candidateRun, 0.95, OptionalDouble.of(0.05), false)))
        .allSatisfy(gate -> {
          assertThat(gate.getStatus()).isEqualTo(expectedStatus);
          assertThat(gate.toDocument().toString().contains("ended at 16 because a server failed"))
              .isEqualTo(reason == Reason.ERRORS);
        });
  }
}
