package dev.socketbench.experiment.trial;

import static java.util.Comparator.comparingLong;
import static java.util.Objects.requireNonNull;

import com.fasterxml.jackson.annotation.JsonProperty;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * One round's search for the highest rate that meets the SLO.
 *
 * @param perSecond the highest rate that was confirmed to meet the SLO, or null if there is none
 * @param closedLoopPerSecond the closed-loop throughput, which is the search's starting point
 * @param probes every tested rate, in chronological order
 */
public record Capacity(@Nullable Long perSecond, double closedLoopPerSecond, List<Probe> probes) {
  /** A rate counts as sustained if at least this fraction of it is achieved. */
  public static final double MIN_SUSTAINED_RATE_FRACTION = 0.98;

  /**
   * The result of testing one rate.
   *
   * @param latencyNanos the latency at the SLO's percentile
   * @param met whether the latency met the SLO and the rate was sustained
   * @param serverUtilization the server's CPU utilization, from 0 to 1
   * @param clientUtilization the client's CPU utilization, from 0 to 1
   */
  public record Probe(
      long rate,
      @JsonProperty("reachedPerSecond") double achievedPerSecond,
      long latencyNanos,
      boolean met,
      @JsonProperty("serverShare") double serverUtilization,
      @JsonProperty("clientShare") double clientUtilization) {}

  public Capacity {
    probes = List.copyOf(requireNonNull(probes, "capacity.probes is missing"));
  }

  /**
   * Returns the failed probe with the lowest rate above the capacity, which identifies the
   * bottleneck.
   */
  public Optional<Probe> findLowestFailedProbe() {
    return probes.stream()
        .filter(probe -> !probe.met() && (perSecond == null || probe.rate() > perSecond))
        .min(comparingLong(Probe::rate));
  }
}
