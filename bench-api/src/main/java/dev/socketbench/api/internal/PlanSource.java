package dev.socketbench.api.internal;

import dev.socketbench.experiment.plan.Plan;
import dev.socketbench.experiment.plan.PlanFile;
import dev.socketbench.study.Study;
import java.nio.file.Path;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * A plan and its origin.
 *
 * @param command the arguments that precede the plan file and the options in the repeat command
 */
public record PlanSource(
    Plan plan, @Nullable String study, @Nullable Path file, List<String> command) {
  public static PlanSource of(Plan plan, String... command) {
    return new PlanSource(plan, null, null, List.of(command));
  }

  public static PlanSource ofFile(Path file) {
    return new PlanSource(PlanFile.readPlan(file), null, file, List.of("run"));
  }

  public static PlanSource ofStudy(Study study, boolean fullSize) {
    String studyName = study.getName();
    return new PlanSource(
        PlanFile.parse(study.readPlanYaml(fullSize), "study " + studyName),
        studyName,
        null,
        fullSize ? List.of("study", studyName, "--full") : List.of("study", studyName));
  }
}
