package dev.socketbench.study;

import static java.util.stream.Collectors.toMap;

import dev.socketbench.experiment.plan.Plan;
import dev.socketbench.experiment.plan.PlanFile;
import dev.socketbench.experiment.plan.PlanValidator;
import dev.socketbench.experiment.plan.SettingValues;
import dev.socketbench.report.Report;
import dev.socketbench.report.fixture.SyntheticRuns;
import java.io.IOException;
import java.util.List;
import java.util.Map;

/** Creates study reports from synthetic measurements. */
final class SyntheticStudies {
  private SyntheticStudies() {}

  static Report createReport(
      String studyName, SettingValues options, SyntheticRuns.MeasurementGenerator generator) {
    Plan plan =
        PlanFile.parse(Study.findByName(studyName).orElseThrow().readPlanYaml(false), studyName)
            .withOverrides(options);
    return Study.createReport(
        SyntheticRuns.of(
            PlanValidator.validatePlan(
                plan,
                List.of(
                    "blocking", "nio", "netty", "virtual", "netty-epoll", "netty-uring", "uring"),
                1L << 40),
            studyName,
            generator));
  }

  static Map<String, String> getVerdicts(Report report) throws IOException {
    return SyntheticRuns.renderJson(report)
        .path("findings")
        .valueStream()
        .collect(
            toMap(
                finding -> finding.path("id").asString(),
                finding -> finding.path("verdict").asString()));
  }
}
