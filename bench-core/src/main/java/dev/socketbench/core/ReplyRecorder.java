package dev.socketbench.core;

import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.concurrent.atomic.AtomicReference;
import java.util.concurrent.atomic.LongAdder;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The mutable reply counters of a load with a {@link Protocol}, excluding any lead-in. They are
 * exact once the flows have stopped.
 */
final class ReplyRecorder {
  private final LongAdder[] countsByStatus =
      Stream.generate(LongAdder::new).limit(1000).toArray(LongAdder[]::new);
  private final LongAdder bodyBytes = new LongAdder();
  private final LongAdder emptyBodyCount = new LongAdder();
  private final LongAdder errorCount = new LongAdder();
  private final LongAdder reconnectCount = new LongAdder();
  private final LongAdder resentCount = new LongAdder();
  private final LongAdder droppedCount = new LongAdder();
  private final AtomicReference<@Nullable String> firstError = new AtomicReference<>();
  private long leadInReplies;

  void addReply(int status, long replyBodyBytes, @Nullable String validationError) {
    bodyBytes.add(replyBodyBytes);
    countsByStatus[status].increment();
    // A protocol without statuses has no bodies.
    if (status != 0 && replyBodyBytes == 0) {
      emptyBodyCount.increment();
    }
    if (validationError != null) {
      errorCount.increment();
      firstError.compareAndSet(null, validationError);
    }
  }

  void addReconnect() {
    reconnectCount.increment();
  }

  void addResent(int requestCount) {
    resentCount.add(requestCount);
  }

  void addDropped(int requestCount) {
    droppedCount.add(requestCount);
  }

  void endLeadIn() {
    leadInReplies = countTotalReplies();
    Stream.concat(
            Stream.of(countsByStatus),
            Stream.of(
                bodyBytes, emptyBodyCount, errorCount, reconnectCount, resentCount, droppedCount))
        .forEach(LongAdder::reset);
    firstError.set(null);
  }

  /** Counts the complete replies, including those of the lead-in. */
  private long countTotalReplies() {
    return leadInReplies + Stream.of(countsByStatus).mapToLong(LongAdder::sum).sum();
  }

  Optional<String> findFirstError() {
    return Optional.ofNullable(firstError.get());
  }

  Replies takeSnapshot() {
    Map<Integer, Long> statuses = new TreeMap<>();
    // Index 0 counts the replies of a protocol without statuses.
    for (int status = 1; status < countsByStatus.length; status++) {
      if (countsByStatus[status].sum() > 0) {
        statuses.put(status, countsByStatus[status].sum());
      }
    }
    return new Replies(
        statuses,
        errorCount.sum(),
        reconnectCount.sum(),
        resentCount.sum(),
        droppedCount.sum(),
        countTotalReplies(),
        bodyBytes.sum(),
        emptyBodyCount.sum());
  }
}
