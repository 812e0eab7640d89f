package dev.socketbench.runner.diagnose;

import dev.socketbench.core.Load;
import dev.socketbench.experiment.trial.Usage;
import dev.socketbench.experiment.trial.WireUsage;
import dev.socketbench.worker.protocol.Message;
import dev.socketbench.worker.protocol.TcpEvents;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Optional;
import java.util.function.Function;
import java.util.stream.LongStream;
import java.util.stream.Stream;

/**
 * The workers' reports for one cell in one session.
 *
 * @param clientReports a report from each client host
 * @param startNanos the scheduled start of the first window, relative to the start of the run
 */
public record SessionResult(
    List<Message.ClientMeasurement> clientReports,
    Optional<Message.ServerMeasurement> serverReport,
    Optional<WireUsage> emulatorUsage,
    SessionDiagnosis diagnosis,
    long startNanos,
    long leadInNanos) {

  long countExchanges() {
    return Arrays.stream(getExchangeCounts()).sum();
  }

  /** Returns the exchange count of each connection. */
  long[] getExchangeCounts() {
    return streamPerConnection(Message.ClientMeasurement::exchanges).toArray();
  }

  boolean hasFailed() {
    return diagnosis.getFailure().isPresent();
  }

  int countStarvedConnections() {
    return clientReports.stream().mapToInt(Message.ClientMeasurement::starvedCount).sum();
  }

  Optional<Usage> getServerUsage() {
    return serverReport.map(Message.ServerMeasurement::usage);
  }

  Optional<Usage> getClientUsage() {
    return clientReports.stream().map(Message.ClientMeasurement::usage).reduce(Usage::plus);
  }

  /** Merges the windows of all client hosts. Only durations are compared, never their clocks. */
  List<Load.Window> mergeWindows() {
    List<Load.Window> mergedWindows = new ArrayList<>();
    for (int i = 0;
        !clientReports.isEmpty() && i < clientReports.getFirst().windows().size();
        i++) {
      long elapsedNanos = 0;
      long exchangeCount = 0;
      for (Message.ClientMeasurement clientReport : clientReports) {
        elapsedNanos = Math.max(elapsedNanos, clientReport.windows().get(i).elapsedNanos());
        exchangeCount += clientReport.windows().get(i).exchanges();
      }
      mergedWindows.add(
          new Load.Window(
              startNanos + clientReports.getFirst().windows().get(i).beganNanos(),
              elapsedNanos,
              exchangeCount));
    }
    return mergedWindows;
  }

  /**
   * Returns the traffic duration. A failed window has no end, so the time until the failure is
   * used.
   */
  long computeElapsedNanos() {
    return hasFailed()
        ? getLastFinishNanos()
        : mergeWindows().stream().mapToLong(Load.Window::elapsedNanos).sum();
  }

  /** Returns each connection's completion time, excluding the pauses between slices. */
  long[] computeCompletionNanos() {
    long pauseNanos = getLastFinishNanos() - computeElapsedNanos();
    return streamPerConnection(Message.ClientMeasurement::finishedNanos)
        .map(finishNanos -> Math.max(1, finishNanos - pauseNanos))
        .toArray();
  }

  Optional<TcpEvents> mergeTcpEvents() {
    return Stream.concat(
            clientReports.stream().map(Message.ClientMeasurement::tcpEvents),
            serverReport.stream().map(Message.ServerMeasurement::tcpEvents))
        .flatMap(Stream::ofNullable)
        .reduce(TcpEvents::max);
  }

  /**
   * Returns Jain's index of the connections' rates. If {@code isOpenLoop}, it uses exchange counts,
   * because the schedule determines the completion times.
   */
  double computeFairness(boolean isOpenLoop) {
    long[] exchangeCounts = getExchangeCounts();
    long[] completionNanos = computeCompletionNanos();
    double rateSum = 0;
    double sumOfSquares = 0;
    for (int i = 0; i < exchangeCounts.length; i++) {
      double rate = (double) exchangeCounts[i] / (isOpenLoop ? 1 : completionNanos[i]);
      rateSum += rate;
      sumOfSquares += rate * rate;
    }
    return rateSum * rateSum / (exchangeCounts.length * sumOfSquares);
  }

  private long getLastFinishNanos() {
    return streamPerConnection(Message.ClientMeasurement::finishedNanos).max().orElse(0);
  }

  private LongStream streamPerConnection(Function<Message.ClientMeasurement, long[]> valueGetter) {
    return clientReports.stream().map(valueGetter).flatMapToLong(Arrays::stream);
  }
}
