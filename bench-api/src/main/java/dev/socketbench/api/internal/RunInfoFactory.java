package dev.socketbench.api.internal;

import static java.util.Objects.requireNonNullElse;

import com.sun.management.OperatingSystemMXBean;
import dev.socketbench.core.IoModel;
import dev.socketbench.experiment.plan.AutoConnections;
import dev.socketbench.experiment.plan.Options;
import dev.socketbench.experiment.plan.Plan;
import dev.socketbench.experiment.plan.PlanValidator;
import dev.socketbench.experiment.plan.Redactor;
import dev.socketbench.experiment.plan.SettingValues;
import dev.socketbench.experiment.store.RunInfo;
import dev.socketbench.experiment.text.BadInputException;
import dev.socketbench.experiment.value.SliceLength;
import dev.socketbench.worker.protocol.UserClassPath;
import dev.socketbench.worker.protocol.WorkClasses;
import java.lang.management.ManagementFactory;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.concurrent.ThreadLocalRandom;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Creates the {@code RunInfo} of a new run from a plan and the options that override it. */
public final class RunInfoFactory {
  private RunInfoFactory() {}

  /**
   * Chooses the seed, adapts a study to this machine, and validates the plan.
   *
   * @param command the arguments that precede the options in the command that repeats the run
   */
  static RunInfo of(
      Plan inputPlan, SettingValues options, @Nullable String studyName, List<String> command) {
    long seed =
        options
            .findValue(Options.SEED)
            .or(() -> inputPlan.getValues().findValue(Options.SEED))
            .orElseGet(() -> ThreadLocalRandom.current().nextLong(1_000_000_000));
    options.set(Options.SEED, List.of(seed));
    List<String> notes = new ArrayList<>();
    // These defaults are stored explicitly, because their absence marks an earlier release.
    Plan requestedPlan =
        inputPlan
            .withOverrides(options)
            .withDefault(Options.SLICE, SliceLength.AUTO)
            .withDefault(Options.ROUNDS, OptionalLong.empty());
    Plan plan;
    try {
      Plan adaptedPlan =
          studyName == null
              ? requestedPlan
              : StudyAdapter.adaptPlan(requestedPlan, options, notes).withoutDuplicateSweeps();
      plan =
          FastestClient.resolveClientModel(
              AutoConnections.applyDefault(validatePlan(adaptedPlan)), notes);
    } catch (BadInputException e) {
      throw Redactor.of(requestedPlan).redactSecrets(e);
    }
    List<String> arguments = Redactor.of(plan).redactSecrets(options).toArguments();
    return new RunInfo(
        getVersion(),
        Instant.now().truncatedTo(ChronoUnit.SECONDS).toString(),
        studyName,
        RepeatCommand.of(plan, Stream.concat(command.stream(), arguments.stream())),
        seed,
        plan,
        notes,
        List.of(),
        List.of());
  }

  /**
   * Validates {@code plan} against the available models and, for a local run, this machine's
   * memory.
   */
  public static Plan validatePlan(Plan plan) {
    long memoryBytes =
        ManagementFactory.getPlatformMXBean(OperatingSystemMXBean.class).getTotalMemorySize();
    Optional<UserClassPath> classPath = UserClassPath.of(plan);
    List<IoModel> models = classPath.map(UserClassPath::loadModels).orElseGet(IoModel::all);
    Plan validatedPlan =
        PlanValidator.validatePlan(plan, models.stream().map(IoModel::id).toList(), memoryBytes);
    classPath.ifPresent(
        userClassPath -> WorkClasses.validateWorkClasses(userClassPath, validatedPlan));
    return validatedPlan;
  }

  /** This release of socketbench. */
  public static String getVersion() {
    return requireNonNullElse(
        RunInfoFactory.class.getPackage().getImplementationVersion(), "development");
  }
}
