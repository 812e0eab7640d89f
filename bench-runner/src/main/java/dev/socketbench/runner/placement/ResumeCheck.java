package dev.socketbench.runner.placement;

import static dev.socketbench.experiment.plan.Axis.CLIENT;
import static dev.socketbench.experiment.plan.Axis.SERVER;
import static java.util.Comparator.comparingInt;

import dev.socketbench.experiment.plan.Axis;
import dev.socketbench.experiment.plan.Cell;
import dev.socketbench.experiment.plan.Redactor;
import dev.socketbench.experiment.store.Results;
import dev.socketbench.experiment.text.BadInputException;
import dev.socketbench.experiment.trial.Environment;
import dev.socketbench.runner.host.TrialFailure;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.function.Predicate;

/** Prevents pooling rounds from different machines or JVMs. */
public final class ResumeCheck {
  private static final List<String> COMPARED_PROPERTIES =
      List.of("java", "collector", "jvmArguments", "cpu", "usableCpus", "cpuQuota", "memory", "os");

  private ResumeCheck() {}

  /**
   * Starts each kind of worker that has a stored trial, and throws if its environment has changed.
   */
  public static void checkEnvironments(Results storedResults, Placement placement)
      throws TrialFailure, InterruptedException {
    Redactor redactor = Redactor.of(storedResults.run().plan());
    Predicate<Axis<?>> selectsJvm =
        axis ->
            axis.hasTrait(Axis.Trait.REQUIRES_SEPARATE_JVMS)
                && !axis.equals(SERVER)
                && !axis.equals(CLIENT);
    List<Cell> cells =
        storedResults.trials().stream()
            .filter(trial -> trial.result().isOk())
            .map(trial -> trial.cell().retainAxes(selectsJvm))
            .distinct()
            .filter(cell -> placement.findSkipReason(cell).isEmpty())
            .toList();
    for (Cell cell : cells) {
      for (HostCheck.HostReport hostReport : HostCheck.queryHosts(placement, cell, List.of())) {
        Environment currentEnvironment = hostReport.environment().redactSecrets(redactor);
        List<String> differences =
            storedResults.run().environments().stream()
                .map(environment -> environment.redactSecrets(redactor))
                .filter(previousEnvironment ->
                    previousEnvironment
                        .formatWorkerName()
                        .equals(currentEnvironment.formatWorkerName()))
                .map(previousEnvironment ->
                    listDifferences(previousEnvironment.facts(), currentEnvironment.facts()))
                .min(comparingInt(List::size))
                .orElse(List.of());
        if (!differences.isEmpty()) {
          throw new BadInputException(
                  "for the %s, %s; the new rounds would not be comparable, so restore the old setup or start a new run"
                      .formatted(
                          currentEnvironment.formatWorkerName(), String.join("; ", differences)))
              .withLocation("--resume");
        }
      }
    }
  }

  /**
   * Ignores properties that are absent from {@code previousProperties}, because older releases
   * stored fewer.
   */
  private static List<String> listDifferences(
      Map<String, String> previousProperties, Map<String, String> currentProperties) {
    List<String> differences = new ArrayList<>();
    for (String propertyName : COMPARED_PROPERTIES) {
      String oldValue = previousProperties.get(propertyName);
      if (oldValue != null && !oldValue.equals(currentProperties.get(propertyName))) {
        boolean isList = propertyName.equals("jvmArguments");
        String newValue = currentProperties.getOrDefault(propertyName, isList ? "" : "none");
        differences.add(
            "%s was %s and is now %s"
                .formatted(
                    propertyName,
                    isList ? subtractArguments(oldValue, newValue) : oldValue,
                    isList ? subtractArguments(newValue, oldValue) : newValue));
      }
    }
    return differences;
  }

  /** Returns the words of {@code arguments} that are absent from {@code otherArguments}. */
  private static String subtractArguments(String arguments, String otherArguments) {
    List<String> remainingArguments = new ArrayList<>(List.of(arguments.split(" ", -1)));
    remainingArguments.removeAll(List.of(otherArguments.split(" ", -1)));
    return remainingArguments.isEmpty() ? "the default" : String.join(" ", remainingArguments);
  }
}
