package dev.socketbench.worker;

import static java.util.Objects.requireNonNull;
import static java.util.concurrent.TimeUnit.MICROSECONDS;

import dev.socketbench.core.Load;
import dev.socketbench.linux.WallClock;
import dev.socketbench.worker.protocol.Message;
import dev.socketbench.worker.protocol.SliceSchedule;
import java.io.IOException;
import java.util.HashMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Handles the client's control requests, with one session per contender. */
final class ClientController {
  /**
   * Meters are read this long before a slice boundary, so that reading uses no CPU time in the next
   * slice.
   */
  private static final long METER_READ_MARGIN_NANOS = MICROSECONDS.toNanos(500);

  private final Map<Integer, ClientSession> sessionsByContender = new HashMap<>();

  Message openConnections(Message.Connect request) throws IOException {
    closeSession(request.contender());
    try {
      sessionsByContender.put(request.contender(), new ClientSession(request));
    } catch (IOException e) {
      return TlsProbe.addDiagnosis(FailureClassifier.classifyFailure(e), request);
    }
    return new Message.Done();
  }

  Message monitorTraffic(int contender) throws InterruptedException {
    Message response = getSession(contender).monitorTraffic();
    return response instanceof Message.StallReport
        ? response
        : createResult(
            contender, response instanceof Message.Failed failureResponse ? failureResponse : null);
  }

  Message runSchedule(Message.RunSchedule request) throws InterruptedException {
    SliceSchedule schedule = request.schedule();
    long originNanos = WallClock.toNanoTime(request.startEpochNanos());
    if (!schedule.isAlternating()) {
      // A single contender needs no synchronization, so postpone the start if the request arrived
      // late.
      ClientSession session = getSession(schedule.contenders().getFirst());
      long earliestStartNanos = System.nanoTime() + Load.pollNanos(session.getConnectionCount());
      originNanos += Math.max(0, earliestStartNanos - originNanos);
      session.startSchedule(request.limit(), originNanos, schedule.listSlots());
      WallClock.sleepUntil(originNanos - METER_READ_MARGIN_NANOS);
      session.getMeter().start();
      return new Message.Done();
    }
    for (int contender : schedule.contenders()) {
      if (sessionsByContender.containsKey(contender)) {
        getSession(contender)
            .startSchedule(request.limit(), originNanos, schedule.listContenderSlots(contender));
      }
    }
    // This JVM's usage during a slot is attributed to that slot's contender.
    for (SliceSchedule.Slot slot : schedule.listSlots()) {
      if (sessionsByContender.containsKey(slot.contender())) {
        JvmUsageMeter meter = getSession(slot.contender()).getMeter();
        pollProgressUntil(originNanos + slot.startNanos() - METER_READ_MARGIN_NANOS);
        meter.start();
        pollProgressUntil(originNanos + slot.endNanos() - METER_READ_MARGIN_NANOS);
        meter.stop();
        sessionsByContender.values().forEach(ClientSession::pollProgress);
      }
    }
    // Delays the response, which would take CPU time from the last slices.
    pollProgressUntil(originNanos + schedule.getTotalNanos());
    return new Message.Done();
  }

  /**
   * Sleeps until {@code nanoTime}, and polls the connections at the same interval as in an unsliced
   * trial.
   */
  private void pollProgressUntil(long nanoTime) throws InterruptedException {
    while (nanoTime - System.nanoTime() > 2 * Watchdog.POLL_INTERVAL.toNanos()) {
      Thread.sleep(Watchdog.POLL_INTERVAL);
      sessionsByContender.values().forEach(ClientSession::pollProgress);
    }
    WallClock.sleepUntil(nanoTime);
  }

  Message drainReplies(int contender) throws InterruptedException {
    return getSession(contender).drainReplies();
  }

  Message createResult(int contender, Message.@Nullable Failed failure) {
    ClientSession clientSession = getSession(contender);
    int totalThreadCount =
        sessionsByContender.values().stream().mapToInt(ClientSession::getThreadCount).sum();
    return clientSession.createResult(
        failure,
        sessionsByContender.size() == 1,
        totalThreadCount - clientSession.getThreadCount());
  }

  private ClientSession getSession(int contender) {
    return requireNonNull(sessionsByContender.get(contender), "the contender is not connected");
  }

  boolean hasOpenSessions() {
    return !sessionsByContender.isEmpty();
  }

  void closeSession(int contender) throws IOException {
    ClientSession clientSession = sessionsByContender.remove(contender);
    if (clientSession != null) {
      clientSession.close();
    }
  }
}
