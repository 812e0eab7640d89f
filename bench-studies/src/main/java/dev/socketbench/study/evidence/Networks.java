package dev.socketbench.study.evidence;

import dev.socketbench.experiment.plan.Link;
import dev.socketbench.experiment.store.RunInfo;
import java.util.OptionalLong;

/** The {@code --link} values that the studies use. */
public final class Networks {

  public static final OptionalLong FAST_ETHERNET = OptionalLong.of(100_000_000);
  public static final OptionalLong GIGABIT = OptionalLong.of(1_000_000_000);

  private Networks() {}

  /** Returns a noun phrase for the network, such as "loopback" or "the real network". */
  public static String describeNetwork(RunInfo runInfo, Link link) {
    if (link.requiresWire()) {
      return "an emulated wire (" + link + ")";
    }
    return link.bitsPerSecond().isPresent()
        ? "an emulated " + link + " link"
        : runInfo.hasRemoteHost() ? "the real network" : "loopback";
  }
}
