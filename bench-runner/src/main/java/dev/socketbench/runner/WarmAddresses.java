package dev.socketbench.runner;

import dev.socketbench.experiment.plan.Cell;
import dev.socketbench.runner.host.Worker;
import dev.socketbench.runner.schedule.WarmUp;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/**
 * The warm-ups that outlast their round. A running server is never restarted, so once it and its
 * clients are warm, later rounds need no warm-up.
 */
final class WarmAddresses {
  /** Includes {@code clients}, so that new clients are warmed up. */
  private record Key(Cell cell, List<Worker> clients) {
    static Key of(PendingTrial trial) {
      return new Key(trial.cell(), trial.contender().getClients());
    }
  }

  private final Map<Key, WarmUp> warmUpsByKey = new HashMap<>();

  /** Keeps {@code warmUp} if it brought a running http or raw server to a steady state. */
  void addWarmUp(PendingTrial trial, WarmUp warmUp) {
    if (trial.cell().isServerAddress()
        && trial.cell().usesExternalProtocol()
        && warmUp.isJitIdle()
        && !warmUp.isStillImproving()) {
      warmUpsByKey.put(Key.of(trial), warmUp);
    }
  }

  /** Returns the warm-ups of those {@code trials} that have one. */
  Map<PendingTrial, WarmUp> findWarmUps(List<PendingTrial> trials) {
    Map<PendingTrial, WarmUp> warmUps = new LinkedHashMap<>();
    for (PendingTrial trial : trials) {
      warmUps.compute(trial, (_, _) -> warmUpsByKey.get(Key.of(trial)));
    }
    return warmUps;
  }
}
