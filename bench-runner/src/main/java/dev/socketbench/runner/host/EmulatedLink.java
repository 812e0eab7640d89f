package dev.socketbench.runner.host;

import dev.socketbench.experiment.plan.Link;
import java.io.IOException;
import java.util.List;
import java.util.Optional;

/**
 * An Ethernet between two network namespaces. With only a rate it is a veth pair with a token
 * bucket on each end, and with a delay or a loss it is a {@link NetworkEmulator}.
 */
final class EmulatedLink implements AutoCloseable {
  /** Preamble, checksum and the gap between frames, which the kernel's packet lengths leave out. */
  private static final int FRAME_OVERHEAD_BYTES = 24;

  private static final long FRAME_BYTES = 1538;

  private final Namespaces namespaces;
  private final Optional<NetworkEmulator> emulator;

  private EmulatedLink(Namespaces namespaces, Optional<NetworkEmulator> emulator) {
    this.namespaces = namespaces;
    this.emulator = emulator;
  }

  /**
   * Creates a link. On failure, the exception message gives the cause and the remedy.
   *
   * @param emulatorCpus the CPUs for the emulator process, or an empty list to leave it unpinned
   */
  static EmulatedLink openLink(Link link, long seed, List<Integer> emulatorCpus)
      throws IOException {
    Namespaces namespaces = Namespaces.createNamespaces();
    try {
      if (link.requiresWire()) {
        NetworkEmulator emulator = new NetworkEmulator(namespaces, link, seed, emulatorCpus);
        emulator.ensureWorkerRunning();
        return new EmulatedLink(namespaces, Optional.of(emulator));
      }
      createShapedVethPair(namespaces, link.bitsPerSecond().getAsLong());
      return new EmulatedLink(namespaces, Optional.empty());
    } catch (IOException e) {
      namespaces.close();
      throw e;
    }
  }

  private static void createShapedVethPair(Namespaces namespaces, long bitsPerSecond)
      throws IOException {
    try {
      long clientPid = namespaces.getHolderPid(LinkSide.CLIENT);
      namespaces.runCommand(
          LinkSide.SERVER, "ip", "link add wire type veth peer name wire netns " + clientPid);
      for (LinkSide side : LinkSide.values()) {
        namespaces.configureDevice(side, "wire", "");
        namespaces.runCommand(
            side,
            "tc",
            "qdisc add dev wire root tbf rate %sbit burst %s latency 50ms overhead %s"
                .formatted(bitsPerSecond, computeBurstBytes(bitsPerSecond), FRAME_OVERHEAD_BYTES));
      }
    } catch (IOException e) {
      throw new IOException(
          "cannot make a shaped veth pair ("
              + e.getMessage()
              + "); run sudo modprobe -a veth sch_tbf, or run under sudo",
          e);
    }
  }

  /**
   * The burst must cover a late timer, but is transmitted without delay. So it scales with {@code
   * bitsPerSecond}: 16 KiB at 1 Gbit/s, and at least two frames.
   */
  static long computeBurstBytes(long bitsPerSecond) {
    return Math.max(2 * FRAME_BYTES, Math.round(16 * 1024 * (bitsPerSecond / 1e9)));
  }

  /** Returns the prefix that runs a command in the namespace of {@code side}. */
  List<String> getCommandPrefix(LinkSide side) {
    return namespaces.getCommandPrefix(side);
  }

  Optional<NetworkEmulator> findEmulator() {
    return emulator;
  }

  @Override
  public void close() {
    emulator.ifPresent(NetworkEmulator::stopWorker);
    namespaces.close();
  }
}
