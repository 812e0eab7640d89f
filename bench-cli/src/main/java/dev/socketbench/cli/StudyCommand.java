package dev.socketbench.cli;

import dev.socketbench.api.internal.PlanSource;
import dev.socketbench.experiment.plan.PlanFile;
import dev.socketbench.experiment.plan.SettingValues;
import dev.socketbench.experiment.text.BadInputException;
import dev.socketbench.runner.host.TrialFailure;
import dev.socketbench.study.Study;
import java.io.IOException;
import java.util.Iterator;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(
    name = "study",
    description = {
      "Runs a built-in experiment. With no name, lists them.",
      "",
      "Examples:",
      "  socketbench study quick",
      "  socketbench study quick --connections 100 --rounds 10",
      "  socketbench study paper --print-plan > plan.yaml",
      "",
      "A study has its own defaults, in place of those below. Options override them.",
      ""
    },
    modelTransformer = SettingOptions.class)
final class StudyCommand extends MeasuringCommand {
  static final class StudyNames implements Iterable<String> {
    @Override
    public Iterator<String> iterator() {
      return Study.ALL_STUDIES.stream().map(Study::getName).iterator();
    }
  }

  @Parameters(
      arity = "0..1",
      paramLabel = "NAME",
      completionCandidates = StudyNames.class,
      description = "One of ${COMPLETION-CANDIDATES}.")
  private @Nullable String studyName;

  @Option(
      names = "--full",
      description = "For study paper: send the paper's full 100 MiB per connection.")
  private boolean fullSize;

  @Option(
      names = "--print-plan",
      description = "Print the study's plan, which you can edit and pass to run.")
  private boolean printPlan;

  @Override
  public Integer call() throws IOException, TrialFailure, InterruptedException {
    if (isResuming()) {
      return resumeRun(fullSize || printPlan, studyName);
    }

    if (studyName == null) {
      if (!getSpec().commandLine().getParseResult().matchedOptions().isEmpty()) {
        throw new BadInputException(
            "name the study; use one of " + String.join(", ", new StudyNames()));
      }
      Study.ALL_STUDIES.forEach(
          study -> getOut().printf("%-10s%s%n", study.getName(), study.getDescription()));
      return 0;
    }
    Study study = Study.getByName(studyName);
    PlanSource planSource = PlanSource.ofStudy(study, fullSize);
    if (!printPlan) {
      return startRun(planSource);
    }
    SettingValues optionValues = SettingOptions.readOptionValues(getSpec());
    getOut()
        .print(
            optionValues.listSettings().isEmpty()
                ? study.readPlanYaml(fullSize)
                : PlanFile.toYaml(planSource.plan().withOverrides(optionValues)));
    return 0;
  }
}
