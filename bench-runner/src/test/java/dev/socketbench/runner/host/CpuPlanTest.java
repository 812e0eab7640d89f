package dev.socketbench.runner.host;

import static org.assertj.core.api.Assertions.assertThat;

import dev.socketbench.experiment.value.Cores;
import java.util.List;
import java.util.Optional;
import org.junit.jupiter.api.Test;

class CpuPlanTest {
  private static CpuPlan createPlan(List<List<Integer>> cores) {
    return new CpuPlan(cores, Optional.empty());
  }

  @Test
  void splitUsesDisjointCoresAndSmtSiblingsLast() {
    CpuPlan plan = createPlan(List.of(List.of(0, 4), List.of(1, 5), List.of(2, 6), List.of(3, 7)));
    assertThat(plan.splitCpus(new Cores.Count(2)))
        .isEqualTo(new CpuPlan.Split(List.of(0, 1), List.of(2, 3), List.of()));
    assertThat(plan.splitCpus(Cores.Keyword.AUTO))
        .isEqualTo(new CpuPlan.Split(List.of(0, 1, 4, 5), List.of(2, 3, 6, 7), List.of()));
    assertThat(plan.findUnsupportedReason(new Cores.Count(4))).isEmpty();
    assertThat(plan.findUnsupportedReason(new Cores.Count(5)).orElseThrow())
        .contains("each side only 4");
  }

  @Test
  void oddCpuOfRestrictedSetIsUnassigned() {
    CpuPlan plan = createPlan(List.of(List.of(3), List.of(8), List.of(9)));
    assertThat(plan.splitCpus(Cores.Keyword.AUTO))
        .isEqualTo(new CpuPlan.Split(List.of(3), List.of(8), List.of()));
    assertThat(plan.findUnsupportedReason(new Cores.Count(2))).isPresent();
  }

  @Test
  void oneCoreIsSplitByItsHardwareThreads() {
    assertThat(createPlan(List.of(List.of(0, 1))).splitCpus(new Cores.Count(1)))
        .isEqualTo(new CpuPlan.Split(List.of(0), List.of(1), List.of()));
  }

  @Test
  void oneCpuIsShared() {
    CpuPlan plan = createPlan(List.of(List.of(0)));
    assertThat(plan.splitCpus(Cores.Keyword.AUTO).isShared()).isTrue();
    assertThat(plan.findUnsupportedReason(new Cores.Count(1)).orElseThrow())
        .contains("only one CPU", "--cores shared");
  }

  @Test
  void wireIsPinnedOnlyToSpareCore() {
    CpuPlan fourCorePlan = createPlan(List.of(List.of(0), List.of(1), List.of(2), List.of(3)));

    assertThat(fourCorePlan.splitCpusForWire(Cores.Keyword.AUTO))
        .isEqualTo(new CpuPlan.Split(List.of(0), List.of(1), List.of(3)));
    assertThat(fourCorePlan.splitCpusForWire(new Cores.Count(2)))
        .isEqualTo(fourCorePlan.splitCpus(new Cores.Count(2)));
    assertThat(
            createPlan(List.of(List.of(0), List.of(1))).splitCpusForWire(Cores.Keyword.AUTO).wire())
        .isEmpty();
  }
}
