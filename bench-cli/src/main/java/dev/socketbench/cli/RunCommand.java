package dev.socketbench.cli;

import dev.socketbench.api.internal.PlanSource;
import dev.socketbench.experiment.plan.Plan;
import dev.socketbench.experiment.plan.SettingValues;
import dev.socketbench.runner.host.TrialFailure;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import picocli.CommandLine;
import picocli.CommandLine.Command;
import picocli.CommandLine.Parameters;

@Command(
    name = "run",
    description = {
      "Measures the servers and settings that you choose.",
      "",
      "Examples:",
      "  socketbench run --server blocking,nio --connections 8 --buffer 8k",
      "  socketbench run --server nio --versus tls --tls off,jdk",
      "  socketbench run --workload rpc --service-wait 5ms --slo p99=20ms",
      "  socketbench run --server nio,netty --require 10%%",
      "  socketbench run http://localhost:8080/items http://localhost:8081/items",
      "",
      "Options shown with ',...' take a list, and every combination is measured.",
      ""
    },
    modelTransformer = SettingOptions.class)
final class RunCommand extends MeasuringCommand {
  @Parameters(
      paramLabel = "PLAN.yaml|URL",
      description =
          "A file whose keys are the option names, which options override. Or one URL to measure,"
              + " or several to compare.")
  private List<String> arguments = List.of();

  /** Whether {@code argument} denotes a server instead of a file or a command. */
  static boolean isUrl(String argument) {
    return argument.matches("(?is)(https?|tcp)://.*");
  }

  @Override
  List<String> listServerArguments() {
    return arguments.stream().filter(RunCommand::isUrl).toList();
  }

  @Override
  public Integer call() throws IOException, TrialFailure, InterruptedException {
    List<String> planFiles = arguments.stream().filter(argument -> !isUrl(argument)).toList();
    if (planFiles.size() > 1) {
      throw new CommandLine.UnmatchedArgumentException(
          getSpec().commandLine(), planFiles.subList(1, planFiles.size()));
    } else if (isResuming()) {
      return resumeRun(!planFiles.isEmpty(), null);
    }
    return startRun(
        planFiles.isEmpty()
            ? PlanSource.of(Plan.of(new SettingValues()), "run")
            : PlanSource.ofFile(Path.of(planFiles.getFirst())));
  }
}
