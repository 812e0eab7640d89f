package dev.socketbench.runner.schedule;

import static java.util.concurrent.TimeUnit.SECONDS;

import dev.socketbench.experiment.plan.Case;
import java.util.ArrayList;
import java.util.List;

/**
 * The cases of one round that need the same JVMs, in the order of measuring.
 *
 * @param seed for the order of the contenders and of their slices
 */
public record Batch(int round, List<Case> cases, long seed) {
  /** The maximum measuring time of a group, which bounds how long a trial remains unstored. */
  private static final long MAX_GROUP_NANOS = SECONDS.toNanos(15);

  public BatchJvms getJvms() {
    return BatchJvms.of(cases.getFirst());
  }

  /**
   * Partitions the cases into groups that are interleaved: each case of a group runs one session
   * before any runs its next. This averages out machine drift over seconds. A capacity search
   * interleaves its own probes, so it forms a group alone.
   */
  public List<List<Case>> groupCases() {
    List<List<Case>> groups = new ArrayList<>();
    long groupNanos = 0;
    for (Case benchmarkCase : cases) {
      long caseNanos =
          benchmarkCase.sweep().findSlo().isPresent()
              ? MAX_GROUP_NANOS
              : TrialLength.of(benchmarkCase.sweep()).nanos() * benchmarkCase.cells().size();
      if (groups.isEmpty() || groupNanos + caseNanos > MAX_GROUP_NANOS) {
        groups.add(new ArrayList<>());
        groupNanos = 0;
      }
      groups.getLast().add(benchmarkCase);
      groupNanos += caseNanos;
    }
    return groups;
  }
}
