package dev.socketbench.cli.calibrate;

import dev.socketbench.experiment.plan.Axis;
import dev.socketbench.experiment.plan.Case;
import dev.socketbench.experiment.plan.Cell;
import dev.socketbench.experiment.plan.Sweep;
import dev.socketbench.experiment.text.Json;
import dev.socketbench.linux.SystemCommands;
import dev.socketbench.runner.host.WorkerCommand;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.StringJoiner;
import java.util.function.Predicate;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/**
 * Runs external benchmark tools once each for reference values. The result is empty if a tool is
 * not installed.
 */
record ReferenceBenchmarks(Path cechoPath, Path slicerPath) {
  private static final Pattern MEDIAN_PATTERN = Pattern.compile("percentile 50.000 = +([\\d.]+)");
  private static final int DURATION_SECONDS = 3;
  private static final int SLICER_SLICE_COUNT = 80;

  /** On one saturated CPU, JIT compilation of Netty takes about five seconds of traffic. */
  private static final int SLICER_WARM_UP_MILLIS = 2500;

  /**
   * Measures with slicer.c each cell's throughput relative to the first contender of its case in
   * {@code sweep}.
   */
  Map<Cell, Double> measureSlicerRatios(Sweep sweep, Predicate<Cell> cellFilter)
      throws IOException, InterruptedException {
    Map<Cell, Double> ratiosByCell = new HashMap<>();
    try (ToolRunner toolRunner = new ToolRunner()) {
      Map<String, String> targetsByServer = new HashMap<>();
      for (Case benchmarkCase : sweep.listCases()) {
        List<Cell> cells = benchmarkCase.cells().stream().filter(cellFilter).toList();
        StringJoiner targets = new StringJoiner(" ");
        for (Cell cell : cells) {
          String serverName = cell.get(Axis.SERVER);
          if (!targetsByServer.containsKey(serverName)) {
            var listener =
                toolRunner.startServer(buildServerCommand(serverName, sweep.getMaxBufferBytes()));
            targetsByServer.put(serverName, listener.port() + ":" + listener.pid());
          }
          targets.add(targetsByServer.get(serverName));
        }
        String loadArguments =
            cells.getFirst().getConnectionCount() + " " + cells.getFirst().getBufferBytes();
        String arguments =
            "%s 20 %s %s %s"
                .formatted(loadArguments, SLICER_SLICE_COUNT, SLICER_WARM_UP_MILLIS, targets);
        List<String> outputLines =
            toolRunner.runClient(buildCommand(slicerPath, arguments)).lines().toList();
        for (int i = 0; i < cells.size(); i++) {
          ratiosByCell.put(
              cells.get(i), Json.MAPPER.readTree(outputLines.get(i)).path("speed").asDouble());
        }
      }
    }
    return ratiosByCell;
  }

  /**
   * Returns the command line for {@code serverName}: a cecho server, or {@code socketbench serve}
   * with a worker's JVM options.
   */
  private List<String> buildServerCommand(String serverName, long bufferBytes) {
    if (serverName.startsWith(Calibration.CECHO_PREFIX)) {
      String serverKind = serverName.substring(Calibration.CECHO_PREFIX.length());
      return buildCommand(cechoPath, "%s {port} %s 0".formatted(serverKind, bufferBytes));
    }
    List<String> command =
        new ArrayList<>(WorkerCommand.buildLocalCommand(Cell.DEFAULT.get(Axis.JAVA), List.of()));
    command.removeLast(); // The worker's main class.
    String arguments =
        "serve --model %s --port {port} --buffer %s".formatted(serverName, bufferBytes);
    command.addAll(buildCommand("dev.socketbench.cli.Main", arguments));
    return command;
  }

  /**
   * Returns the exchanges per second of cecho's blocking client against the cecho server of {@code
   * cell}.
   */
  double measureCechoThroughput(Cell cell) throws IOException, InterruptedException {
    long bufferBytes = cell.getBufferBytes();
    String arguments =
        "client {port} %s 0 %s %s"
            .formatted(bufferBytes, cell.getConnectionCount(), 3000 * bufferBytes);
    String json =
        ToolRunner.runServerAndClient(
            buildServerCommand(cell.get(Axis.SERVER), bufferBytes),
            buildCommand(cechoPath, arguments));
    return Json.MAPPER.readTree(json).path("roundTripsPerSecond").asDouble();
  }

  /** Returns the throughput of one stream in bytes per second. */
  Optional<Double> measureIperf3Throughput(Cell cell) throws IOException, InterruptedException {
    String clientArguments =
        "--client 127.0.0.1 --port {port} --json --time %s --length %s"
            .formatted(DURATION_SECONDS, cell.getBufferBytes());
    return runTool("iperf3", "--server --bind 127.0.0.1 --port {port}", clientArguments)
        .map(Json.MAPPER::readTree)
        .map(json -> json.at("/end/sum_received/bits_per_second").asDouble() / Byte.SIZE);
  }

  /** Returns the median round-trip time in nanoseconds. */
  Optional<Double> measureSockperfLatency(Cell cell) throws IOException, InterruptedException {
    String clientArguments =
        "ping-pong --tcp --ip 127.0.0.1 --port {port} --full-rtt --time %s --msg-size %s"
            .formatted(DURATION_SECONDS, cell.getBufferBytes());
    return runTool("sockperf", "server --tcp --ip 127.0.0.1 --port {port}", clientArguments)
        .flatMap(output -> MEDIAN_PATTERN.matcher(output).results().findFirst())
        .map(match -> 1e3 * Double.parseDouble(match.group(1)));
  }

  private static Optional<String> runTool(
      String toolName, String serverArguments, String clientArguments)
      throws IOException, InterruptedException {
    if (SystemCommands.findExecutable(toolName).isEmpty()) {
      return Optional.empty();
    }
    return Optional.of(
        ToolRunner.runServerAndClient(
            buildCommand(toolName, serverArguments), buildCommand(toolName, clientArguments)));
  }

  /** Returns {@code program} followed by {@code arguments}, split at spaces. */
  private static List<String> buildCommand(Object program, String arguments) {
    return Stream.concat(Stream.of(program.toString()), Stream.of(arguments.split(" ", -1)))
        .toList();
  }
}
