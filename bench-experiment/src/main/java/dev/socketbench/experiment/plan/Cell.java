package dev.socketbench.experiment.plan;

import static dev.socketbench.experiment.plan.Axis.BUFFER;
import static dev.socketbench.experiment.plan.Axis.CLIENT;
import static dev.socketbench.experiment.plan.Axis.CONNECTIONS;
import static dev.socketbench.experiment.plan.Axis.EXCHANGES;
import static dev.socketbench.experiment.plan.Axis.IDLE;
import static dev.socketbench.experiment.plan.Axis.LINK;
import static dev.socketbench.experiment.plan.Axis.LOSS;
import static dev.socketbench.experiment.plan.Axis.NODELAY;
import static dev.socketbench.experiment.plan.Axis.PIPELINE;
import static dev.socketbench.experiment.plan.Axis.REPLY;
import static dev.socketbench.experiment.plan.Axis.RTT;
import static dev.socketbench.experiment.plan.Axis.SERVER;
import static dev.socketbench.experiment.plan.Axis.SERVER_BUFFER;
import static dev.socketbench.experiment.plan.Axis.SERVICE_CPU;
import static dev.socketbench.experiment.plan.Axis.SERVICE_WAIT;
import static dev.socketbench.experiment.plan.Axis.SOCKET_BUFFER;
import static dev.socketbench.experiment.plan.Axis.TLS;
import static dev.socketbench.experiment.plan.Axis.WORKLOAD;
import static java.util.stream.Collectors.joining;

import com.fasterxml.jackson.annotation.JsonCreator;
import com.fasterxml.jackson.annotation.JsonValue;
import dev.socketbench.core.ServiceWaits;
import dev.socketbench.core.Transport;
import dev.socketbench.core.Tuning;
import dev.socketbench.core.Workload;
import dev.socketbench.experiment.text.BadInputException;
import dev.socketbench.experiment.value.Loops;
import dev.socketbench.experiment.value.ServerAddress;
import dev.socketbench.experiment.value.TlsChoice;
import dev.socketbench.experiment.value.WorkloadKind;
import dev.socketbench.support.HandOff;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.JsonNode;

/** One combination of the axes. */
public final class Cell {
  /** The first default of every axis. It supplies the axes that are missing from a stored cell. */
  public static final Cell DEFAULT =
      new Cell(Axis.ALL.stream().<Object>map(axis -> axis.getDefaults().getFirst()).toList());

  private static final List<Axis<?>> REQUIRED_AXES = List.of(SERVER, CLIENT, CONNECTIONS, BUFFER);

  private final List<Object> axisValues;
  private final int cachedHashCode;

  private Cell(List<Object> axisValues) {
    this.axisValues = axisValues;
    this.cachedHashCode = axisValues.hashCode();
  }

  @SuppressWarnings("unchecked") // Only with() stores values, each at its own axis.
  public <T> T get(Axis<T> axis) {
    return (T) axisValues.get(axis.getIndex());
  }

  public <T> Cell with(Axis<T> axis, T value) {
    List<Object> newValues = new ArrayList<>(axisValues);
    newValues.set(axis.getIndex(), value);
    return new Cell(newValues);
  }

  public boolean isDefault(Axis<?> axis) {
    return get(axis).equals(DEFAULT.get(axis));
  }

  /** This cell with the axis at its default, so that cells that differ only in it become equal. */
  public <T> Cell withDefault(Axis<T> axis) {
    return with(axis, DEFAULT.get(axis));
  }

  /** Returns this cell with every axis that {@code axisFilter} rejects reset to its default. */
  public Cell retainAxes(Predicate<Axis<?>> axisFilter) {
    return new Cell(
        Axis.ALL.stream()
            .<Object>map(axis -> (axisFilter.test(axis) ? this : DEFAULT).get(axis))
            .toList());
  }

  /** Returns this cell with the values that {@code replacements} has new texts for replaced. */
  Cell replaceValues(Map<SettingText, String> replacements) {
    return new Cell(
        Axis.ALL.stream().<Object>map(axis -> replaceValues(axis, replacements)).toList());
  }

  private <T> T replaceValues(Axis<T> axis, Map<SettingText, String> replacements) {
    return axis.replaceValue(get(axis), replacements);
  }

  /** Counts the active connections, including those that requests of a mix have to themselves. */
  public int getConnectionCount() {
    return getSharedConnectionCount() + get(Axis.MIX).countDedicatedConnections();
  }

  /**
   * Counts the connections of {@code --connections}, which in a mix carry the weighted requests. At
   * a fixed rate they are divided among those requests, so each needs at least one.
   */
  public int getSharedConnectionCount() {
    RequestMix mix = get(Axis.MIX);
    int weightedCount = mix.countWeightedRequests();
    if (!mix.isEmpty() && weightedCount == 0) {
      return 0;
    }
    return Math.max(get(CONNECTIONS).intValue(), get(Axis.RATE).isPresent() ? weightedCount : 0);
  }

  /** Whether all active connections send the same traffic, so that their rates are comparable. */
  public boolean hasUniformConnections() {
    RequestMix mix = get(Axis.MIX);
    return mix.getEntries().size() <= 1
        || (mix.countDedicatedConnections() == 0 && get(Axis.RATE).isEmpty());
  }

  /** Returns the number of open connections, active and idle. */
  public int getSocketCount() {
    return getConnectionCount() + get(IDLE).intValue();
  }

  public int getBufferBytes() {
    return get(BUFFER).intValue();
  }

  public int getServerBufferBytes() {
    return (int) get(SERVER_BUFFER).orElse(getBufferBytes());
  }

  /**
   * Whether a connection's in-flight bytes exceed {@code factor} times a fixed socket buffer size.
   */
  public boolean exceedsSocketBuffer(int factor) {
    return get(SOCKET_BUFFER).stream()
        .anyMatch(
            socketBufferBytes -> getMaxMessageBytes() * get(PIPELINE) > factor * socketBufferBytes);
  }

  /**
   * Returns the workload that is passed to the models. For http and raw, only the traffic pattern
   * is accurate.
   */
  public Workload getWorkload() {
    WorkloadKind workloadKind = get(WORKLOAD);
    return new Workload(
        getBufferBytes(),
        workloadKind == WorkloadKind.WRITE_WRITE_READ && getBufferBytes() > 1,
        workloadKind.getReply(),
        get(PIPELINE).intValue(),
        workloadKind == WorkloadKind.CONNECT ? get(EXCHANGES).intValue() : Workload.KEEP_ALIVE,
        get(SERVICE_WAIT).meanNanos(),
        workloadKind == WorkloadKind.RPC ? Optional.of(get(REPLY)) : Optional.empty());
  }

  /** The larger of a request and its largest reply. */
  public int getMaxMessageBytes() {
    return Math.max(getBufferBytes(), getWorkload().replyBytes());
  }

  /** Returns the maximum time for which service waits and CPU work can delay a connection. */
  public long computeMaxServiceNanos() {
    ServiceWaits serviceWaits = get(SERVICE_WAIT);
    long concurrency =
        Math.min(
            get(Axis.SERVICE_POOL).orElse(getConnectionCount()),
            findThreadPoolSize().orElse(getConnectionCount()));
    long queuedNanos = (getConnectionCount() - 1) / concurrency * serviceWaits.meanNanos();
    return (queuedNanos + serviceWaits.longestNanos() + get(SERVICE_CPU) * getConnectionCount())
        * get(PIPELINE);
  }

  /** Whether the server waits before its replies. */
  public boolean hasServiceWait() {
    return !get(SERVICE_WAIT).equals(ServiceWaits.NONE);
  }

  /** Whether the server runs a {@code --work} class for each request. */
  public boolean hasUserWork() {
    return !isDefault(Axis.WORK);
  }

  /** How the server hands requests to other threads, if it does. */
  public Optional<HandOff> findHandOff() {
    return HandOff.parse(get(SERVER));
  }

  /** The server's name without any hand-off. */
  public String getServerModel() {
    return HandOff.getBaseModelId(get(SERVER));
  }

  /** The size of the server's thread pool, if it has one. */
  public OptionalInt findThreadPoolSize() {
    return findHandOff().map(HandOff::poolSize).orElse(OptionalInt.empty());
  }

  /** The JDK home of the server's worker. */
  public String getServerJavaHome() {
    return get(Axis.SERVER_JAVA).equals(Axis.SAME) ? get(Axis.JAVA) : get(Axis.SERVER_JAVA);
  }

  /** Whether the server is an already running one, which may have other clients. */
  public boolean isServerAddress() {
    return ServerAddress.isAddressName(get(SERVER));
  }

  public boolean usesTls() {
    return get(TLS) != TlsChoice.OFF || ServerAddress.isHttps(get(SERVER));
  }

  /** Whether the workload is http or raw, in which the protocol determines the message sizes. */
  public boolean usesExternalProtocol() {
    return get(WORKLOAD).usesExternalProtocol();
  }

  /** The payload of one exchange, which for the connect workload is one whole connection. */
  public long getExchangeBytes() {
    return getBufferBytes() * (getWorkload().reconnects() ? get(EXCHANGES) : 1);
  }

  /** The tuning of the side whose loops are given by this axis. */
  public Tuning createTuning(Axis<Loops> loopsAxis, int readBufferBytes, int cpuCount) {
    return new Tuning(
        readBufferBytes,
        (int) get(SOCKET_BUFFER).orElse(0),
        get(NODELAY),
        get(loopsAxis).computeThreadCount(cpuCount, getConnectionCount()),
        get(Axis.BACKLOG).intValue());
  }

  public Link getLink() {
    return new Link(get(LINK), get(RTT), get(LOSS));
  }

  /** Returns the non-default axes that have no effect with this cell's workload or transport. */
  public List<Axis<?>> listIneffectiveAxes() {
    WorkloadKind workloadKind = get(WORKLOAD);
    boolean isConnectWorkload = workloadKind == WorkloadKind.CONNECT;
    boolean hasNoRequests = isConnectWorkload && get(EXCHANGES) == 0;
    Map<Axis<?>, Boolean> ineffectiveByAxis = new HashMap<>();
    ineffectiveByAxis.put(SERVICE_WAIT, hasNoRequests || workloadKind == WorkloadKind.STREAM);
    ineffectiveByAxis.put(SERVICE_CPU, hasNoRequests);
    ineffectiveByAxis.put(Axis.WORK, hasNoRequests);
    ineffectiveByAxis.put(SERVER_BUFFER, hasNoRequests);
    ineffectiveByAxis.put(
        PIPELINE,
        workloadKind == WorkloadKind.STREAM || (isConnectWorkload && get(EXCHANGES) <= 1));
    ineffectiveByAxis.put(EXCHANGES, !isConnectWorkload);
    ineffectiveByAxis.put(REPLY, workloadKind != WorkloadKind.RPC);
    ineffectiveByAxis.put(
        Axis.TLS_RESUMPTION, !(isConnectWorkload || usesExternalProtocol()) || !usesTls());
    ineffectiveByAxis.put(NODELAY, get(Axis.TRANSPORT) == Transport.UNIX);
    return Axis.ALL.stream()
        .filter(axis -> ineffectiveByAxis.getOrDefault(axis, false) && !isDefault(axis))
        .toList();
  }

  /** The cell as it is stored: a field for each axis. */
  @JsonValue
  public Map<String, Object> toJsonFields() {
    Map<String, Object> jsonFields = new LinkedHashMap<>();
    Axis.ALL.forEach(axis -> jsonFields.put(axis.getFieldName(), toJsonValue(axis)));
    return jsonFields;
  }

  private <T> Object toJsonValue(Axis<T> axis) {
    return axis.getSyntax().toJson(get(axis));
  }

  @JsonCreator(mode = JsonCreator.Mode.DELEGATING)
  static Cell fromJson(JsonNode cellNode) {
    for (Axis<?> requiredAxis : REQUIRED_AXES) {
      if (!cellNode.hasNonNull(requiredAxis.getFieldName())) {
        throw new BadInputException("the cell has no " + requiredAxis.getFieldName());
      }
    }
    List<Object> axisValues = new ArrayList<>(DEFAULT.axisValues);
    for (Axis<?> axis : Axis.ALL) {
      if (cellNode.hasNonNull(axis.getFieldName())) {
        try {
          Object value = axis.getSyntax().fromJson(cellNode.get(axis.getFieldName()));
          axisValues.set(axis.getIndex(), value instanceof String text ? text.intern() : value);
        } catch (BadInputException e) {
          throw e.withLocation(axis.getFieldName());
        }
      }
    }
    return new Cell(axisValues);
  }

  @Override
  public boolean equals(@Nullable Object other) {
    return other instanceof Cell cell && axisValues.equals(cell.axisValues);
  }

  @Override
  public int hashCode() {
    return cachedHashCode;
  }

  /** Lists the server, client, connections and buffer, and every other non-default axis. */
  @Override
  public String toString() {

    return Axis.ALL.stream()
        .filter(axis -> REQUIRED_AXES.contains(axis) || !isDefault(axis))
        .filter(axis -> !(usesExternalProtocol() && axis.equals(BUFFER)))
        .map(axis -> axis.describeCellValue(this))
        .collect(joining(", "));
  }
}
