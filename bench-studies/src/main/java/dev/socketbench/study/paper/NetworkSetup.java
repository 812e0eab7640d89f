package dev.socketbench.study.paper;

import static dev.socketbench.experiment.plan.Axis.BUFFER;
import static dev.socketbench.experiment.plan.Axis.CLIENT;
import static dev.socketbench.experiment.plan.Axis.CONNECTIONS;
import static dev.socketbench.experiment.plan.Axis.CORES;
import static dev.socketbench.experiment.plan.Axis.SERVER;
import static dev.socketbench.experiment.plan.Axis.SERVER_BUFFER;
import static dev.socketbench.experiment.plan.Axis.SOCKET_BUFFER;

import dev.socketbench.experiment.plan.Link;
import dev.socketbench.experiment.store.RunInfo;
import dev.socketbench.experiment.text.Units;
import dev.socketbench.experiment.trial.Outcome;
import dev.socketbench.experiment.value.Cores;
import dev.socketbench.study.evidence.Networks;
import dev.socketbench.study.evidence.TrialSelection;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;

/**
 * The trials on one network with one socket buffer size.
 *
 * @param selection the trials for all core counts
 */
record NetworkSetup(RunInfo runInfo, Link link, long socketBufferBytes, TrialSelection selection) {
  static final List<Long> LOW_THREAD_COUNTS = List.of(1L, 4L);
  static final List<Long> THREAD_COUNTS = List.of(1L, 4L, 8L, 16L, 32L, 64L);

  /** The paper's nominal socket buffer size, which is the Windows XP default. */
  static final long NOMINAL_SOCKET_BUFFER_BYTES = 8192;

  private static final long MAX_LAN_RTT_NANOS = 1_000_000;

  /**
   * Returns the measured setups, sorted by descending similarity to the paper's network. The list
   * is never empty.
   */
  static List<NetworkSetup> listSetups(RunInfo runInfo, TrialSelection trials) {
    List<NetworkSetup> setups = new ArrayList<>();
    for (Link link : trials.listLinks()) {
      for (TrialSelection groupTrials :
          trials.filterByLink(link).filterByNonDefault(SOCKET_BUFFER).splitByAxis(SOCKET_BUFFER)) {
        long bufferBytes = groupTrials.getFirstCell().get(SOCKET_BUFFER).getAsLong();
        if (link.requiresWire() || bufferBytes == NOMINAL_SOCKET_BUFFER_BYTES) {
          setups.add(new NetworkSetup(runInfo, link, bufferBytes, groupTrials));
        }
      }
    }
    setups.sort(
        Comparator.comparing((NetworkSetup setup) -> setup.link.requiresWire())
            .thenComparing(setup -> setup.link.bitsPerSecond().equals(Networks.GIGABIT))
            .thenComparing(NetworkSetup::link, Link.ORDER)
            .thenComparingLong(NetworkSetup::socketBufferBytes)
            .reversed());
    if (setups.isEmpty()) {
      TrialSelection emptySelection = trials.filter(_ -> false);
      setups.add(
          new NetworkSetup(runInfo, Link.LOOPBACK, NOMINAL_SOCKET_BUFFER_BYTES, emptySelection));
    }
    return setups;
  }

  /**
   * Selects trials with {@code model} on both sides and equal buffers. ERROR trials are excluded
   * because a worker failure is not evidence about a model.
   */
  TrialSelection selectTrials(String model, Cores cores) {
    return selection
        .filterByValue(CORES, cores)
        .filterByValue(SERVER, model)
        .filterByValue(CLIENT, model)
        .filterByDefault(SERVER_BUFFER)
        .filter(trial -> trial.result().getOutcome() != Outcome.ERROR);
  }

  /** Returns a display name such as "our emulated LAN". */
  String getName() {
    if (link.equals(Link.LOOPBACK)) {
      return runInfo.hasRemoteHost() ? "our real network" : "our loopback";
    }
    return link.requiresWire() && link.rttNanos() <= MAX_LAN_RTT_NANOS
        ? "our emulated LAN"
        : "our emulated link";
  }

  /**
   * Returns the name with the link and buffer settings, which distinguish setups of the same name.
   */
  String getFullName() {
    return "%s (%s%s socket buffers)"
        .formatted(
            getName(),
            link.equals(Link.LOOPBACK) ? "" : link + ", ",
            Units.formatSize(socketBufferBytes));
  }

  boolean isLoopback() {
    return link.equals(Link.LOOPBACK) && !runInfo.hasRemoteHost();
  }

  Cores getMaxCores() {
    return selection.listValues(CORES).stream()
        .max(CORES.getComparator())
        .orElse(Cores.Keyword.AUTO);
  }

  /** Selects the trials with the highest core count, on which claims are evaluated. */
  TrialSelection selectMaxCoreTrials() {
    return selection.filterByValue(CORES, getMaxCores());
  }

  TrialSelection selectTrials(String model) {
    return selectTrials(model, getMaxCores());
  }

  TrialSelection selectTrials(String model, long bufferBytes, List<Long> threadCounts) {
    return selectTrials(model)
        .filterByValue(BUFFER, bufferBytes)
        .filterByValues(CONNECTIONS, threadCounts);
  }
}
