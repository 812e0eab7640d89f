package dev.socketbench.experiment.plan;

import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.OptionalDouble;
import java.util.OptionalLong;

/**
 * The network between the sides of a cell on one machine.
 *
 * @param bitsPerSecond empty for no limit on the rate
 * @param lossPercent the frames lost in each direction
 */
public record Link(OptionalLong bitsPerSecond, long rttNanos, double lossPercent) {
  public static final Link LOOPBACK = new Link(OptionalLong.empty(), 0, 0);

  /** Loopback comes first, then the rates rise, and within a rate the delays and losses. */
  public static final Comparator<Link> ORDER =
      Comparator.<Link>comparingLong(link -> link.bitsPerSecond().orElse(0))
          .thenComparingLong(Link::rttNanos)
          .thenComparingDouble(Link::lossPercent);

  /**
   * Whether delay or loss is set. These need the emulator process; the kernel can limit only the
   * rate.
   */
  public boolean requiresWire() {
    return rttNanos > 0 || lossPercent > 0;
  }

  /**
   * Returns how long packet loss alone can stall a connection. TCP retransmits after 200 ms plus
   * one RTT, and doubles the timeout after each further loss of the segment or its ACK. The result
   * covers a sequence of losses with a probability of 1e-6 per exchange.
   */
  public long computeMaxBackoffNanos() {
    double failureProbability = 1 - Math.pow(1 - lossPercent / 100, 2);
    double consecutiveLosses =
        Math.ceil(Math.log(1e-6) / Math.log(Math.min(failureProbability, 0.5)));
    return Math.round((2e8 + rttNanos) * (Math.pow(2, consecutiveLosses) - 1));
  }

  /** Returns the maximum payload throughput per direction, or empty if the rate is unlimited. */
  public OptionalDouble getPayloadBytesPerSecond() {
    // Of each 1,538 bytes on an Ethernet wire, 1,448 are TCP payload.
    return bitsPerSecond.stream().mapToDouble(bitRate -> bitRate / 8.0 * 1448 / 1538).findFirst();
  }

  /** Returns a description such as "1gbit, rtt 10ms". */
  @Override
  public String toString() {
    List<String> descriptionParts = new ArrayList<>();
    if (bitsPerSecond.isPresent() || !requiresWire()) {
      descriptionParts.add(Axis.LINK.formatForDisplay(bitsPerSecond));
    }
    if (rttNanos > 0) {
      descriptionParts.add("rtt " + Axis.RTT.formatForDisplay(rttNanos));
    }
    if (lossPercent > 0) {
      descriptionParts.add("loss " + Axis.LOSS.formatForDisplay(lossPercent));
    }
    return String.join(", ", descriptionParts);
  }
}
