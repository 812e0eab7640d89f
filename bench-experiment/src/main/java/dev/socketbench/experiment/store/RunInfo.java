package dev.socketbench.experiment.store;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import com.fasterxml.jackson.annotation.JsonInclude;
import dev.socketbench.experiment.plan.AutoConnections;
import dev.socketbench.experiment.plan.Options;
import dev.socketbench.experiment.plan.Plan;
import dev.socketbench.experiment.plan.Redactor;
import dev.socketbench.experiment.trial.Environment;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The contents of {@code run.json}.
 *
 * @param version the socketbench version that started the run
 * @param command the command that repeats the run
 * @param notes how the plan was adapted to the machine, shown at the top of the report
 * @param times null if the run was started by a release that did not record them
 * @param autoConnections how the connections of the plan were chosen, in the sweeps that had auto
 */
public record RunInfo(
    String version,
    String startedAt,
    @Nullable String study,
    String command,
    long seed,
    Plan plan,
    List<String> notes,
    List<Environment> environments,
    List<Profile> profiles,
    @Nullable PhaseTimes times,
    @JsonInclude(JsonInclude.Include.NON_EMPTY) List<ConnectionChoice> autoConnections) {

  public RunInfo {
    requireNonNull(plan, "the plan is missing");
    version = requireNonNullElse(version, "unknown");
    startedAt = requireNonNullElse(startedAt, "unknown");
    command = requireNonNullElse(command, "");
    notes = List.copyOf(requireNonNullElse(notes, List.of()));
    environments = List.copyOf(requireNonNullElse(environments, List.of()));
    profiles = List.copyOf(requireNonNullElse(profiles, List.of()));
    autoConnections = List.copyOf(requireNonNullElse(autoConnections, List.of()));
  }

  /** Describes a run that has not used any time yet. */
  public RunInfo(
      String version,
      String startedAt,
      @Nullable String study,
      String command,
      long seed,
      Plan plan,
      List<String> notes,
      List<Environment> environments,
      List<Profile> profiles) {
    this(
        version,
        startedAt,
        study,
        command,
        seed,
        plan,
        notes,
        environments,
        profiles,
        PhaseTimes.ZERO,
        List.of());
  }

  RunInfo withTimes(PhaseTimes newTimes) {
    return new RunInfo(
        version,
        startedAt,
        study,
        command,
        seed,
        plan,
        notes,
        environments,
        profiles,
        newTimes,
        autoConnections);
  }

  RunInfo withProfiles(List<Profile> newProfiles) {
    return new RunInfo(
        version,
        startedAt,
        study,
        command,
        seed,
        plan,
        notes,
        environments,
        newProfiles,
        times,
        autoConnections);
  }

  RunInfo withNotes(List<String> newNotes) {
    return new RunInfo(
        version,
        startedAt,
        study,
        command,
        seed,
        plan,
        newNotes,
        environments,
        profiles,
        times,
        autoConnections);
  }

  public RunInfo withPlan(Plan newPlan) {
    return new RunInfo(
        version,
        startedAt,
        study,
        command,
        seed,
        newPlan,
        notes,
        environments,
        profiles,
        times,
        autoConnections);
  }

  /** Returns this run with {@code choice} in place of auto, in its plan and in its command. */
  public RunInfo withConnectionChoice(ConnectionChoice choice) {
    Plan newPlan = AutoConnections.resolveSweep(plan, choice.sweep(), choice.connections());
    // Several sweeps come from a plan file, and the command names its stored copy.
    String newCommand =
        command.replace(" --connections auto", "")
            + (plan.listSweeps().size() == 1 ? " --connections " + choice.connections() : "");
    return new RunInfo(
        version,
        startedAt,
        study,
        newCommand,
        seed,
        newPlan,
        notes,
        environments,
        profiles,
        times,
        Stream.concat(autoConnections.stream(), Stream.of(choice)).toList());
  }

  public Optional<ConnectionChoice> findConnectionChoice(String sweepName) {
    return autoConnections.stream().filter(choice -> choice.sweep().equals(sweepName)).findFirst();
  }

  /** Returns this run as it may be stored or printed. */
  public RunInfo redactSecrets(Redactor redactor) {
    return new RunInfo(
        version,
        startedAt,
        study,
        redactor.redactCommand(command),
        seed,
        redactor.redactSecrets(plan),
        notes.stream().map(redactor::redactMessage).toList(),
        environments.stream().map(environment -> environment.redactSecrets(redactor)).toList(),
        profiles.stream()
            .map(profile -> profile.redactSecrets(redactor::redactSecrets, redactor))
            .toList(),
        times,
        autoConnections);
  }

  /** Returns the non-empty value of {@code --label}. */
  public Optional<String> findLabel() {
    return plan.getValues().findValue(Options.LABEL).filter(label -> !label.isEmpty());
  }

  /** Whether any worker ran on another machine. */
  public boolean hasRemoteHost() {
    return environments.stream()
        .anyMatch(environment -> !environment.host().equals(Environment.LOCAL));
  }

  /**
   * Merges {@code reportedEnvironment} into the first compatible environment, or else appends it.
   */
  RunInfo withEnvironment(Environment reportedEnvironment) {
    List<Environment> mergedEnvironments = new ArrayList<>(environments);
    Optional<Environment> existingEnvironment =
        mergedEnvironments.stream()
            .filter(otherEnvironment -> isCompatible(otherEnvironment, reportedEnvironment))
            .findFirst();
    if (existingEnvironment.isPresent()) {
      mergedEnvironments.set(
          mergedEnvironments.indexOf(existingEnvironment.get()),
          mergeEnvironments(existingEnvironment.get(), reportedEnvironment));
    } else {
      mergedEnvironments.add(reportedEnvironment);
    }
    return new RunInfo(
        version,
        startedAt,
        study,
        command,
        seed,
        plan,
        notes,
        mergedEnvironments,
        profiles,
        times,
        autoConnections);
  }

  private static Environment mergeEnvironments(
      Environment existingEnvironment, Environment reportedEnvironment) {
    Map<String, String> mergedFacts = new LinkedHashMap<>(existingEnvironment.facts());
    mergedFacts.putAll(reportedEnvironment.facts());
    var cellLabels =
        Stream.concat(existingEnvironment.cells().stream(), reportedEnvironment.cells().stream())
            .toList();
    return new Environment(
        reportedEnvironment.side(), reportedEnvironment.host(), mergedFacts, cellLabels);
  }

  private static boolean isCompatible(
      Environment existingEnvironment, Environment reportedEnvironment) {
    return existingEnvironment.side().equals(reportedEnvironment.side())
        && existingEnvironment.host().equals(reportedEnvironment.host())
        && reportedEnvironment.facts().entrySet().stream()
            .filter(fact -> !fact.getKey().equals(Environment.IDLE_ROUND_TRIP))
            .allMatch(fact ->
                fact.getValue()
                    .equals(
                        existingEnvironment.facts().getOrDefault(fact.getKey(), fact.getValue())));
  }
}
