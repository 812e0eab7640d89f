package dev.socketbench.core;

import static dev.socketbench.core.Flow.Step.DONE;
import static dev.socketbench.core.Flow.Step.READ;
import static dev.socketbench.core.Flow.Step.RECONNECT;
import static dev.socketbench.core.Flow.Step.WAIT;
import static dev.socketbench.core.Flow.Step.WRITE;
import static java.nio.charset.StandardCharsets.US_ASCII;
import static org.assertj.core.api.Assertions.assertThat;

import com.sun.management.ThreadMXBean;
import java.io.IOException;
import java.lang.management.ManagementFactory;
import java.nio.ByteBuffer;
import java.util.Map;
import java.util.OptionalInt;
import java.util.concurrent.atomic.AtomicLong;
import javax.net.ssl.SSLException;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** A flow under a protocol, with the test as its model and its server. */
class ProtocolFlowTest {
  private static final String REQUEST = "GET / HTTP/1.1\r\nHost: a\r\n\r\n";
  private static final String OK_REPLY = "HTTP/1.1 200 OK\r\nContent-Length: 2\r\n\r\nok";
  private static final String CLOSE_REPLY = OK_REPLY.replace("OK", "OK\r\nConnection: close");
  private static final String UNAVAILABLE_REPLY = "HTTP/1.1 503 \r\nContent-Length: 4\r\n\r\nbusy";
  private static final String IDLE_TIMEOUT_REPLY = "HTTP/1.1 408 \r\nConnection: close\r\n\r\n";
  private static final Protocol HTTP_PROTOCOL =
      Protocol.http(toBytes(REQUEST), OptionalInt.empty(), toBytes(""));

  private final AtomicLong clock = new AtomicLong();
  private Load load;
  private Flow flow;

  private static byte[] toBytes(String text) {
    return text.getBytes(US_ASCII);
  }

  private void startLoad(Protocol protocol, int pipelineDepth, Limit limit) {
    load = Load.following(ProtocolMix.of(protocol, 1), pipelineDepth, limit, false, clock::get);
    flow = load.flows().get(0);
    load.start(() -> {});
  }

  /** Performs all pending writes, five bytes at a time, and returns the written text. */
  private String drainWrites() {
    StringBuilder writtenText = new StringBuilder();
    while (flow.next() == WRITE) {
      int byteCount = Math.min(5, flow.writeLength());
      writtenText.append(
          new String(flow.payload().array(), flow.writeOffset(), byteCount, US_ASCII));
      flow.wrote(byteCount);
    }
    return writtenText.toString();
  }

  private void expectRequestsAndReply(int requestCount, String replies) {
    assertThat(drainWrites()).isEqualTo(REQUEST.repeat(requestCount));
    flow.received(toBytes(replies), replies.length());
  }

  private void completeReconnect() {
    assertThat(flow.next()).isEqualTo(RECONNECT);
    flow.reconnected();
  }

  private String getFailureMessage() {
    assertThat(flow.next()).isEqualTo(DONE);
    return load.failure().orElseThrow().getMessage();
  }

  @Test
  void requestsPipelinedAfterCloseAreResentWithOriginalStartTime() {
    startLoad(HTTP_PROTOCOL, 3, Limit.ofExchanges(4));
    expectRequestsAndReply(1, OK_REPLY);
    expectRequestsAndReply(3, CLOSE_REPLY + "ignored");
    clock.addAndGet(100);
    completeReconnect();
    expectRequestsAndReply(2, OK_REPLY + OK_REPLY);

    assertThat(flow.next()).isEqualTo(DONE);
    assertThat(load.failure()).isEmpty();
    assertThat(load.latencies().getCountAtValue(100)).isEqualTo(2);
    assertThat(load.replyCounts().statuses()).isEqualTo(Map.of(200, 4L));
    assertThat(load.replyCounts().reconnects()).isEqualTo(1);
    assertThat(load.replyCounts().resent()).isEqualTo(2);
  }

  @Test
  void pipeliningIsDisabledWithoutKeepAlive() {
    startLoad(HTTP_PROTOCOL, 8, Limit.ofExchanges(2));
    expectRequestsAndReply(1, "HTTP/1.0 200 OK\r\n\r\nto the end");
    flow.peerClosed();
    completeReconnect();
    expectRequestsAndReply(1, CLOSE_REPLY);

    assertThat(flow.next()).isEqualTo(DONE);
    assertThat(load.state(0).exchanges()).isEqualTo(2);
  }

  @Test
  void closedIdleConnectionReconnectsWhenRequestIsDue() {
    startLoad(HTTP_PROTOCOL, 1, new Limit(2, Limit.NONE, 1000));
    clock.addAndGet(flow.next() == WAIT ? flow.nanosUntilDue() : 0);
    expectRequestsAndReply(1, OK_REPLY);
    flow.peerClosed();

    assertThat(flow.next()).isEqualTo(WAIT);
    assertThat(flow.connectionEnded()).isTrue();
    clock.addAndGet(flow.nanosUntilDue());
    completeReconnect();
    expectRequestsAndReply(1, OK_REPLY);
    assertThat(load.state(0).exchanges()).isEqualTo(2);
  }

  @Test
  void repliesAreStillReadAfterAWriteFails() {
    startLoad(HTTP_PROTOCOL, 2, Limit.ofExchanges(4));
    expectRequestsAndReply(1, OK_REPLY);
    expectRequestsAndReply(2, OK_REPLY);
    assertThat(flow.next()).isEqualTo(WRITE);
    flow.wrote(3);
    flow.writeFailed(new IOException("Broken pipe"));

    assertThat(flow.next()).isEqualTo(READ);
    expectRequestsAndReply(0, CLOSE_REPLY);
    completeReconnect();
    expectRequestsAndReply(1, OK_REPLY);
    assertThat(load.state(0).exchanges()).isEqualTo(4);
  }

  @Test
  void closeWithoutReplyIsRetriedOnce() {
    startLoad(HTTP_PROTOCOL, 1, Limit.ofExchanges(2));
    expectRequestsAndReply(1, "");
    flow.peerClosed();
    completeReconnect();
    expectRequestsAndReply(1, "");
    flow.readFailed(new IOException("Connection reset"));

    assertThat(getFailureMessage()).endsWith("without replying (Connection reset)");
  }

  @Test
  void truncatedReplyIsFailure() {
    startLoad(HTTP_PROTOCOL, 1, Limit.ofExchanges(2));
    expectRequestsAndReply(1, OK_REPLY);
    expectRequestsAndReply(1, OK_REPLY.substring(0, OK_REPLY.length() - 1));
    flow.peerClosed();

    assertThat(getFailureMessage()).endsWith("in the middle of a reply");
    assertThat(load.state(0).exchanges()).isEqualTo(1);
  }

  @Test
  void unexpectedStatusFailsLoadWithoutCountingExchange() {
    startLoad(HTTP_PROTOCOL, 1, Limit.ofExchanges(2));
    expectRequestsAndReply(1, UNAVAILABLE_REPLY);

    assertThat(getFailureMessage()).contains("503", "'busy'");
    assertThat(load.state(0).exchanges()).isZero();
    assertThat(load.replyCounts().statuses()).isEqualTo(Map.of(503, 1L));
  }

  @Test
  void countedErrorsAreExcludedFromExchangesAndLatencies() {
    startLoad(HTTP_PROTOCOL.countingErrors(), 1, Limit.ofExchanges(2));
    expectRequestsAndReply(1, UNAVAILABLE_REPLY);
    expectRequestsAndReply(1, OK_REPLY);

    assertThat(flow.next()).isEqualTo(DONE);
    assertThat(load.failure()).isEmpty();
    assertThat(load.state(0).exchanges()).isEqualTo(1);
    assertThat(load.latencies().getTotalCount()).isEqualTo(1);
    assertThat(load.replyCounts().errors()).isEqualTo(1);
  }

  @Test
  void fixedReplyMismatchReportsOffset() {
    startLoad(Protocol.raw(toBytes(REQUEST), toBytes("+OK\r\n")), 1, Limit.ofExchanges(2));
    expectRequestsAndReply(1, "+O");
    expectRequestsAndReply(0, "K\r\n");
    expectRequestsAndReply(1, "+QUEUED\r\n");

    assertThat(getFailureMessage()).endsWith("at offset 1: the server sent '+QUEUED\\r\\n'");
    assertThat(load.state(0).exchanges()).isEqualTo(1);
  }

  @Test
  void unsolicitedBytesAreFailure() {
    startLoad(HTTP_PROTOCOL, 1, Limit.ofExchanges(2));
    expectRequestsAndReply(1, OK_REPLY + "!");

    assertThat(getFailureMessage()).endsWith("answer no request: '!'");
  }

  @Test
  void requestDoesNotAllocate() {
    startLoad(
        Protocol.http(toBytes(REQUEST), OptionalInt.of(200), toBytes("ok")),
        1,
        Limit.ofExchanges(Limit.NONE));
    byte[] chunkedReply =
        toBytes("HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\n2\r\nok\r\n0\r\n\r\n");
    ByteBuffer directReply = ByteBuffer.allocateDirect(OK_REPLY.length()).put(toBytes(OK_REPLY));
    ThreadMXBean threadMxBean = (ThreadMXBean) ManagementFactory.getThreadMXBean();
    long initialAllocatedBytes = 0;
    for (int i = -10; i < 20_000; i++) {
      initialAllocatedBytes =
          i == 0 ? threadMxBean.getCurrentThreadAllocatedBytes() : initialAllocatedBytes;
      flow.next();
      flow.wrote(flow.writeLength());
      if (i % 2 == 0) {
        flow.received(chunkedReply, chunkedReply.length);
      } else {
        flow.received(directReply.clear());
      }
    }

    assertThat(threadMxBean.getCurrentThreadAllocatedBytes() - initialAllocatedBytes)
        .isLessThan(20_000);
    assertThat(load.state(0).exchanges()).isEqualTo(20_010);
  }

  @Test
  void onlyUnannouncedCloseDropsPendingRequest() {
    startLoad(HTTP_PROTOCOL, 1, Limit.ofExchanges(4));
    expectRequestsAndReply(1, CLOSE_REPLY);
    completeReconnect();
    expectRequestsAndReply(1, OK_REPLY);
    expectRequestsAndReply(1, "");
    flow.peerClosed();
    completeReconnect();
    expectRequestsAndReply(1, OK_REPLY);

    assertThat(flow.next()).isEqualTo(DONE);
    assertThat(load.replyCounts().reconnects()).isEqualTo(2);
    assertThat(load.replyCounts().dropped()).isEqualTo(1);
  }

  @Test
  void connectionCloseRequestHeaderCausesReconnect() {
    String request = REQUEST.replace("Host: a", "Host: a\r\nconnection: TE, Close");
    startLoad(
        Protocol.http(toBytes(request), OptionalInt.empty(), toBytes("")), 1, Limit.ofExchanges(2));
    assertThat(drainWrites()).isEqualTo(request);
    flow.received(toBytes(OK_REPLY), OK_REPLY.length());

    assertThat(flow.next()).isEqualTo(RECONNECT);
  }

  @Test
  void lineBreaksAfterReplyAreSkippedUpToLimit() {
    startLoad(HTTP_PROTOCOL, 2, Limit.ofExchanges(4));
    expectRequestsAndReply(1, OK_REPLY + "\r\n");
    expectRequestsAndReply(2, OK_REPLY + "\r\n" + OK_REPLY);
    expectRequestsAndReply(1, "\r\n".repeat(3));

    assertThat(load.state(0).exchanges()).isEqualTo(3);
    assertThat(getFailureMessage()).contains("a reply has an invalid status line");
  }

  private void waitUntilDue() {
    clock.addAndGet(flow.next() == WAIT ? flow.nanosUntilDue() : 0);
  }

  private void receiveByteByByte(String text) {
    for (byte value : toBytes(text)) {
      flow.received(new byte[] {value}, 1);
    }
  }

  @ParameterizedTest
  @ValueSource(booleans = {true, false})
  void requestsUnansweredAtUnannouncedCloseAreDroppedAndNotResent(boolean usesHttp) {
    startLoad(
        usesHttp ? HTTP_PROTOCOL : Protocol.raw(toBytes(REQUEST), toBytes(OK_REPLY)),
        3,
        Limit.ofExchanges(5));
    expectRequestsAndReply(1, OK_REPLY);
    expectRequestsAndReply(3, "");
    flow.readFailed(new IOException("Connection reset"));
    completeReconnect();
    expectRequestsAndReply(1, OK_REPLY);

    assertThat(flow.next()).isEqualTo(DONE);
    assertThat(load.failure()).isEmpty();
    assertThat(load.replyCounts().dropped()).isEqualTo(3);
    assertThat(load.replyCounts().resent()).isZero();
    assertThat(load.state(0).exchanges()).isEqualTo(2);
    assertThat(load.latencies().getTotalCount()).isEqualTo(2);
    assertThat(load.windows().getFirst().exchanges()).isEqualTo(2);
  }

  @Test
  void requestsPipelinedBehindWrongFixedReplyAreNotResent() {
    startLoad(
        Protocol.raw(toBytes(REQUEST), toBytes("+OK")).countingErrors(), 3, Limit.ofExchanges(4));
    expectRequestsAndReply(1, "+OK");
    expectRequestsAndReply(3, "-ERR");

    assertThat(flow.next()).isEqualTo(DONE);
    assertThat(load.replyCounts().errors()).isEqualTo(1);
    assertThat(load.replyCounts().dropped()).isEqualTo(2);
  }

  @Test
  void status408OnIdleConnectionCausesReconnect() {
    startLoad(HTTP_PROTOCOL, 1, new Limit(2, Limit.NONE, 1000));
    waitUntilDue();
    expectRequestsAndReply(1, OK_REPLY);
    assertThat(flow.next()).isEqualTo(WAIT);
    receiveByteByByte(IDLE_TIMEOUT_REPLY);
    waitUntilDue();
    completeReconnect();
    expectRequestsAndReply(1, OK_REPLY);

    assertThat(load.replyCounts().statuses()).isEqualTo(Map.of(200, 2L));
    assertThat(load.replyCounts().dropped()).isZero();
    assertThat(load.state(0).receivedBytes()).isEqualTo(2L * OK_REPLY.length());
  }

  @Test
  void status408ThatCrossesRequestDropsIt() {
    startLoad(HTTP_PROTOCOL, 1, new Limit(2, Limit.NONE, 1000));
    waitUntilDue();
    expectRequestsAndReply(1, OK_REPLY);
    waitUntilDue();
    expectRequestsAndReply(1, IDLE_TIMEOUT_REPLY);
    flow.peerClosed();

    assertThat(flow.next()).isEqualTo(DONE);
    assertThat(load.failure()).isEmpty();
    assertThat(load.replyCounts().dropped()).isEqualTo(1);
  }

  @Test
  void status408OnBusyConnectionIsFailure() {
    startLoad(HTTP_PROTOCOL, 1, Limit.ofExchanges(2));
    expectRequestsAndReply(1, OK_REPLY);
    expectRequestsAndReply(1, IDLE_TIMEOUT_REPLY);
    flow.peerClosed();

    assertThat(getFailureMessage()).contains("status 408");
  }

  @Test
  void secondReplyToOneRequestIsFailure() {
    startLoad(HTTP_PROTOCOL, 1, Limit.ofExchanges(2));
    expectRequestsAndReply(1, OK_REPLY + OK_REPLY);

    assertThat(getFailureMessage()).endsWith("status 200 that answers no request");
  }

  @Test
  void emptyLineAfterInterimReplyIsSkipped() {
    String reply = "HTTP/1.1 100 Continue\r\n\r\n\r\n" + OK_REPLY;
    startLoad(HTTP_PROTOCOL, 1, Limit.ofExchanges(2));
    expectRequestsAndReply(1, reply);
    assertThat(drainWrites()).isEqualTo(REQUEST);
    receiveByteByByte(reply);

    assertThat(load.replyCounts().statuses()).isEqualTo(Map.of(200, 2L));
  }

  @Test
  void missingCloseNotifyFailsCloseDelimitedReplyUnderPipelining() {
    startLoad(HTTP_PROTOCOL, 2, Limit.ofExchanges(3));
    expectRequestsAndReply(1, OK_REPLY);
    expectRequestsAndReply(2, "HTTP/1.1 200 OK\r\n\r\ntrunc");
    flow.readFailed(new SSLException("no close_notify"));

    assertThat(getFailureMessage()).endsWith("in the middle of a reply (no close_notify)");
  }

  @ParameterizedTest
  @ValueSource(booleans = {true, false})
  void latencyOfEarlyReplyIncludesUpload(boolean isAsynchronous) {
    startLoad(HTTP_PROTOCOL, 1, Limit.ofExchanges(1));
    assertThat(flow.next()).isEqualTo(WRITE);
    if (isAsynchronous) {
      flow.beginWrite(flow.writeLength());
    }
    receiveByteByByte(OK_REPLY);
    clock.addAndGet(100);
    if (isAsynchronous) {
      flow.endWrite();
    } else {
      assertThat(drainWrites()).isEqualTo(REQUEST);
    }

    assertThat(flow.next()).isEqualTo(DONE);
    assertThat(load.latencies().getCountAtValue(100)).isEqualTo(1);
  }

  @Test
  void idleConnectionIsPolledOnceBeforeNextRequest() {
    startLoad(HTTP_PROTOCOL, 1, new Limit(2, Limit.NONE, 50_000_000));
    waitUntilDue();
    expectRequestsAndReply(1, OK_REPLY);
    assertThat(flow.next()).isEqualTo(WAIT);

    assertThat(flow.getNanosUntilPoll()).isEqualTo(48_000_000);
    clock.addAndGet(48_000_000);
    flow.endPoll();
    assertThat(flow.getNanosUntilPoll()).isEqualTo(Long.MAX_VALUE);
  }
}
