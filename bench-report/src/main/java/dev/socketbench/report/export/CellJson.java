package dev.socketbench.report.export;

import dev.socketbench.core.Replies;
import dev.socketbench.experiment.trial.Measurement;
import dev.socketbench.experiment.trial.Outcome;
import dev.socketbench.experiment.trial.Trial;
import dev.socketbench.experiment.trial.Warning;
import dev.socketbench.report.analysis.CellSummary;
import dev.socketbench.report.analysis.Cost;
import dev.socketbench.report.analysis.Grid;
import dev.socketbench.report.analysis.Groups;
import dev.socketbench.report.analysis.Latency;
import dev.socketbench.report.analysis.QueueSummary;
import dev.socketbench.report.analysis.UsageSummary;
import dev.socketbench.report.sections.MetricFormatter;
import dev.socketbench.report.stats.Interval;
import java.math.BigDecimal;
import java.math.MathContext;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The exported metrics of a cell. */
final class CellJson {
  private CellJson() {}

  /** Returns the fields of {@code cell}, which must belong to {@code grid}, in export order. */
  static Map<String, @Nullable Object> collectFields(Grid grid, CellSummary cell) {
    Map<String, Long> countsByOutcomeName = new LinkedHashMap<>();
    Map<Outcome, Long> countsByOutcome =
        Groups.countByKey(cell.getTrials(), trial -> trial.result().getOutcome());
    for (Outcome outcome : Outcome.values()) {
      countsByOutcomeName.put(outcome.toString(), countsByOutcome.getOrDefault(outcome, 0L));
    }
    List<Measurement> results = cell.getTrials().stream().map(Trial::result).toList();
    Stream<Warning> warnings = results.stream().flatMap(result -> result.warnings().stream());
    Stream<String> messages =
        results.stream().flatMap(result -> Stream.ofNullable(result.getMessage()));
    QueueSummary queueSummary = cell.getQueueSummary();

    Map<String, @Nullable Object> fields = new LinkedHashMap<>();
    fields.put("sweep", cell.getSweep().name());
    fields.put("contender", cell.getContenderIndex());
    fields.put("cell", cell.getCell());
    fields.put("status", cell.getStatus());
    fields.put("outcomes", countsByOutcomeName);
    putInterval(fields, "mibPerSecond", cell.getMibPerSecond());
    fields.put("exchangesPerSecond", roundValue(cell.getExchangesPerSecond().map(Interval::value)));
    putInterval(fields, "capacityPerSecond", cell.findCapacity());
    fields.put("latencyMicros", collectPercentiles(cell.getLatency()));
    fields.put("latencyIsLowerBound", cell.isLatencyLowerBound());
    fields.put("loop", cell.isOpenLoop() ? "open" : "closed");
    fields.put("fairness", roundValue(cell.getFairness()));
    fields.put(
        "limitedBy", grid.findBottleneck(cell).map(MetricFormatter::formatBottleneck).orElse(null));
    fields.put("servicePoolWaitMicros", toMicros(queueSummary.getServicePoolWaitNanos()));
    fields.put("threadWaitMicros", toMicros(queueSummary.getThreadWaitNanos()));
    fields.put("workMicros", toMicros(queueSummary.getWorkNanos()));
    fields.put("serverCost", collectCosts(cell.getServerUsage()));
    fields.put("clientCost", collectCosts(cell.getClientUsage()));
    fields.put("reconnects", cell.sumReplies().map(Replies::reconnects).orElse(null));
    fields.put("meanReplyBytes", roundValue(cell.getMeanReplyBytes()));
    if (!cell.listRequests().isEmpty()) {
      Map<String, Object> fieldsByRequest = new LinkedHashMap<>();
      for (CellSummary request : cell.listRequests()) {
        fieldsByRequest.put(request.findRequestName().orElseThrow(), collectRequestFields(request));
      }
      fields.put("requests", fieldsByRequest);
    }
    fields.put("warnings", warnings.map(Warning::code).distinct().sorted().toList());
    fields.put("message", messages.findFirst().orElse(null));
    return fields;
  }

  /** Returns the fields of one request of a mix. */
  static Map<String, @Nullable Object> collectRequestFields(CellSummary request) {
    Map<String, @Nullable Object> fields = new LinkedHashMap<>();
    putInterval(fields, "exchangesPerSecond", request.getExchangesPerSecond());
    fields.put("latencyMicros", collectPercentiles(request.getLatency()));
    fields.put("meanReplyBytes", roundValue(request.getMeanReplyBytes().filter(Double::isFinite)));
    return fields;
  }

  private static void putInterval(
      Map<String, @Nullable Object> fields, String name, Optional<Interval> interval) {
    fields.put(name, roundValue(interval.map(Interval::value)));
    fields.put(name + "Low", roundValue(interval.filter(Interval::isBounded).map(Interval::low)));
    fields.put(name + "High", roundValue(interval.filter(Interval::isBounded).map(Interval::high)));
  }

  private static Map<String, @Nullable BigDecimal> collectPercentiles(Optional<Latency> latency) {
    Map<String, @Nullable BigDecimal> fields = new LinkedHashMap<>();
    fields.put("p50", toMicros(latency.map(Latency::p50)));
    fields.put("p99", toMicros(latency.map(Latency::p99)));
    fields.put("p999", toMicros(latency.map(Latency::p999)));
    fields.put("max", toMicros(latency.map(Latency::max)));
    return fields;
  }

  private static Map<String, @Nullable BigDecimal> collectCosts(UsageSummary usage) {
    Map<String, @Nullable BigDecimal> fields = new LinkedHashMap<>();
    fields.put("cpuMicrosPerExchange", toMicros(usage.getCpuNanosPerExchange()));
    fields.put("allocatedBytesPerExchange", roundValue(usage.getCostPerExchange(Cost.ALLOCATION)));
    fields.put("contextSwitchesPerExchange", roundValue(usage.getContextSwitchesPerExchange()));
    fields.put("residentBytes", roundValue(usage.getResidentBytes()));
    fields.put("threads", roundValue(usage.getThreadCount()));
    return fields;
  }

  private static @Nullable BigDecimal toMicros(Optional<? extends Number> nanos) {
    return roundValue(nanos.map(value -> value.doubleValue() / 1e3));
  }

  /** Rounds to six significant digits, which exceeds the precision of any measurement. */
  static @Nullable BigDecimal roundValue(Optional<Double> value) {
    return value
        .map(number -> BigDecimal.valueOf(number).round(new MathContext(6)).stripTrailingZeros())
        .map(roundedNumber -> new BigDecimal(roundedNumber.toPlainString()))
        .orElse(null);
  }
}
