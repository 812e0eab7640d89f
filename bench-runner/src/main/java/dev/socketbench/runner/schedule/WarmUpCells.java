package dev.socketbench.runner.schedule;

import static dev.socketbench.experiment.plan.Axis.BACKLOG;
import static dev.socketbench.experiment.plan.Axis.BUFFER;
import static dev.socketbench.experiment.plan.Axis.CONNECTIONS;
import static dev.socketbench.experiment.plan.Axis.EXCHANGES;
import static dev.socketbench.experiment.plan.Axis.IDLE;
import static dev.socketbench.experiment.plan.Axis.MIX;
import static dev.socketbench.experiment.plan.Axis.NODELAY;
import static dev.socketbench.experiment.plan.Axis.PIPELINE;
import static dev.socketbench.experiment.plan.Axis.RATE;
import static dev.socketbench.experiment.plan.Axis.REPLY;
import static dev.socketbench.experiment.plan.Axis.SERVER;
import static dev.socketbench.experiment.plan.Axis.SERVER_BUFFER;
import static dev.socketbench.experiment.plan.Axis.SERVICE_CPU;
import static dev.socketbench.experiment.plan.Axis.SERVICE_WAIT;
import static dev.socketbench.experiment.plan.Axis.SOCKET_BUFFER;
import static dev.socketbench.experiment.plan.Axis.TRANSPORT;

import dev.socketbench.core.ReplySizes;
import dev.socketbench.core.ServiceWaits;
import dev.socketbench.core.Transport;
import dev.socketbench.experiment.plan.Case;
import dev.socketbench.experiment.plan.Cell;
import dev.socketbench.experiment.plan.Link;
import dev.socketbench.experiment.plan.Options;
import dev.socketbench.experiment.value.Program;
import java.util.List;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.stream.Stream;

/**
 * Derives warm-up traffic from the cases: reduced-load versions that take the same branches, finish
 * quickly and cannot deadlock. A branch first taken during measurement would cause deoptimization
 * and recompilation.
 */
public final class WarmUpCells {
  private static final long SMALL_MESSAGE_BYTES = 64;

  /**
   * With all their connections, a mix's slow requests can occupy every thread of the server, and
   * leave the fast ones too few calls to be compiled. The sessions in between have the full load.
   */
  private static final int MAX_DEDICATED_CONNECTIONS = 2;

  private WarmUpCells() {}

  /**
   * Returns the warm-up cases for all cases of {@code batch} with the kind of {@code nextCase}.
   * Each has one cell per contender.
   */
  public static List<List<Cell>> listWarmUpCases(Case nextCase, Batch batch) {
    WarmUpKind warmUpKind = WarmUpKind.of(nextCase);
    Stream<List<Cell>> upcomingCases =
        batch.cases().stream()
            .filter(benchmarkCase -> WarmUpKind.of(benchmarkCase).equals(warmUpKind))
            .map(benchmarkCase ->
                benchmarkCase.cells().stream()
                    .map(cell -> reduceLoad(withProbeRate(cell, benchmarkCase)))
                    .toList());
    List<Cell> smallMessageCase =
        nextCase.cells().stream().map(WarmUpCells::toSmallMessageCell).toList();
    List<List<Cell>> warmUpCases =
        Stream.concat(Stream.of(smallMessageCase), upcomingCases).distinct().toList();
    boolean hasProgram =
        nextCase.cells().stream()
            .anyMatch(
                cell -> cell.usesExternalProtocol() || findProgram(nextCase, cell).isPresent());
    if (!hasProgram || warmUpCases.size() == 1) {
      return warmUpCases;
    }
    // A program's progress is measurable only between identical sessions.
    return warmUpCases.stream()
        .skip(1)
        .flatMap(cells -> Stream.of(smallMessageCase, cells))
        .toList();
  }

  /** Returns the server of {@code cell} if it is a {@code --program}. */
  static Optional<Program> findProgram(Case benchmarkCase, Cell cell) {
    return benchmarkCase.sweep().values().listValues(Options.PROGRAM).stream()
        .filter(program -> program.name().equals(cell.get(SERVER)))
        .findFirst();
  }

  /** Returns a warm-up cell whose load does not exceed that of {@code cell}. */
  public static Cell toBoundedWarmUpCell(Case benchmarkCase, Cell cell) {
    Cell reducedCell = reduceLoad(withProbeRate(cell, benchmarkCase));
    return reducedCell
        .with(CONNECTIONS, Math.min(reducedCell.get(CONNECTIONS), cell.get(CONNECTIONS)))
        .with(BUFFER, Math.min(reducedCell.get(BUFFER), cell.get(BUFFER)));
  }

  /**
   * Whether {@code warmUpCell} is a reduced form of {@code cell}, so that its failure applies to
   * both.
   */
  public static boolean isRepresentativeOf(Cell warmUpCell, Case benchmarkCase, Cell cell) {
    return warmUpCell.equals(toBoundedWarmUpCell(benchmarkCase, cell))
        || (warmUpCell.equals(toSmallMessageCell(cell))
            && warmUpCell.getConnectionCount() <= cell.getConnectionCount()
            && warmUpCell.getBufferBytes() <= cell.getBufferBytes());
  }

  /** A capacity search probes at fixed rates, although its cells have no rate. */
  private static Cell withProbeRate(Cell cell, Case benchmarkCase) {
    return benchmarkCase.sweep().findSlo().isPresent()
            && !cell.isServerAddress()
            && !cell.usesExternalProtocol()
        ? cell.with(RATE, OptionalLong.of(1))
        : cell;
  }

  /** Small messages make the most calls, and so get the most code compiled. */
  private static Cell toSmallMessageCell(Cell cell) {
    if (cell.usesExternalProtocol()) {
      Cell unblockedCell =
          cell.with(MIX, cell.get(MIX).limitDedicatedConnections(MAX_DEDICATED_CONNECTIONS));
      return reduceLoad(
          cell.isServerAddress()
              ? unblockedCell
              : unblockedCell
                  .withDefault(RATE)
                  .with(CONNECTIONS, Math.max(8, cell.get(CONNECTIONS))));
    }
    return cell.isServerAddress()
        ? reduceLoad(cell)
        : reduceLoad(
            cell.withDefault(RATE)
                .withDefault(SERVICE_WAIT)
                .withDefault(SERVICE_CPU)
                .withDefault(REPLY)
                .with(CONNECTIONS, cell.hasUserWork() ? cell.get(CONNECTIONS) : 8L)
                .with(BUFFER, SMALL_MESSAGE_BYTES));
  }

  private static Cell reduceLoad(Cell cell) {
    if (cell.usesExternalProtocol()) {
      // An application server sizes its pools and heap to the load, so it warms up at full load.
      return cell.withDefault(IDLE);
    } else if (cell.isServerAddress()) {
      // An external server must not receive more connections or a higher rate than requested.
      return cell.withDefault(IDLE)
          .withDefault(PIPELINE)
          .with(CONNECTIONS, Math.min(cell.get(CONNECTIONS), 8))
          .with(BUFFER, Math.min(cell.get(BUFFER), 1024));
    }
    // Rounding to a few sizes bounds the number of distinct warm-up cases.
    boolean isLoopbackTcp =
        cell.getLink().equals(Link.LOOPBACK) && cell.get(TRANSPORT) == Transport.TCP;
    // In a cold JVM, a TLS handshake takes as long as a hundred exchanges.
    boolean usesFewConnections = cell.getConnectionCount() <= 8 || !isLoopbackTcp || cell.usesTls();
    // The user's code sizes its pools to the load, and takes other branches when they are full.
    long connectionCount =
        cell.hasUserWork()
            ? cell.getConnectionCount()
            : cell.getConnectionCount() == 1 ? 1 : usesFewConnections ? 8 : 64;
    long maxInFlightBytes = isLoopbackTcp ? 65_536 : 16_384;
    long inFlightBytes =
        cell.getBufferBytes() <= 1024
            ? SMALL_MESSAGE_BYTES
            : cell.getBufferBytes() <= 8192 ? 8192 : maxInFlightBytes;
    long pipelineDepth = Math.min(cell.get(PIPELINE), 4);
    long bufferBytes = inFlightBytes / pipelineDepth;
    int maxReplyBytes = (int) (maxInFlightBytes / pipelineDepth);
    Cell reducedCell =
        cell.withDefault(IDLE)
            .withDefault(BACKLOG)
            .withDefault(NODELAY)
            .withDefault(SERVER_BUFFER)
            .withDefault(SOCKET_BUFFER)
            .with(CONNECTIONS, connectionCount)
            .with(BUFFER, bufferBytes)
            .with(PIPELINE, pipelineDepth)
            .with(EXCHANGES, Math.min(cell.get(EXCHANGES), 2))
            .with(RATE, cell.get(RATE).isPresent() ? OptionalLong.of(20_000) : cell.get(RATE))
            .with(SERVICE_WAIT, clampChoices(cell.get(SERVICE_WAIT), 100_000))
            .with(SERVICE_CPU, Math.min(cell.get(SERVICE_CPU), 2000))
            .with(REPLY, clampChoices(cell.get(REPLY), maxReplyBytes));
    // A server that reads less than a message splits its replies, and a full socket its writes.
    if (cell.getServerBufferBytes() < cell.getBufferBytes()) {
      reducedCell = reducedCell.with(SERVER_BUFFER, OptionalLong.of(bufferBytes / 2));
    } else if (cell.getServerBufferBytes() > cell.getBufferBytes()) {
      // Netty's allocator has other code for large buffers, however little is read into them.
      long serverBufferBytes = Math.clamp(cell.getServerBufferBytes(), bufferBytes, 1 << 18);
      reducedCell = reducedCell.with(SERVER_BUFFER, OptionalLong.of(serverBufferBytes));
    }
    return cell.exceedsSocketBuffer(1) && inFlightBytes >= 16_384
        ? reducedCell
            .with(SOCKET_BUFFER, OptionalLong.of(8192))
            .with(BUFFER, 16_384 / pipelineDepth)
        : reducedCell;
  }

  private static ServiceWaits clampChoices(ServiceWaits serviceWaits, long maxNanos) {
    return new ServiceWaits(
        serviceWaits.choices().stream()
            .map(choice ->
                new ServiceWaits.Choice(Math.min(choice.nanos(), maxNanos), choice.weight()))
            .toList());
  }

  private static ReplySizes clampChoices(ReplySizes replySizes, int maxBytes) {
    return new ReplySizes(
        replySizes.choices().stream()
            .map(choice ->
                new ReplySizes.Choice(Math.min(choice.bytes(), maxBytes), choice.weight()))
            .toList());
  }
}
