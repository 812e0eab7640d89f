package dev.socketbench.runner.host;

import dev.socketbench.experiment.plan.Axis;
import dev.socketbench.experiment.plan.Cell;
import dev.socketbench.experiment.trial.Environment;
import java.util.List;
import java.util.stream.Stream;

/** The JDK and the options that a worker is started with. */
public record WorkerJvm(String javaHome, List<String> options) {
  /**
   * Whether both sides of {@code cell} run on the coordinator's JDK, with no options of their own.
   */
  public static boolean isDefault(Cell cell) {
    return Stream.of(Axis.JAVA, Axis.SERVER_JAVA, Axis.SERVER_JVM).allMatch(cell::isDefault);
  }

  /** The JVM of one side of a cell, given the options that all workers have. */
  public static WorkerJvm of(String side, Cell cell, List<String> commonOptions) {
    return side.equals(Environment.SERVER_SIDE)
        ? new WorkerJvm(
            cell.getServerJavaHome(),
            Stream.concat(
                    commonOptions.stream(), cell.get(Axis.SERVER_JVM).splitArguments().stream())
                .toList())
        : new WorkerJvm(cell.get(Axis.JAVA), commonOptions);
  }
}
