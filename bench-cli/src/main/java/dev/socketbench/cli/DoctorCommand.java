package dev.socketbench.cli;

import static dev.socketbench.experiment.plan.Axis.JAVA;

import dev.socketbench.api.internal.RunInfoFactory;
import dev.socketbench.core.IoModel;
import dev.socketbench.experiment.plan.Options;
import dev.socketbench.experiment.plan.Plan;
import dev.socketbench.experiment.plan.Setting;
import dev.socketbench.experiment.plan.SettingValues;
import dev.socketbench.report.document.TextRenderer;
import dev.socketbench.runner.host.TrialFailure;
import dev.socketbench.runner.placement.HostCheck;
import dev.socketbench.runner.placement.Placement;
import java.io.IOException;
import java.util.List;
import java.util.Optional;
import picocli.CommandLine.Command;

@Command(
    name = "doctor",
    description = {
      "Checks what this machine can run, and how noisy it is.",
      "It lists the models, the system's limits, and how to fix what it finds."
    },
    modelTransformer = DoctorCommand.WorkerOptions.class)
final class DoctorCommand extends Subcommand {
  /** The options that decide where and how workers start. */
  static final class WorkerOptions extends SettingOptions {
    @Override
    List<Setting<?>> getSettings() {
      return List.of(
          JAVA,
          Options.JVM_OPTION,
          Options.SERVER_HOST,
          Options.SERVER_ADDRESS,
          Options.CLIENT_HOSTS,
          Options.DATA_PORTS);
    }
  }

  @Override
  public Integer call() throws IOException, TrialFailure, InterruptedException {
    SettingValues optionValues = SettingOptions.readOptionValues(getSpec());
    Plan plan = RunInfoFactory.validatePlan(Plan.of(SettingOptions.readOptionValues(getSpec())));
    List<String> javaHomes = plan.getValues().listValues(JAVA);
    List<String> modelIds = IoModel.all().stream().map(IoModel::id).toList();
    DoctorReport report = new DoctorReport();
    try (Placement placement = new Placement(plan)) {
      boolean isRemote = placement.getHosts().hasRemoteHost();
      for (String javaHome : javaHomes) {
        List<HostCheck.HostReport> hostReports =
            HostCheck.checkHosts(placement, javaHome, modelIds);
        if (isRemote) {
          hostReports.forEach(hostReport ->
              report.addWorkerSection(hostReport.environment().formatWorkerName(), hostReport));
        } else {
          report.addWorkerSection("This machine", hostReports.getFirst());
        }
      }
      Optional<String> noiseDescription =
          isRemote ? Optional.empty() : Optional.of(NoiseCheck.run(optionValues));
      report.addLocalSection(placement.getLocalHost(), javaHomes.getFirst(), noiseDescription);
    }
    getOut().print(TextRenderer.renderDocument(report.toDocument(), getTerminal().getStyle()));
    return 0;
  }
}
