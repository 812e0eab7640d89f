package dev.socketbench.report.analysis;

import static dev.socketbench.experiment.plan.Axis.BUFFER;
import static dev.socketbench.experiment.plan.Axis.WORKLOAD;

import com.fasterxml.jackson.annotation.JsonValue;
import dev.socketbench.core.ServiceWaits;
import dev.socketbench.experiment.plan.Axis;
import dev.socketbench.experiment.plan.Cell;
import dev.socketbench.experiment.plan.SettingValues;
import dev.socketbench.experiment.plan.Sweep;
import dev.socketbench.experiment.value.WorkloadKind;
import java.util.Set;
import java.util.stream.Stream;

/** The unit of a metric. Only values with the same unit are compared. */
public enum Unit {
  MIB_PER_SECOND("MiB/s"),
  REQUESTS_PER_SECOND("requests/s"),
  CONNECTIONS_PER_SECOND("connections/s"),
  CPUS("CPUs"),
  NANOSECONDS("ns");

  private final String symbol;

  Unit(String symbol) {
    this.symbol = symbol;
  }

  /**
   * Returns the throughput unit of {@code cell}. RPC workloads and sweeps of request handling count
   * requests instead of bytes, unless the contenders differ in message size or workload.
   */
  static Unit ofThroughput(Sweep sweep, Cell cell) {
    if (cell.getWorkload().reconnects()) {
      return CONNECTIONS_PER_SECOND;
    }
    boolean isRpc =
        (cell.get(WORKLOAD) == WorkloadKind.RPC || variesRequestHandling(sweep.values()))
            && !Set.of(BUFFER, WORKLOAD).contains(sweep.getComparedAxis());
    return isRpc || cell.usesExternalProtocol() || sweep.findSlo().isPresent()
        ? REQUESTS_PER_SECOND
        : MIB_PER_SECOND;
  }

  private static boolean variesRequestHandling(SettingValues settingValues) {
    return Stream.of(Axis.WORK, Axis.SERVICE_POOL, Axis.ARRIVALS)
            .anyMatch(axis -> !settingValues.listValues(axis).equals(axis.getDefaults()))
        || settingValues.listValues(Axis.SERVICE_WAIT).stream().anyMatch(ServiceWaits::isMixed)
        || settingValues.listValues(Axis.SERVER).stream()
            .anyMatch(name -> Cell.DEFAULT.with(Axis.SERVER, name).findHandOff().isPresent());
  }

  @JsonValue
  @Override
  public String toString() {
    return symbol;
  }
}
