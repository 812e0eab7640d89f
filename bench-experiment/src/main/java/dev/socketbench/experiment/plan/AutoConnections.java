package dev.socketbench.experiment.plan;

import static dev.socketbench.experiment.plan.Axis.CONNECTIONS;

import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/**
 * Puts {@code --connections auto} into a plan, and replaces it with the number that a run found.
 */
public final class AutoConnections {
  private AutoConnections() {}

  /**
   * Makes auto the default under http and raw. A stored plan without it keeps the earlier default.
   */
  public static Plan applyDefault(Plan plan) {
    return plan.withDerivedDefaults(values ->
        values.get(Axis.WORKLOAD).usesExternalProtocol()
                && !values.get(Options.VERSUS).equals(CONNECTIONS.getName())
            ? new SettingValues().set(CONNECTIONS, List.of(Axis.AUTO_CONNECTIONS))
            : new SettingValues());
  }

  /**
   * Returns {@code plan} with {@code connectionCount} connections in the sweep {@code sweepName}.
   */
  public static Plan resolveSweep(Plan plan, String sweepName, long connectionCount) {
    Map<String, SettingValues> valuesBySweepName = new LinkedHashMap<>();
    for (Sweep sweep : plan.listSweeps()) {
      SettingValues values =
          (sweep.name().equals(sweepName) ? sweep.withConnections(connectionCount) : sweep)
              .values();
      if (sweep.name().isEmpty() && plan.listSweeps().size() == 1) {
        return Plan.of(values);
      }
      valuesBySweepName.put(sweep.name(), removeInheritedSettings(values, plan.getValues()));
    }
    return new Plan(plan.getValues(), valuesBySweepName);
  }

  private static SettingValues removeInheritedSettings(
      SettingValues sweepValues, SettingValues planValues) {
    SettingValues inheritedValues = new SettingValues();
    for (Setting<?> setting : planValues.listSettings()) {
      if (sweepValues.hasSetting(setting)
          && sweepValues.listValues(setting).equals(planValues.listValues(setting))) {
        inheritedValues.set(setting, List.of());
      }
    }
    return sweepValues.withoutSettings(inheritedValues);
  }
}
