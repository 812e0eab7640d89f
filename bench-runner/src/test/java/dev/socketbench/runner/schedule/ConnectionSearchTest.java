package dev.socketbench.runner.schedule;

import static org.assertj.core.api.Assertions.assertThat;

import dev.socketbench.core.Replies;
import dev.socketbench.experiment.plan.Axis;
import dev.socketbench.experiment.plan.Cell;
import dev.socketbench.experiment.plan.PlanFile;
import dev.socketbench.experiment.plan.Sweep;
import dev.socketbench.experiment.store.ConnectionChoice;
import dev.socketbench.experiment.store.ConnectionChoice.Reason;
import dev.socketbench.experiment.trial.Measurement;
import dev.socketbench.experiment.trial.Outcome;
import dev.socketbench.experiment.trial.RequestTraffic;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Simulates two servers, each with a number of threads that serve a request in a fixed time. */
class ConnectionSearchTest {
  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          server: [a, b]                 | 1   | 1    | 1    | 16   | SATURATED
          server: [a, b]                 | 10  | 4    | 50   | 128  | SATURATED
          server: [a, b]                 | 100 | 200  | 9999 | 1024 | LIMIT
          server: [a, 'http://b']        | 100 | 200  | 9999 | 256  | LIMIT
          server: [a, b]                 | 100 | 2    | 9999 | 16   | LATENCY
          server: [a, b], rate: 100      | 1   | 9999 | 9999 | 64   | RATE
          server: [a, b], rate: 500      | 100 | 9999 | 9999 | 256  | RATE
          server: [a, b], rate: 5000     | 10  | 1    | 1    | 128  | SATURATED
          server: [a, b], slo: p99=10ms  | 1   | 1    | 1    | 64   | SATURATED
          """)
  void searchEndsWhenNoServerBenefits(
      String settings,
      double serviceMillis,
      int firstThreadCount,
      int secondThreadCount,
      long expectedConnections,
      Reason expectedReason) {
    Sweep sweep =
        PlanFile.parse("{connections: auto, " + settings + "}", "plan").listSweeps().getFirst();
    List<Cell> cells = sweep.listCases().getFirst().cells();
    ConnectionSearch search = new ConnectionSearch(sweep);
    Optional<ConnectionChoice> choice = Optional.empty();
    while (choice.isEmpty()) {
      Map<Cell, ConnectionSearch.Probe> probes = new HashMap<>();
      for (Cell cell : cells) {
        int threadCount = cell.equals(cells.getFirst()) ? firstThreadCount : secondThreadCount;
        double capacity = Math.min(threadCount, search.getConnectionCount()) * 1e3 / serviceMillis;
        long rate = cell.get(Axis.RATE).orElse(Long.MAX_VALUE);
        double latencyNanos =
            rate < capacity ? 1e6 * serviceMillis : 1e9 * search.getConnectionCount() / capacity;
        probes.put(
            cell,
            new ConnectionSearch.Probe(Math.min((double) rate, capacity), (long) latencyNanos));
      }
      choice = search.addStep(probes);
    }

    assertThat(choice).contains(new ConnectionChoice("", expectedConnections, expectedReason));
  }

  @Test
  void probeExcludesDedicatedConnections() {
    Cell cell =
        PlanFile.parse(
                "mix: [{name: item, request: /a}, {name: poll, request: /b, connections: 400}]",
                "plan")
            .streamCells()
            .findFirst()
            .orElseThrow();
    Map<String, RequestTraffic> requests =
        Map.of(
            "item", new RequestTraffic(150, 1000, null, 0, 0, Replies.NONE),
            "poll", new RequestTraffic(15_000, 100_000, null, 0, 0, Replies.NONE));
    Measurement measurement =
        Measurement.ofOutcome(Outcome.OK, "")
            .withTraffic(
                new Measurement.Traffic(
                    0, 15_150, ConnectionSearch.PROBE_NANOS, null, null, Replies.NONE, requests));

    assertThat(ConnectionSearch.Probe.of(measurement, cell).exchangesPerSecond()).isEqualTo(1000);
  }
}
