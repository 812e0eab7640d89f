package dev.socketbench.runner.host;

import dev.socketbench.experiment.plan.Cell;
import dev.socketbench.experiment.plan.Link;
import dev.socketbench.experiment.plan.Options;
import dev.socketbench.experiment.plan.SettingValues;
import java.time.Duration;
import java.util.Collections;
import java.util.List;

/**
 * The timeout settings of a run.
 *
 * @param stallTimeout how long a connection must be blocked in a write before it is checked for a
 *     deadlock
 * @param replyTimeout how long a server may send nothing, without evidence of a deadlock, before it
 *     counts as stalled
 */
public record Timeouts(Duration stallTimeout, Duration replyTimeout, Duration trialTimeout) {
  /** A slow reply is indistinguishable from a frozen server, so this default is long. */
  private static final Duration DEFAULT_REPLY_TIMEOUT = Duration.ofSeconds(30);

  /**
   * The timeouts of a request to a worker.
   *
   * @param heartbeatTimeout the maximum interval between heartbeats
   * @param responseTimeout the maximum time until the response, even with heartbeats
   */
  public record RpcTimeout(Duration heartbeatTimeout, Duration responseTimeout) {
    public RpcTimeout plus(Duration extraTime) {
      return new RpcTimeout(heartbeatTimeout, responseTimeout.plus(extraTime));
    }
  }

  public static Timeouts of(SettingValues settingValues) {
    Duration stallTimeout = Duration.ofNanos(settingValues.get(Options.STALL_TIMEOUT));
    return new Timeouts(
        stallTimeout,
        settingValues.hasSetting(Options.STALL_TIMEOUT) ? stallTimeout : DEFAULT_REPLY_TIMEOUT,
        Duration.ofNanos(settingValues.get(Options.TRIAL_TIMEOUT)));
  }

  /**
   * Returns the timeout for opening or closing connections. It grows with the socket count, because
   * thousands of runnable threads delay scheduling.
   */
  public RpcTimeout getSetupTimeout(Cell cell) {
    return new RpcTimeout(
        replyTimeout.plusSeconds(4).plusMillis(2L * cell.getSocketCount()),
        replyTimeout
            .plusSeconds(15)
            .plusMillis(20L * cell.getSocketCount())
            .plus(estimateHandshakeTime(cell)));
  }

  /** Connections open sequentially, and TCP retransmits a lost SYN after a second or more. */
  private static Duration estimateHandshakeTime(Cell cell) {
    Link link = cell.getLink();
    return Duration.ofNanos((cell.usesTls() ? 4 : 2) * link.rttNanos())
        .plusMillis(Math.round(100 * link.lossPercent()))
        .multipliedBy(cell.getSocketCount());
  }

  /** How long a program may take to listen: 60 s, or ten times an explicit stall timeout. */
  public Duration getListenTimeout() {
    return Collections.max(List.of(stallTimeout.multipliedBy(10), replyTimeout.multipliedBy(2)));
  }

  /** Returns the timeout for the traffic of {@code cell}. */
  public RpcTimeout getTrafficTimeout(Cell cell) {
    return getSetupTimeout(cell).plus(trialTimeout);
  }
}
