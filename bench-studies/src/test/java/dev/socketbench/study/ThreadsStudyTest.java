package dev.socketbench.study;

import static dev.socketbench.experiment.plan.Axis.SERVER;
import static org.assertj.core.api.Assertions.assertThat;

import dev.socketbench.experiment.plan.Axis;
import dev.socketbench.experiment.plan.Cell;
import dev.socketbench.experiment.plan.Plan;
import dev.socketbench.experiment.plan.PlanFile;
import dev.socketbench.experiment.plan.SettingValues;
import dev.socketbench.experiment.store.Results;
import dev.socketbench.experiment.store.RunInfo;
import dev.socketbench.experiment.trial.Capacity;
import dev.socketbench.experiment.trial.Environment;
import dev.socketbench.experiment.trial.Measurement;
import dev.socketbench.experiment.trial.QueueStats;
import dev.socketbench.report.Report;
import dev.socketbench.report.fixture.SyntheticRuns;
import java.io.IOException;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class ThreadsStudyTest {
  /**
   * Returns a measurement consistent with every claim if {@code satisfiesClaims}, and otherwise one
   * that depends only on the server type.
   */
  private static Measurement createMeasurement(Cell cell, boolean satisfiesClaims) {
    boolean isVirtual = cell.get(SERVER).endsWith("virtual");
    double exchangesPerSecond = isVirtual ? 30_000 : 10_000;
    if (satisfiesClaims) {
      String workClassName = cell.get(Axis.WORK);
      if (workClassName.endsWith("Sleep")) {
        exchangesPerSecond = isVirtual && cell.getServerJavaHome().equals("25") ? 12_000 : 200;
      } else if (workClassName.endsWith("Buffer")) {
        exchangesPerSecond = isVirtual ? 3000 : 10_000;
      } else if (cell.get(Axis.SERVICE_POOL).isPresent() || !cell.hasServiceWait()) {
        exchangesPerSecond = 10_000;
      } else {
        exchangesPerSecond =
            50 * Math.min(cell.getConnectionCount(), cell.findThreadPoolSize().orElse(1000));
      }
    }
    Measurement baseMeasurement = SyntheticRuns.createOkResult(cell, exchangesPerSecond, 1e4, 1e6);
    Capacity capacity =
        cell.get(Axis.SERVICE_POOL).isPresent()
            ? SyntheticRuns.createCapacityResult(cell, (long) exchangesPerSecond, 0.1).capacity()
            : null;
    return new Measurement(
        baseMeasurement.ending(),
        baseMeasurement.traffic(),
        baseMeasurement.connections(),
        baseMeasurement.server(),
        null,
        baseMeasurement.sessions(),
        List.of(),
        capacity,
        new QueueStats(null, null, 0, 1));
  }

  private static Report createReport(String jdkReleases, boolean satisfiesClaims) {
    Plan plan =
        PlanFile.parse(Study.getByName("threads").readPlanYaml(false), "threads")
            .withOverrides(new SettingValues().parseOption(Axis.SERVER_JAVA, List.of(jdkReleases)));
    Results syntheticResults =
        SyntheticRuns.of(
            plan, "threads", (round, contender, cell) -> createMeasurement(cell, satisfiesClaims));
    List<Environment> environments =
        Stream.of(jdkReleases.split(",", -1))
            .map(release ->
                new Environment(
                    "server",
                    "local",
                    Map.of("java", release + ".0.1 Vendor"),
                    List.of("server nio, server-java " + release)))
            .toList();
    return Study.createReport(
        new Results(
            new RunInfo(
                "1", "now", "threads", "socketbench", 1, plan, List.of(), environments, List.of()),
            syntheticResults.trials(),
            Optional.empty()));
  }

  @Test
  void verdictsMatchMeasurementsAndAdviceOmitsFailedClaims() throws IOException {
    Report passingReport = createReport("21,25", true);
    Report failingReport = createReport("21,25", false);

    assertThat(SyntheticStudies.getVerdicts(passingReport).values())
        .hasSize(6)
        .containsOnly("holds");
    assertThat(passingReport.formatAdvice())
        .contains("use virtual threads", "a pool of 50 threads stops at 2,500", "On JDK 21");
    assertThat(SyntheticStudies.getVerdicts(failingReport).values())
        .hasSize(6)
        .containsOnly("fails");
    assertThat(failingReport.formatAdvice())
        .isEqualTo(
            "This run does not show virtual threads going on where a pool stops. See the"
                + " findings.");
  }

  @Test
  void pinningClaimIsTestedOnCurrentJdkAlone() throws IOException {
    assertThat(SyntheticRuns.renderJson(createReport("25", true)).at("/findings/3").toString())
        .contains("\"holds\"", "does not stop virtual threads", "On JDK 25")
        .doesNotContain("JDK 21", "not tested");
  }

  @Test
  void storedResultWithOnlyJdk21PartiallyEvaluatesPinningClaim() throws IOException {
    assertThat(SyntheticRuns.renderJson(createReport("21", true)).at("/findings/3").toString())
        .contains("\"holds\"", "On JDK 21", "it needs JDK 24 or later.");
  }
}
