package dev.socketbench.experiment.trial;

import static java.util.Objects.requireNonNullElse;

import com.fasterxml.jackson.annotation.JsonInclude;
import com.fasterxml.jackson.annotation.JsonProperty;
import com.fasterxml.jackson.annotation.JsonUnwrapped;
import dev.socketbench.core.Replies;
import dev.socketbench.core.ServiceWaits;
import dev.socketbench.experiment.plan.Axis;
import dev.socketbench.experiment.plan.Cell;
import dev.socketbench.experiment.plan.RequestMix;
import java.util.Collections;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.HdrHistogram.Histogram;
import org.jspecify.annotations.Nullable;

/**
 * The result of a trial. Unwrapped components are serialized as top-level fields of the trial, so
 * their JSON names must not change.
 *
 * @param capacity the search under {@code --slo}. The other metrics are then those of the highest
 *     rate that met the SLO, or else of the lowest tested rate.
 * @param queueStats null unless the server has a pool, dispatches requests to other threads or runs
 *     {@code --work}
 */
public record Measurement(
    @JsonUnwrapped Termination ending,
    @JsonUnwrapped Traffic traffic,
    @JsonUnwrapped Connections connections,
    @Nullable Usage server,
    @Nullable Usage client,
    @JsonUnwrapped Sessions sessions,
    List<Warning> warnings,
    @Nullable Capacity capacity,
    @JsonProperty("handling") @Nullable QueueStats queueStats) {

  /**
   * How the trial ended.
   *
   * @param message why the outcome is not ok
   * @param serverCrashed whether the server under test exited or threw an exception by itself. A
   *     repeated round does not clear such a failure.
   */
  public record Termination(
      Outcome outcome,
      @Nullable String message,
      @Nullable Deadlock deadlock,
      @JsonInclude(JsonInclude.Include.NON_DEFAULT) boolean serverCrashed) {
    public static final Termination OK = new Termination(Outcome.OK, null, null, false);
  }

  /**
   * The traffic totals over all connections.
   *
   * @param bytes payload delivered, counted in one direction
   * @param elapsedNanos from the first request to the last reply, summed over the slices
   * @param latency round-trip times in nanoseconds; see {@link HistogramCodec}
   * @param replyBytes the bytes received under the rpc, http and raw workloads, and otherwise null
   * @param replies null except under http and raw
   * @param requests the traffic of each request of a mix, by name and in its order; otherwise empty
   */
  public record Traffic(
      long bytes,
      long exchanges,
      long elapsedNanos,
      @Nullable String latency,
      @Nullable Long replyBytes,
      @JsonInclude(JsonInclude.Include.NON_NULL) @Nullable Replies replies,
      @JsonInclude(JsonInclude.Include.NON_EMPTY) Map<String, RequestTraffic> requests) {
    public Traffic {
      requests =
          requests == null || requests.isEmpty()
              ? Map.of()
              : Collections.unmodifiableMap(new LinkedHashMap<>(requests));
    }

    public Traffic(
        long bytes,
        long exchanges,
        long elapsedNanos,
        @Nullable String latency,
        @Nullable Long replyBytes,
        @Nullable Replies replies) {
      this(bytes, exchanges, elapsedNanos, latency, replyBytes, replies, Map.of());
    }

    public Traffic(
        long bytes,
        long exchanges,
        long elapsedNanos,
        @Nullable String latency,
        @Nullable Long replyBytes) {
      this(bytes, exchanges, elapsedNanos, latency, replyBytes, null);
    }

    /** Sums {@code parts}, each the traffic of one client host in one of {@code sessionCount}. */
    public static Traffic sum(List<Traffic> parts, int sessionCount) {
      Map<String, RequestTraffic> requests = new LinkedHashMap<>();
      for (Traffic part : parts) {
        part.requests.forEach(
            (name, request) -> requests.merge(name, request, RequestTraffic::plus));
      }
      requests.replaceAll((_, request) -> request.averageOver(sessionCount));

      Histogram latencyHistogram =
          HistogramCodec.mergeHistograms(
              parts.stream().flatMap(part -> Stream.ofNullable(part.latency)));
      return new Traffic(
          parts.stream().mapToLong(Traffic::bytes).sum(),
          parts.stream().mapToLong(Traffic::exchanges).sum(),
          parts.stream().mapToLong(Traffic::elapsedNanos).sum(),
          HistogramCodec.encodeIfNotEmpty(latencyHistogram),
          parts.stream().mapToLong(part -> requireNonNullElse(part.replyBytes, 0L)).sum(),
          parts.stream()
              .flatMap(part -> Stream.ofNullable(part.replies))
              .reduce(Replies::plus)
              .orElse(null),
          requests);
    }

    /**
     * Returns the latencies of the mix's request with the highest median, or else all latencies.
     */
    public Histogram decodeSlowestLatencies() {
      return requests.values().stream()
          .map(request -> request.toTraffic(elapsedNanos).decodeLatencies())
          .max(Comparator.comparingLong(latencies -> latencies.getValueAtPercentile(50)))
          .orElseGet(this::decodeLatencies);
    }

    /** Returns an empty histogram if no latency was recorded. */
    public Histogram decodeLatencies() {
      return latency == null ? new Histogram(2) : HistogramCodec.decodeHistogram(latency);
    }
  }

  /**
   * Per-connection results and TLS details.
   *
   * @param completionMicros the completion time of each connection, in ascending order
   * @param fairness Jain's index of the connections' rates: 1 if equal, 1/n if only one made
   *     progress
   * @param tls the negotiated version and cipher, or null for plain text
   * @param clientBlocks whether the client's model declares blocking I/O; null if undeclared, and
   *     in release 1.0
   * @param tlsResumedFraction the fraction of timed handshakes that resumed a session, or null if
   *     none was timed
   */
  @SuppressWarnings("ArrayRecordComponent") // Boxed, 100,000 trials would not fit a small heap.
  public record Connections(
      long[] completionMicros,
      @Nullable Double fairness,
      @Nullable String tls,
      @Nullable Boolean clientBlocks,
      @JsonProperty("tlsResumedShare") @Nullable Double tlsResumedFraction) {
    public static final Connections NONE = new Connections(new long[0], null, null, null, null);

    public Connections {
      completionMicros = requireNonNullElse(completionMicros, new long[0]);
    }
  }

  /**
   * How the traffic was measured.
   *
   * @param slices null for a trial that was measured in one piece
   * @param untimed null for a trial that never began, and in release 1.0
   * @param wire null for a trial without a delay or a loss
   */
  public record Sessions(
      @Nullable Slices slices, @Nullable WarmUpTraffic untimed, @Nullable WireUsage wire) {
    public static final Sessions NONE = new Sessions(null, null, null);
  }

  public Measurement {
    warnings = List.copyOf(requireNonNullElse(warnings, List.of()));
  }

  /** Creates a measurement without queue statistics. */
  public Measurement(
      Termination termination,
      Traffic traffic,
      Connections connections,
      @Nullable Usage server,
      @Nullable Usage client,
      Sessions sessions,
      List<Warning> warnings,
      @Nullable Capacity capacity) {
    this(termination, traffic, connections, server, client, sessions, warnings, capacity, null);
  }

  /** A trial that ended before anything was measured. */
  public static Measurement ofOutcome(Outcome outcome, String message) {
    return of(new Termination(outcome, message, null, false));
  }

  /** A trial that ended as {@code termination} before anything was measured. */
  public static Measurement of(Termination termination) {
    Traffic emptyTraffic = new Traffic(0, 0, 0, null, null);
    return new Measurement(
        termination, emptyTraffic, Connections.NONE, null, null, Sessions.NONE, List.of(), null);
  }

  public Measurement withWarnings(List<Warning> newWarnings) {
    return new Measurement(
        ending, traffic, connections, server, client, sessions, newWarnings, capacity, queueStats);
  }

  public Measurement withCapacity(Capacity newCapacity) {
    return new Measurement(
        ending, traffic, connections, server, client, sessions, warnings, newCapacity, queueStats);
  }

  public Measurement withMessage(String newMessage) {
    Termination newTermination =
        new Termination(ending.outcome, newMessage, ending.deadlock, ending.serverCrashed);
    return new Measurement(
        newTermination,
        traffic,
        connections,
        server,
        client,
        sessions,
        warnings,
        capacity,
        queueStats);
  }

  /**
   * Returns a copy with {@code totalReplyCount} as the contender's reply count, including untimed
   * replies.
   */
  public Measurement withTotalReplies(long totalReplyCount) {
    Traffic newTraffic =
        new Traffic(
            getBytes(),
            getExchangeCount(),
            getElapsedNanos(),
            getEncodedLatency(),
            traffic.replyBytes,
            getReplies().withTotal(totalReplyCount),
            traffic.requests);
    return withTraffic(newTraffic);
  }

  /**
   * Returns this trial with only the traffic of the mix's request {@code name}, whose throughput,
   * latency and replies the other methods then return. The resource usage is still that of the
   * whole mix, and must not be divided by one request's exchanges.
   */
  public Measurement selectRequest(String name) {
    RequestTraffic request = traffic.requests.get(name);
    return withTraffic(
        request == null
            ? new Traffic(0, 0, getElapsedNanos(), null, null)
            : request.toTraffic(getElapsedNanos()));
  }

  /**
   * Returns the requests that {@code --rate} and {@code --slo} apply to: each weighted request of
   * the cell's mix, or else this whole trial.
   */
  public List<Measurement> listWeightedRequests(Cell cell) {
    return cell.get(Axis.MIX).isEmpty()
        ? List.of(this)
        : cell.get(Axis.MIX).getEntries().stream()
            .filter(RequestMix.Entry::isWeighted)
            .map(entry -> selectRequest(entry.name()))
            .toList();
  }

  /** Returns the total throughput of {@link #listWeightedRequests}. */
  public double sumWeightedThroughput(Cell cell) {
    return listWeightedRequests(cell).stream()
        .filter(request -> request.getExchangeCount() > 0)
        .mapToDouble(Measurement::getExchangesPerSecond)
        .sum();
  }

  public long countWeightedExchanges(Cell cell) {
    return listWeightedRequests(cell).stream().mapToLong(Measurement::getExchangeCount).sum();
  }

  public Measurement withTraffic(Traffic newTraffic) {
    return new Measurement(
        ending, newTraffic, connections, server, client, sessions, warnings, capacity, queueStats);
  }

  /** How many replies failed their check. */
  public long getErrorCount() {
    return getReplies().errors();
  }

  /** Returns the reply counts, which are all 0 except under http and raw. */
  public Replies getReplies() {
    return requireNonNullElse(traffic.replies, Replies.NONE);
  }

  /** Returns the bytes of the direction that carried more. */
  public long getMaxDirectionBytes() {
    return Math.max(traffic.bytes, requireNonNullElse(traffic.replyBytes, 0L));
  }

  /** Returns 1 for a trial that was measured in one piece. */
  public int getSliceCount() {
    return sessions.slices == null ? 1 : sessions.slices.exchanges().length;
  }

  public Outcome getOutcome() {
    return ending.outcome;
  }

  public @Nullable String getMessage() {
    return ending.message;
  }

  public @Nullable Deadlock getDeadlock() {
    return ending.deadlock;
  }

  public long getBytes() {
    return traffic.bytes;
  }

  public long getExchangeCount() {
    return traffic.exchanges;
  }

  public long getElapsedNanos() {
    return traffic.elapsedNanos;
  }

  public @Nullable String getEncodedLatency() {
    return traffic.latency;
  }

  public boolean isOk() {
    return getOutcome() == Outcome.OK;
  }

  public boolean hasWarning(WarningType type) {
    return warnings.stream().anyMatch(warning -> warning.hasType(type));
  }

  public double getBytesPerSecond() {
    return getBytes() * 1e9 / getElapsedNanos();
  }

  public double getMibPerSecond() {
    return getBytesPerSecond() / (1 << 20);
  }

  /**
   * Returns the achieved rate of an open loop with the target {@code targetRate}, in requests per
   * second. Each request has an interval of {@code 1 / rate}. On any server, the last reply of a
   * slice may exceed its interval by the minimum latency, or by the maximum wait of a mix, so that
   * time is excluded. Poisson arrivals queue even at a sustained rate, so they use the median
   * latency instead of the minimum. A burst also queues, but can drain during the intervals of all
   * its requests.
   */
  public double computeAchievedRate(long targetRate, Cell cell) {
    if (!traffic.requests.isEmpty()) {
      return sumWeightedThroughput(cell);
    }

    double intervalNanos = 1e9 / targetRate;
    Histogram latencyHistogram = traffic.decodeLatencies();
    long baseLatencyNanos =
        cell.get(Axis.ARRIVALS).poisson()
            ? latencyHistogram.getValueAtPercentile(50)
            : latencyHistogram.getMinValue();
    ServiceWaits serviceWaits = cell.get(Axis.SERVICE_WAIT);
    double allowanceNanos =
        Math.max(
            0,
            Math.max(baseLatencyNanos, serviceWaits.isMixed() ? serviceWaits.longestNanos() : 0)
                - intervalNanos);

    return getExchangeCount()
        * 1e9
        / Math.max(
            Math.max(1, getExchangeCount() * intervalNanos),
            getElapsedNanos() - getSliceCount() * allowanceNanos);
  }

  public double getExchangesPerSecond() {
    return getExchangeCount() * 1e9 / getElapsedNanos();
  }
}
