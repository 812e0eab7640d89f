package dev.socketbench.report.sections;

import static dev.socketbench.experiment.trial.Usage.SATURATION_THRESHOLD;

import dev.socketbench.experiment.plan.Axis;
import dev.socketbench.experiment.plan.Cell;
import dev.socketbench.experiment.text.TextUtils;
import dev.socketbench.experiment.text.Units;
import dev.socketbench.experiment.trial.Trial;
import dev.socketbench.experiment.trial.Warning;
import dev.socketbench.experiment.trial.WarningType;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Holds the text of every {@link WarningType}: its symptom, cause and remediation. */
public final class WarningFormatter {
  private final Warning warning;
  private final Cell cell;
  private final boolean showsNumbers;

  WarningFormatter(Warning warning, Cell cell) {
    this(warning, cell, true);
  }

  private WarningFormatter(Warning warning, Cell cell, boolean showsNumbers) {
    this.warning = warning;
    this.cell = cell;
    this.showsNumbers = showsNumbers;
  }

  /** Returns {@code trial} with a message in each warning, for readers of {@code trials.jsonl}. */
  public static Trial addMessages(Trial trial) {
    List<Warning> warnings = new ArrayList<>();
    for (Warning warning : trial.result().warnings()) {
      String message = new WarningFormatter(warning, trial.cell()).formatMessage();
      warnings.add(new Warning(warning.code(), warning.metrics(), message));
    }
    return trial.withResult(trial.result().withWarnings(warnings));
  }

  /**
   * Returns a sentence that replaces the full text of {@code type} in a run's summary, or null.
   *
   * @param scopeText the affected cases, such as " in 2 of 6 cases"
   */
  static @Nullable String formatSummary(WarningType type, String scopeText) {
    return switch (type) {
      case CLIENT_BOUND ->
          "The client was the bottleneck%s, so the true gap between servers may be larger."
              .formatted(scopeText);
      case LINK_BOUND ->
          "The link was full%s, which hides differences between servers.".formatted(scopeText);
      case SERVICE_POOL_BOUND ->
          "The service pool was full%s, and no server can go faster than it.".formatted(scopeText);
      case COMPILING ->
          "The JIT was still compiling%s. No verdict rests on a trial with a cold server."
              .formatted(scopeText);
      case STEAL ->
          "The hypervisor took CPU time from this machine%s, which lowers those figures and adds noise."
              .formatted(scopeText);
      case THROTTLED -> "A CPU quota held the run back%s.".formatted(scopeText);
      default -> null;
    };
  }

  /** Returns a key that is equal for warnings whose messages differ only in their numbers. */
  String computeGroupKey() {
    return warning.code()
        + (hasOnlyStoredMessage()
            ? ""
            : new WarningFormatter(warning, cell, false).formatMessage());
  }

  /** Release 1.0 stored no metrics, and this release has no text for a later release's code. */
  private boolean hasOnlyStoredMessage() {
    return warning.hasType(WarningType.UNKNOWN)
        || (warning.metrics().isEmpty() && !warning.message().isEmpty());
  }

  String formatMessage() {
    return switch (hasOnlyStoredMessage() ? WarningType.UNKNOWN : warning.getType()) {
      case BUSY_MACHINE ->
          "The machine was busy: other processes took %s of the %s that the trial ran on. That lowers throughput and raises latency. %s"
              .formatted(
                  formatFraction("share"),
                  formatCount("cpus", "CPU"),
                  getMetric("includesServer") > 0
                      ? "The figure includes the server under test. If the rest is unrelated work,"
                          + " stop it and measure again."
                      : "Unless they belong to the test, as your server's database may, stop them"
                          + " and measure again.");
      case BUFFER_CAPPED ->
          "The kernel capped the socket buffers at %2$s, although %1$s were asked for. Raise net.core.wmem_max and net.core.rmem_max, or use --socket-buffer auto."
              .formatted(formatSize("askedBytes"), formatSize("grantedBytes"));
      case STARVED ->
          "One side is overloaded or unfair: %s waited a whole stall timeout while others were served. Try fewer --connections or more --cores."
              .formatted(formatCount("connections", "connection"));
      case CRAWL ->
          "Requests took up to %s, mostly spent waiting. %s"
              .formatted(formatNanos("slowestNanos"), describeDelayCause());
      case UNFAIR ->
          "The server, or a client with a thread for each connection, was unfair: %s made a tenth of the busiest one's requests or less (as few as %s, against %s).%s"
              .formatted(
                  formatCount("connections", "connection"),
                  formatCount("fewestExchanges"),
                  formatCount("mostExchanges"),
                  warning.isLatencyTruncated()
                      ? " Their waits were cut short when the slice or trial ended after "
                          + formatNanos("cutAtNanos")
                          + ", so the latencies are lower bounds. Try --slice off and a longer"
                          + " --duration."
                      : "");
      case THROTTLED ->
          "A CPU quota paused the trial's CPUs for %s of the time. Raise the quota, or use fewer --cores."
              .formatted(formatFraction("share"));
      case STEAL ->
          "The hypervisor withheld %s of the CPU time that this virtual machine asked for (steal time). That lowers throughput and raises latency. Measure at a quieter time, or on dedicated CPUs."
              .formatted(formatFraction("share"));
      case SUSPENDED ->
          "The run was suspended during this trial, for example by Ctrl-Z or a laptop's sleep. The affected part (%s in %s) was set aside and measured again."
              .formatted(formatCount("exchanges", "request"), formatNanos("elapsedNanos"));
      case NO_EFFECT ->
          "Setting %s has no effect with workload %s%s over %s."
              .formatted(
                  TextUtils.formatList(
                      cell.listIneffectiveAxes().stream().map(Axis::getOptionName).toList()),
                  Axis.WORKLOAD.formatCellValue(cell),
                  cell.getWorkload().reconnects()
                      ? " and --exchanges " + formatNumberIfShown(cell.get(Axis.EXCHANGES))
                      : "",
                  Axis.TRANSPORT.formatCellValue(cell));
      case COARSE_TIMER ->
          "Latencies may be up to %s too high, which is the step of this system's timer. A --service-wait can end that late, and a request under --rate can be sent that late."
              .formatted(formatNanos("stepNanos"));
      case BACKLOG_CAPPED ->
          "The kernel capped the listen backlog at %2$s, although %1$s was asked for. Raise net.core.somaxconn, or on macOS kern.ipc.somaxconn."
              .formatted(
                  formatNumberIfShown(Axis.BACKLOG.formatCellValue(cell)), formatCount("granted"));
      case COMPILING ->
          "The %s may look slower than it is once warm: its JIT was compiling for %s of the trial. Try a longer --warmup or --duration."
              .formatted(
                  getMetric("serverShare") > getMetric("clientShare") ? "server" : "client",
                  formatNumberIfShown(Units.formatPercent(Math.min(1, getSeverity()))));
      case BUSY_BETWEEN_SLICES ->
          "The server may have slowed the others: it kept working during their turns, for %s of a trial's time. That work counts as its own CPU time. Try a longer --warmup, or --slice off."
              .formatted(formatNumberIfShown(Units.formatPercent(getMetric("share"))));
      case CLIENT_BOUND ->
          "The client was a bottleneck, with its CPUs %s busy, so throughput may hide a difference between servers. Compare server CPU per request, or try %smore --cores."
              .formatted(
                  formatFraction("clientShare"),
                  List.of("nio", "uring").contains(cell.get(Axis.CLIENT))
                      ? ""
                      : "--client fastest or ");
      case LINK_BOUND ->
          "The link was the bottleneck, at %s of its capacity, so throughput hides differences between models. Try a faster --link, or loopback."
              .formatted(formatNumberIfShown(Units.formatPercent(getMetric("share"))));
      case SERVICE_POOL_BOUND ->
          "The service pool was the bottleneck: it was %s busy, and requests waited %s for it on average. No choice of server can raise that limit. Try a larger --service-pool."
              .formatted(formatFraction("share"), formatNanos("queuedNanos"));
      case THREAD_POOL_BOUND ->
          "The thread pool was full: its threads were %s busy, and requests waited %s for one on average. A larger pool or virtual threads should help%s."
              .formatted(
                  formatFraction("share"),
                  formatNanos("queuedNanos"),
                  cell.hasUserWork()
                      ? ", unless the threads wait for something limited in your code, such as a"
                          + " connection pool"
                      : "");
      case BLOCKED_LOOP ->
          "--work blocks the event loop, which stood still for %s of the time or more while its other connections waited. Hand the work to other threads, as %s+pool:200 or %<s+virtual does."
              .formatted(
                  formatFraction("share"),
                  cell.get(Axis.SERVER).startsWith("netty") ? cell.get(Axis.SERVER) : "nio");
      case SLOW_TAIL ->
          "Throughput may be up to %s too low: at the end of each slice or trial, most connections sat idle until the slowest request was done, which took up to %s. Use --slice off and a --duration 20 times that long."
              .formatted(formatFraction("share"), formatNanos("slowestNanos"));
      case WIRE_BOUND ->
          getMetric("cpuShare") >= SATURATION_THRESHOLD
              ? "The emulated link may be the bottleneck: its process used %s of a CPU. Try a slower --link, or a machine with a core to spare for it."
                  .formatted(formatFraction("cpuShare"))
              : "The emulated link delivered late: its round trip was %s, for an --rtt of %s. Try a machine with a core to spare for it."
                  .formatted(
                      formatNanos("roundTripNanos"),
                      formatNumberIfShown(Axis.RTT.formatCellValue(cell)));
      case SLOW_START ->
          "Throughput is too low, because TCP starts slowly: the stream lasted only %s, and slow start takes about %s of them. Use a longer --duration or more --bytes."
              .formatted(
                  formatNumberIfShown(
                      TextUtils.formatCount(Math.round(getMetric("roundTrips")), "round trip")),
                  formatCount("slowStartRoundTrips"));
      case FEW_REQUESTS ->
          "The capacity is uncertain: it rests on %s, and the percentile of --slo needs at least %s. Use a longer --duration, or a lower percentile."
              .formatted(formatCount("exchanges", "request"), formatCount("neededExchanges"));
      case RATE_MISSED ->
          "The rate was not kept up: %s of %s requests per second were sent, %s of them over 10 ms late. Latencies include that delay. %s"
              .formatted(
                  formatNumberIfShown(Units.formatDecimal(getMetric("madePerSecond"))),
                  formatNumberIfShown(Axis.RATE.formatCellValue(cell)),
                  formatNumberIfShown(Units.formatPercent(getMetric("lateShare"))),
                  getMetric("clientShare") >= SATURATION_THRESHOLD
                      ? "The client's CPUs were full. Try a lower --rate or more --cores."
                      : "The rate may be beyond the server or the network, or the machine was busy."
                          + " Try a lower --rate or more --connections.");
      case UNSETTLED ->
          "The program had not settled when its warm-up ended after %s, so it may look slower than it is once warm. Try a longer --warmup."
              .formatted(formatNanos("warmUpNanos"));
      case ERROR_REPLIES ->
          "Errors limited the capacity: at the next rate tried, %s of the replies failed their check%s. A rate with any such reply misses --slo."
              .formatted(
                  formatFraction("share"),
                  getMetric("highestStatus") >= 300
                      ? ", with status " + formatCount("highestStatus")
                      : "");
      case DROPPED_REQUESTS ->
          "The server dropped %s: it closed their connections without replying. Its log may say why."
              .formatted(formatCount("requests", "request"));
      case HANDSHAKE_ONLY ->
          "This measures the kernel and not the server: with no request, a connection is complete"
              + " before the server accepts it. To compare servers, use --exchanges 1.";
      case FEW_RESUMED ->
          "Too many TLS handshakes were full ones: %s resumed a session. %s"
              .formatted(
                  formatFraction("share"),
                  cell.get(Axis.EXCHANGES) == 0
                      ? "A client gets its session ticket when it reads, so use --exchanges 1."
                      : "Each needs an unused ticket from an earlier connection, so try a longer"
                          + " --duration or fewer --connections.");
      case CUT_SHORT ->
          "The trial is incomplete: the run was stopped after %s of its %s sessions. --resume measures its round again."
              .formatted(formatCount("visits"), formatCount("plannedVisits"));
      case UNKNOWN -> warning.message();
    };
  }

  /** Returns a sort key for warnings of one group. A higher value is more severe. */
  double getSeverity() {
    return switch (warning.getType()) {
      case CRAWL -> getMetric("slowestNanos");
      case COMPILING -> Math.max(getMetric("serverShare"), getMetric("clientShare"));
      case CLIENT_BOUND -> getMetric("clientShare");
      case WIRE_BOUND ->
          getMetric(getMetric("cpuShare") >= SATURATION_THRESHOLD ? "cpuShare" : "roundTripNanos");
      case RATE_MISSED -> getMetric("lateShare");
      case STARVED, UNFAIR -> getMetric("connections");
      case DROPPED_REQUESTS -> getMetric("requests");
      case SUSPENDED -> getMetric("elapsedNanos");
      case COARSE_TIMER -> getMetric("stepNanos");
      case BUFFER_CAPPED -> getMetric("askedBytes");
      case FEW_REQUESTS -> -getMetric("exchanges");
      case FEW_RESUMED -> -getMetric("share");
      case CUT_SHORT -> -getMetric("visits");
      default -> getMetric("share");
    };
  }

  private String describeDelayCause() {
    boolean isExternalServer = getMetric("otherServer") > 0;
    String otherCauses =
        (isExternalServer ? "a server that is slow to reply, " : "")
            + (getMetric("realNetwork") > 0 ? "a slow or distant network, " : "")
            + "a machine that is busy or pauses";
    if (cell.getWorkload().reconnects() && getMetric("backlogOverflows") > 0) {
      return "The listen backlog overflowed %s, and each overflow stalls a connect for a second or more. Raise --backlog."
          .formatted(formatCount("backlogOverflows", "time"));
    } else if (!warning.metrics().containsKey("tcpTimers")) {
      return "The cause is not known. It could be TCP's timers (Nagle's algorithm, small socket"
          + " buffers or a full backlog), or "
          + otherCauses
          + ".";
    } else if (!warning.isCausedByTcpTimers(cell)
        && !(isExternalServer && warning.hasFrequentTcpTimers())) {
      return "The TCP timers that can be seen from here do not explain it. It could be "
          + otherCauses
          + ".";
    }
    List<String> remediations = new ArrayList<>();
    if (!cell.get(Axis.NODELAY)) {
      remediations.add("--nodelay on");
    }
    if (isExternalServer) {
      remediations.add("TCP_NODELAY on the server's sockets");
    }
    if (getMetric("fullWindows") > 0 || remediations.isEmpty()) {
      remediations.add("a larger --socket-buffer or a smaller --buffer");
    }
    return (isExternalServer
            ? "TCP's timers fired %s in %s. They may be the cause, but a server that is slow to"
                + " reply sets them off too. To find out, try %s."
            : "The cause is TCP's timers, which fired %s in %s. Try %s.")
        .formatted(
            formatCount("tcpTimers", "time"),
            formatCount("slowExchanges", "request"),
            String.join(", or ", remediations));
  }

  private double getMetric(String name) {
    return warning.getMetric(name);
  }

  /** Every number in a message passes through here, so that the group key can omit it. */
  private String formatNumberIfShown(Object number) {
    return showsNumbers ? number.toString() : "";
  }

  private String formatFraction(String metricName) {
    return formatNumberIfShown(Units.formatPercent(Math.min(1, getMetric(metricName))));
  }

  private String formatNanos(String metricName) {
    return formatNumberIfShown(Units.formatNanos(getMetric(metricName)));
  }

  private String formatSize(String metricName) {
    return formatNumberIfShown(Units.formatSize((long) getMetric(metricName)));
  }

  private String formatCount(String metricName) {
    return formatNumberIfShown(Units.formatCount((long) getMetric(metricName)));
  }

  private String formatCount(String metricName, String noun) {
    return formatNumberIfShown(TextUtils.formatCount((long) getMetric(metricName), noun));
  }
}
