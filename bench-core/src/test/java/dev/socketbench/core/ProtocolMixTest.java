package dev.socketbench.core;

import static java.nio.charset.StandardCharsets.US_ASCII;
import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.withinPercentage;

import com.sun.management.ThreadMXBean;
import java.lang.management.ManagementFactory;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import java.util.OptionalInt;
import java.util.PriorityQueue;
import java.util.Queue;
import java.util.UUID;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

/** Runs mixes against a simulated server, on a simulated clock. */
class ProtocolMixTest {
  private static final byte[] OK_REPLY =
      "HTTP/1.1 200 OK\r\nContent-Length: 0\r\n\r\n".getBytes(US_ASCII);
  private static final long FAST_NANOS = MILLISECONDS.toNanos(1);
  private static final long SLOW_NANOS = MILLISECONDS.toNanos(100);
  private static final Limit TWO_SECONDS = new Limit(Limit.NONE, SECONDS.toNanos(2), 0);

  private record Event(long nanos, long order, int flowIndex, boolean isReply)
      implements Comparable<Event> {
    @Override
    public int compareTo(Event other) {
      return nanos != other.nanos
          ? Long.compare(nanos, other.nanos)
          : Long.compare(order, other.order);
    }
  }

  private final List<String> receivedRequests = new ArrayList<>();
  private long nowNanos;
  private long eventCount;
  private int threadCount = Integer.MAX_VALUE;
  private int pipeline = 1;

  private static RequestTemplate.Part createText(String text) {
    return new RequestTemplate.Text(text.getBytes(US_ASCII));
  }

  private static ProtocolMix.Request createRequest(
      String name, int weight, int connections, RequestTemplate.Part... body) {
    RequestTemplate template =
        new RequestTemplate(
            List.of(
                createText("POST /" + name + " HTTP/1.1\r\nContent-Length: "),
                new RequestTemplate.BodyLength(),
                createText("\r\n\r\n")),
            List.of(body));
    return new ProtocolMix.Request(
        name, Protocol.http(template, OptionalInt.empty(), new byte[0]), weight, connections);
  }

  private static ProtocolMix createMix(
      int sharedConnections, boolean isOpenLoop, ProtocolMix.Request... requests) {
    return new ProtocolMix(
        List.of(requests), sharedConnections, isOpenLoop, ProtocolMix.Partition.SINGLE_HOST);
  }

  private static Limit createOpenLoop(int ratePerSecond, int connectionCount) {
    return new Limit(
        Limit.NONE,
        SECONDS.toNanos(2),
        SECONDS.toNanos(connectionCount) / ratePerSecond,
        Arrivals.EVEN.forConnections(0, connectionCount));
  }

  /** Runs a lead-in of {@code leadInExchanges} and then one window of {@code limit}. */
  private List<Load.RequestResult> measure(ProtocolMix mix, Limit limit, int leadInExchanges) {
    Load load =
        Load.following(mix, pipeline, Limit.ofExchanges(leadInExchanges), true, () -> nowNanos);
    load.start(() -> load.flows().forEach(Flow::readsWhileWaiting));
    simulatePhase(load);
    receivedRequests.clear();
    load.proceed(limit, load.elapsedNanos());
    simulatePhase(load);
    assertThat(load.failure()).isEmpty();
    return load.requestResults();
  }

  /** The server answers each connection in order, on a pool of {@code threadCount} threads. */
  private void simulatePhase(Load load) {
    Queue<Event> events = new PriorityQueue<>();
    Queue<Long> threadFreeNanos = new PriorityQueue<>();
    long[] lastReplyNanos = new long[load.flows().size()];
    IntStream.range(0, lastReplyNanos.length)
        .forEach(i -> events.add(new Event(nowNanos, eventCount++, i, false)));
    while (!events.isEmpty()) {
      Event event = events.remove();
      nowNanos = event.nanos();
      int flowIndex = event.flowIndex();
      Flow flow = load.flows().get(flowIndex);
      if (event.isReply()) {
        flow.received(OK_REPLY, OK_REPLY.length);
      }
      while (flow.next() == Flow.Step.WRITE) {
        String request = readRequest(flow);
        receivedRequests.add(request);
        long startNanos = Math.max(nowNanos, lastReplyNanos[flowIndex]);
        if (threadFreeNanos.size() == threadCount) {
          startNanos = Math.max(startNanos, threadFreeNanos.remove());
        }
        lastReplyNanos[flowIndex] =
            startNanos + (request.startsWith("POST /slow") ? SLOW_NANOS : FAST_NANOS);
        threadFreeNanos.add(lastReplyNanos[flowIndex]);
        events.add(new Event(lastReplyNanos[flowIndex], eventCount++, flowIndex, true));
      }
      if (flow.next() == Flow.Step.WAIT && !flow.schedule.isFinished()) {
        events.add(new Event(nowNanos + flow.nanosUntilDue(), eventCount++, flowIndex, false));
      }
    }
  }

  /** Reads from the direct buffer, which most models write from, and compares it with the array. */
  private static String readRequest(Flow flow) {
    ByteBuffer bytes = flow.payload().newDirectView().slice(flow.writeOffset(), flow.writeLength());
    String request = US_ASCII.decode(bytes).toString();
    assertThat(new String(flow.payload().array(), flow.writeOffset(), flow.writeLength(), US_ASCII))
        .isEqualTo(request);
    flow.wrote(flow.writeLength());
    return request;
  }

  private List<String> listBodies() {
    return receivedRequests.stream().map(request -> request.split("\r\n\r\n", 2)[1]).toList();
  }

  @Test
  void weightsAreMetInClosedAndOpenLoops() {
    for (boolean isOpenLoop : List.of(false, true)) {
      List<Load.RequestResult> results =
          measure(
              createMix(
                  16,
                  isOpenLoop,
                  createRequest("a", 94, 0),
                  createRequest("b", 5, 0),
                  createRequest("c", 1, 0)),
              isOpenLoop ? createOpenLoop(2000, 16) : TWO_SECONDS,
              1);

      double totalCount = receivedRequests.size();
      assertThat(results.get(1).exchanges() / totalCount).isCloseTo(0.05, withinPercentage(1));
      assertThat(results.get(2).exchanges() / totalCount).isCloseTo(0.01, withinPercentage(1));
      assertThat(receivedRequests)
          .filteredOn(request -> request.startsWith("POST /c "))
          .hasSize((int) results.get(2).exchanges());
    }
  }

  @Test
  void fastRequestIsNotPipelinedBehindSlowOne() {
    pipeline = 4;
    List<Load.RequestResult> results =
        measure(
            createMix(2, false, createRequest("fast", 3, 0), createRequest("slow", 1, 0)),
            TWO_SECONDS,
            1);

    assertThat((double) results.get(0).latencies().getMaxValue())
        .isCloseTo(4.0 * FAST_NANOS, withinPercentage(1));
  }

  @Test
  void openLoopLatencyExcludesWaitForOtherRequest() {
    List<Load.RequestResult> results =
        measure(
            createMix(2, true, createRequest("fast", 9, 0), createRequest("slow", 1, 0)),
            createOpenLoop(200, 2),
            1);

    assertThat((double) results.get(0).latencies().getMaxValue())
        .isCloseTo((double) FAST_NANOS, withinPercentage(1));
    assertThat(results.get(0).exchangesPerSecond()).isCloseTo(180, withinPercentage(1));
    // The slow request is due 20 times a second and served 10 times, and its own backlog counts.
    assertThat(results.get(1).exchangesPerSecond()).isCloseTo(10, withinPercentage(5));
    assertThat(results.get(1).latencies().getMaxValue()).isGreaterThan(SECONDS.toNanos(1));
  }

  @Test
  void throughputIsUnbiasedByLastSlowReply() {
    Limit limit = new Limit(Limit.NONE, MILLISECONDS.toNanos(510), 0);
    List<Load.RequestResult> results =
        measure(
            createMix(4, false, createRequest("fast", 1, 0), createRequest("slow", 0, 40)),
            limit,
            1);

    assertThat(results.get(0).exchangesPerSecond()).isCloseTo(4000, withinPercentage(0.1));
    assertThat(results.get(1).exchangesPerSecond()).isCloseTo(400, withinPercentage(0.1));
  }

  @Test
  void shortWindowOnFullThreadPoolAgreesWithLongOne() {
    threadCount = 200;
    ProtocolMix mix =
        createMix(16, false, createRequest("fast", 1, 0), createRequest("slow", 0, 400));

    List<Load.RequestResult> shortResults = measure(mix, TWO_SECONDS, 1);
    List<Load.RequestResult> longResults =
        measure(mix, new Limit(Limit.NONE, SECONDS.toNanos(30), 0), 1);

    for (int i = 0; i < 2; i++) {
      assertThat(shortResults.get(i).exchangesPerSecond())
          .isCloseTo(longResults.get(i).exchangesPerSecond(), withinPercentage(3));
    }
    assertThat(shortResults.get(1).exchangesPerSecond()).isCloseTo(2000, withinPercentage(1));
  }

  @Test
  void dedicatedConnectionsKeepSendingUntilBacklogIsSent() {
    threadCount = 20;
    List<Load.RequestResult> results =
        measure(
            createMix(4, true, createRequest("fast", 1, 0), createRequest("slow", 0, 40)),
            createOpenLoop(1000, 44),
            1);

    // Each of the four connections waits for at least one slow request's duration.
    assertThat(results.get(0).exchangesPerSecond()).isBetween(20.0, 45.0);
    assertThat(results.get(1).exchangesPerSecond()).isCloseTo(200, withinPercentage(2));
  }

  @Test
  void hostsDivideEveryGroupAndTogetherSendEachArrivalOnce() {
    List<Load.RequestResult> results = new ArrayList<>();
    for (int hostIndex = 0; hostIndex < 2; hostIndex++) {
      var partition =
          new ProtocolMix.Partition(hostIndex, 2, 7, new ProtocolMix.Sequence(hostIndex, 2));
      var requests =
          List.of(createRequest("a", 9, 0), createRequest("b", 1, 0), createRequest("slow", 0, 4));
      results.addAll(
          measure(new ProtocolMix(requests, 5, true, partition), createOpenLoop(500, 9), 1));
    }

    assertThat(results).allMatch(result -> result.exchanges() > 0);
    assertThat(results.get(0).exchanges() + results.get(3).exchanges()).isEqualTo(900);
    assertThat(results.get(1).exchanges() + results.get(4).exchanges()).isEqualTo(100);
  }

  @Test
  void placeholdersCoverTheirRangeAndSetContentLength() {
    measure(
        createMix(3, false, createRequest("a", 1, 0, new Placeholder.RandomInt(-12, 101))),
        Limit.ofExchanges(1000),
        1);

    assertThat(listBodies())
        .hasSameElementsAs(IntStream.rangeClosed(-12, 101).mapToObj(String::valueOf).toList());
    assertThat(receivedRequests)
        .allMatch(request ->
            request.contains("Length: " + request.split("\r\n\r\n", 2)[1].length() + "\r\n"));
  }

  @Test
  void seededValuesIgnoreLeadInLengthAndUuidsNeverRepeat() {
    ProtocolMix mix =
        createMix(
            1,
            false,
            createRequest(
                "a",
                2,
                0,
                new Placeholder.RandomInt(1, 1_000_000),
                createText(" "),
                new Placeholder.RandomUuid()),
            createRequest("b", 1, 0, createText("fixed "), new Placeholder.RandomUuid()));
    List<String> seededValues = new ArrayList<>();
    List<UUID> uuids = new ArrayList<>();
    for (int leadInExchanges : List.of(1, 5)) {
      measure(mix, Limit.ofExchanges(50), leadInExchanges);
      for (String body : listBodies()) {
        seededValues.add(body.substring(0, body.indexOf(' ')));
        uuids.add(UUID.fromString(body.substring(body.indexOf(' ') + 1)));
      }
    }

    assertThat(seededValues.subList(50, 100)).isEqualTo(seededValues.subList(0, 50));
    assertThat(uuids)
        .doesNotHaveDuplicates()
        .allMatch(uuid -> uuid.version() == 4 && uuid.variant() == 2);
  }

  @Test
  void requestBehindAnnouncedCloseIsSentWithNewSequenceNumber() {
    ProtocolMix mix =
        createMix(1, false, createRequest("a", 1, 0, new Placeholder.SequenceNumber()));
    Load load = Load.following(mix, 2, Limit.ofExchanges(3), false, () -> 0);
    Flow flow = load.flows().getFirst();
    byte[] closeReply =
        "HTTP/1.1 200 OK\r\nConnection: close\r\nContent-Length: 0\r\n\r\n".getBytes(US_ASCII);

    for (byte[] reply : List.of(OK_REPLY, closeReply, OK_REPLY)) {
      if (flow.next() == Flow.Step.RECONNECT) {
        flow.reconnected();
      }
      while (flow.next() == Flow.Step.WRITE) {
        receivedRequests.add(readRequest(flow));
      }
      flow.received(reply, reply.length);
    }

    assertThat(listBodies()).containsExactly("0", "1", "2", "3");
    assertThat(load.replyCounts().resent()).isEqualTo(1);
  }

  @Test
  void eachRequestHasItsOwnCheckAndFailsByName() {
    byte[] request = "GET / HTTP/1.1\r\n\r\n".getBytes(US_ASCII);
    var order =
        new ProtocolMix.Request(
            "order", Protocol.http(request, OptionalInt.of(201), new byte[0]), 1, 0);
    Load load =
        Load.following(
            createMix(1, false, createRequest("item", 1, 0), order),
            1,
            Limit.ofExchanges(2),
            false,
            () -> nowNanos);

    simulatePhase(load);

    assertThat(load.failure().orElseThrow())
        .hasMessageStartingWith("request order: ")
        .hasMessageContaining("201");
    assertThat(load.requestResults())
        .map(result -> result.replies().errors())
        .containsExactly(0L, 1L);
  }

  @Test
  void mixWithPlaceholdersAllocatesNothingPerRequest() {
    var lines = new Placeholder.RandomLine(List.of(new byte[] {'a'}, new byte[] {'b', 'c'}));
    ProtocolMix mix =
        createMix(
            1,
            false,
            createRequest("a", 9, 0, new Placeholder.RandomInt(1, 20_000), lines),
            createRequest(
                "b", 1, 0, new Placeholder.RandomUuid(), new Placeholder.SequenceNumber()));
    Load load =
        Load.following(
            mix, 1, new Limit(Limit.NONE, SECONDS.toNanos(1), 0), false, () -> nowNanos += 1000);
    load.start(() -> {});
    Flow flow = load.flows().getFirst();
    ThreadMXBean threads = (ThreadMXBean) ManagementFactory.getThreadMXBean();

    // The first batch loads classes and links call sites.
    long allocatedBytes = 0;
    for (int batch = 0; batch < 2; batch++) {
      allocatedBytes = -threads.getCurrentThreadAllocatedBytes();
      for (int i = 0; i < 100_000; i++) {
        flow.next();
        flow.wrote(flow.writeLength());
        flow.received(OK_REPLY, OK_REPLY.length);
      }
      allocatedBytes += threads.getCurrentThreadAllocatedBytes();
    }

    assertThat(load.state(0).exchanges()).isEqualTo(200_000);
    assertThat(allocatedBytes).isLessThan(100_000);
  }
}
