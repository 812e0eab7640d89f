package dev.socketbench.report.analysis;

import static java.util.concurrent.TimeUnit.MILLISECONDS;

import dev.socketbench.experiment.trial.Usage;
import org.jspecify.annotations.Nullable;

/** A resource that the server or the client consumes per exchange. */
public enum Cost {
  USER_CPU("userCpuNanos"),
  KERNEL_CPU("kernelCpuNanos"),
  GC_TIME("gcNanos"),
  THROTTLING("throttledNanos"),
  VOLUNTARY_SWITCHES("voluntarySwitches"),
  FORCED_SWITCHES("forcedSwitches"),
  ALLOCATION("allocatedBytes");

  private final String jsonField;

  Cost(String jsonField) {
    this.jsonField = jsonField;
  }

  /** The amount over a whole trial, or null if it was not measured. */
  public @Nullable Long extractAmount(Usage usage) {
    Long gcMillis = usage.jvm().gcMillis();
    return switch (this) {
      case USER_CPU -> subtractNullable(usage.getCpuNanos(), usage.cpu().kernelCpuNanos());
      case KERNEL_CPU -> usage.cpu().kernelCpuNanos();
      case GC_TIME -> gcMillis == null ? null : MILLISECONDS.toNanos(gcMillis);
      case THROTTLING -> usage.cpu().throttledNanos();
      case VOLUNTARY_SWITCHES ->
          subtractNullable(
              usage.switches().contextSwitches(), usage.switches().involuntarySwitches());
      case FORCED_SWITCHES -> usage.switches().involuntarySwitches();
      case ALLOCATION -> usage.jvm().allocatedBytes();
    };
  }

  private static @Nullable Long subtractNullable(@Nullable Long total, @Nullable Long part) {
    return total == null || part == null ? null : total - part;
  }

  public boolean isTime() {
    return jsonField.endsWith("Nanos");
  }

  public String getJsonField() {
    return jsonField;
  }
}
