package dev.socketbench.report.export;

import static java.util.stream.Collectors.joining;

import dev.socketbench.experiment.text.Json;
import dev.socketbench.experiment.text.TextUtils;
import dev.socketbench.report.analysis.Analysis;
import dev.socketbench.report.analysis.CellPair;
import dev.socketbench.report.analysis.CellSummary;
import dev.socketbench.report.analysis.Comparison;
import dev.socketbench.report.analysis.Grid;
import dev.socketbench.report.analysis.Metric;
import dev.socketbench.report.sections.MetricFormatter;
import dev.socketbench.report.stats.Bounds;
import dev.socketbench.report.stats.RatioEstimate;
import java.io.StringWriter;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.SequenceWriter;
import tools.jackson.dataformat.csv.CsvMapper;

/**
 * {@code report --format csv}: a row for each cell, with its JSON flattened and its throughput
 * relative to the baseline. A row for each request follows that of a mix.
 */
public final class CsvExport {
  /** Scripts may select columns by index, so add a column only at the end. */
  private static final List<String> COLUMNS =
      List.of(
          """
          sweep contender server client connections bufferBytes serverBufferBytes socketBufferBytes
          nodelay transport workload exchangesPerConnection pipeline rate serviceWaitNanos idle
          backlog serverLoops clientLoops cores link java status outcomes.ok outcomes.deadlock
          outcomes.stalled outcomes.timeout outcomes.corrupt outcomes.error outcomes.exhausted
          outcomes.skipped mibPerSecond mibPerSecondLow mibPerSecondHigh exchangesPerSecond
          latencyMicros.p50 latencyMicros.p99 latencyMicros.p999 latencyMicros.max loop fairness
          limitedBy serverCost.cpuMicrosPerExchange serverCost.allocatedBytesPerExchange
          serverCost.contextSwitchesPerExchange serverCost.residentBytes serverCost.threads
          clientCost.cpuMicrosPerExchange clientCost.allocatedBytesPerExchange
          clientCost.contextSwitchesPerExchange clientCost.residentBytes clientCost.threads warnings
          message ratio low high verdict label rttNanos lossPercent reply serviceCpuNanos tls
          tlsResumption serverJvm serverJava capacityPerSecond capacityPerSecondLow
          capacityPerSecondHigh servicePool arrivals work request latencyIsLowerBound
          servicePoolWaitMicros threadWaitMicros workMicros reconnects meanReplyBytes mix
          requestName
          """
              .split("\\s"));

  /** The fields of a cell that the rows of its requests repeat. */
  private static final List<String> KEY_FIELDS =
      List.of("sweep", "contender", "cell", "status", "loop", "label");

  /** Matches text that a spreadsheet would evaluate as a formula. */
  private static final Pattern FORMULA = Pattern.compile("(?s)[\\s\\h]*[-+=@].*");

  private CsvExport() {}

  public static String renderCsv(Analysis analysis) {
    StringWriter csvWriter = new StringWriter();
    try (SequenceWriter rowWriter = new CsvMapper().writer().writeValues(csvWriter)) {
      rowWriter.write(COLUMNS);
      for (Grid grid : analysis.listMeasuredGrids()) {
        for (CellSummary cell : grid.getCells()) {
          Map<String, @Nullable Object> fields = CellJson.collectFields(grid, cell);
          fields.remove("requests");
          fields.put("label", analysis.getResults().run().findLabel().orElse(null));
          CellPair pair = grid.pairWithBaseline(cell);
          boolean isBaseline = cell.getContenderIndex() == grid.getBaselineIndex();
          rowWriter.write(
              buildRow(
                  fields,
                  isBaseline
                      ? Optional.empty()
                      : analysis.getThroughputComparisons().comparePair(pair).estimate()));
          List<Comparison> comparisons =
              isBaseline ? List.of() : analysis.getRequestComparisons().comparePair(pair);
          fields.keySet().retainAll(KEY_FIELDS);
          for (CellSummary request : cell.listRequests()) {
            fields.putAll(CellJson.collectRequestFields(request));
            fields.put("requestName", request.findRequestName().orElseThrow());
            rowWriter.write(
                buildRow(
                    fields,
                    comparisons.stream()
                        .filter(comparison ->
                            comparison.getCell() == request && comparison.metric() == Metric.SPEED)
                        .findFirst()
                        .flatMap(Comparison::estimate)));
          }
        }
      }
    }
    return csvWriter.toString();
  }

  private static List<String> buildRow(
      Map<String, @Nullable Object> fields, Optional<RatioEstimate> ratio) {
    Optional<String> verdict =
        ratio.map(
            estimate -> MetricFormatter.formatExportVerdict(Metric.SPEED, estimate.getVerdict()));
    Map<String, String> valuesByColumn = new HashMap<>(Map.of("verdict", verdict.orElse("")));
    flattenJson("", Json.MAPPER.valueToTree(fields), valuesByColumn);
    flattenJson(
        "", Json.MAPPER.valueToTree(Bounds.of(ratio.map(RatioEstimate::getRatio))), valuesByColumn);
    return COLUMNS.stream().map(column -> valuesByColumn.getOrDefault(column, "")).toList();
  }

  private static void flattenJson(
      String prefix, JsonNode node, Map<String, String> valuesByColumn) {
    for (Map.Entry<String, JsonNode> field : node.properties()) {
      JsonNode value = field.getValue();
      if (value.isObject()) {
        flattenJson(
            field.getKey().equals("cell") ? "" : field.getKey() + ".", value, valuesByColumn);
      } else {
        String text =
            value.isArray()
                ? value
                    .valueStream()
                    .map(item -> (item.isObject() ? item.path("name") : item).asString())
                    .collect(joining(" "))
                : TextUtils.toSingleLine(value.asString(""));
        valuesByColumn.put(
            prefix + field.getKey(),
            !value.isNumber() && FORMULA.matcher(text).matches() ? "'" + text : text);
      }
    }
  }
}
