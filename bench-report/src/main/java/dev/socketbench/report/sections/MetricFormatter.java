package dev.socketbench.report.sections;

import dev.socketbench.experiment.plan.Sweep;
import dev.socketbench.experiment.text.TextUtils;
import dev.socketbench.experiment.text.Units;
import dev.socketbench.report.analysis.Bottleneck;
import dev.socketbench.report.analysis.CellSummary;
import dev.socketbench.report.analysis.Comparison;
import dev.socketbench.report.analysis.Cost;
import dev.socketbench.report.analysis.Metric;
import dev.socketbench.report.analysis.Unit;
import dev.socketbench.report.document.IntervalFormatter;
import dev.socketbench.report.stats.Interval;
import dev.socketbench.report.stats.Verdict;

/** Names metrics, costs, verdicts and bottlenecks, and formats their values. */
public final class MetricFormatter {
  private MetricFormatter() {}

  /** Returns the metric's name in prose, which depends on whether {@code sweep} has an SLO. */
  public static String getDisplayName(Metric metric, Sweep sweep) {
    return switch (metric) {
      case SPEED -> sweep.findSlo().isPresent() ? "capacity" : "throughput";
      case SERVER_CPU -> "server CPU per request";
      case TOTAL_CPU -> "server CPU in total";
      case P50 -> "p50 latency";
      case P99 -> "p99 latency";
    };
  }

  /** Returns the name of the compared metric with its request, such as "p50 latency of 'item'". */
  public static String describeMetric(Comparison comparison) {
    String metricName = getDisplayName(comparison.metric(), comparison.getCell().getSweep());
    return comparison
        .getCell()
        .findRequestName()
        .map(TextUtils::quoteValue)
        .map(name ->
            comparison.metric() == Metric.SERVER_CPU
                ? "total server CPU per " + name + " request"
                : metricName + " of " + name)
        .orElse(metricName);
  }

  /** Returns the metric's name in JSON, which scripts match. */
  public static String getJsonName(Metric metric) {
    return switch (metric) {
      case SPEED -> "speed";
      case SERVER_CPU -> "server CPU for each exchange";
      case TOTAL_CPU -> "total server CPU";
      case P50 -> "p50 latency";
      case P99 -> "p99 latency";
    };
  }

  /** Formats {@code verdict} for a table or a summary. */
  public static String formatVerdict(Metric metric, Verdict verdict) {
    return switch (verdict) {
      case EQUIVALENT -> "within 5%";
      case UNPROVEN -> "unclear";
      case HIGHER, LOWER -> formatExportVerdict(metric, verdict);
    };
  }

  /** Formats {@code verdict} for JSON and CSV, which scripts match. */
  public static String formatExportVerdict(Metric metric, Verdict verdict) {
    return metric == Metric.SPEED && verdict.hasWinner()
        ? (verdict == Verdict.HIGHER ? "faster" : "slower")
        : verdict.toString();
  }

  /** Such as "412 MiB/s" or "8.1 us". */
  public static String formatValue(Unit unit, Interval interval) {
    return unit == Unit.NANOSECONDS
        ? IntervalFormatter.formatTime(interval)
        : IntervalFormatter.formatNumber(interval, interval.value()) + " " + unit;
  }

  /** Formats the throughput for a table, or the status if {@code cell} is not stable. */
  public static String formatThroughput(CellSummary cell) {
    if (!cell.isStable()) {
      return cell.missesSlo() ? "none" : cell.getStatus();
    }
    Interval throughput = cell.getThroughput().orElseThrow();
    return IntervalFormatter.formatNumber(throughput, throughput.value());
  }

  static String getDisplayName(Cost cost) {
    return switch (cost) {
      case USER_CPU -> "user CPU";
      case KERNEL_CPU -> "kernel CPU";
      case GC_TIME -> "GC time";
      case THROTTLING -> "throttling";
      case VOLUNTARY_SWITCHES -> "voluntary context switches";
      case FORCED_SWITCHES -> "forced context switches";
      case ALLOCATION -> "allocation";
    };
  }

  static String getHeader(Cost cost) {
    return switch (cost) {
      case USER_CPU -> "User CPU";
      case KERNEL_CPU -> "Kernel CPU";
      case GC_TIME -> "GC";
      case THROTTLING -> "Throttled";
      case VOLUNTARY_SWITCHES -> "Voluntary";
      case FORCED_SWITCHES -> "Forced";
      case ALLOCATION -> "Allocated";
    };
  }

  static String formatAmount(Cost cost, double amount) {
    if (amount == 0) {
      return "0";
    } else if (cost.isTime()) {
      return Units.formatNanos(amount);
    }
    return cost == Cost.ALLOCATION
        ? Units.formatApproximateSize(amount)
        : Units.formatDecimal(amount);
  }

  /** Returns the name in tables and in the JSON field {@code limitedBy}, which scripts match. */
  public static String formatBottleneck(Bottleneck bottleneck) {
    return switch (bottleneck) {
      case ERRORS -> "errors";
      case CPU_QUOTA -> "CPU quota";
      case SERVICE_POOL -> "service pool";
      case BLOCKED_LOOP -> "blocked loop";
      case BUSY_MACHINE -> "busy machine";
      case TCP_TIMERS -> "TCP timers";
      case WAITING -> "waiting";
      case LINK -> "link";
      case WIRE_CPU -> "wire CPU";
      case LATE_WIRE -> "late wire";
      case BOTH_CPUS -> "both CPUs";
      case CLIENT_CPU -> "client CPU";
      case SERVER_CPU -> "server CPU";
      case USER_WORK -> "your code";
      case THREAD_POOL -> "thread pool";
      case THREAD_POOL_OR_USER_WORK -> "thread pool or your code";
      case ROUND_TRIPS -> "round trips";
      case SLO -> "the bound";
      case TARGET_RATE -> "the rate";
      case SERVER_CONCURRENCY -> "server concurrency limit";
    };
  }
}
