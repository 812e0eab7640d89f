package dev.socketbench.experiment.trial;

import com.fasterxml.jackson.annotation.JsonUnwrapped;
import dev.socketbench.core.Replies;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The traffic of one request of a mix.
 *
 * @param exchanges the valid replies. Over all requests they sum to the trial's exchanges.
 * @param exchangesPerSecond the throughput while every request of the mix was being sent. The
 *     trial's elapsed time also includes the ramp-up and the wait for the slowest last reply.
 * @param latency round-trip times in nanoseconds, without the ramp-up; see {@link HistogramCodec}
 * @param bytes the request bytes sent
 * @param replyBytes the bytes received, including headers
 */
public record RequestTraffic(
    long exchanges,
    double exchangesPerSecond,
    @Nullable String latency,
    long bytes,
    long replyBytes,
    @JsonUnwrapped Replies replies) {

  /** Adds the traffic of another client host, or of another session; see {@link #averageOver}. */
  RequestTraffic plus(RequestTraffic other) {
    return new RequestTraffic(
        exchanges + other.exchanges,
        exchangesPerSecond + other.exchangesPerSecond,
        HistogramCodec.encodeIfNotEmpty(
            HistogramCodec.mergeHistograms(
                Stream.concat(Stream.ofNullable(latency), Stream.ofNullable(other.latency)))),
        bytes + other.bytes,
        replyBytes + other.replyBytes,
        replies.plus(other.replies));
  }

  /**
   * Turns a sum of the throughputs of {@code sessionCount} equally long sessions into their mean.
   */
  RequestTraffic averageOver(int sessionCount) {
    return new RequestTraffic(
        exchanges, exchangesPerSecond / sessionCount, latency, bytes, replyBytes, replies);
  }

  /** Returns this traffic with the elapsed time that {@code exchangesPerSecond} implies. */
  Measurement.Traffic toTraffic(long trialNanos) {
    long elapsedNanos =
        exchangesPerSecond > 0 ? Math.round(exchanges * 1e9 / exchangesPerSecond) : trialNanos;
    return new Measurement.Traffic(bytes, exchanges, elapsedNanos, latency, replyBytes, replies);
  }
}
