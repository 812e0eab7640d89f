package dev.socketbench.runner.profile;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.api.Test;

class StackSamplesTest {
  @Test
  void stacksAreAlignedOnCommonFrames() {
    StackSamples blockingSamples =
        StackSamples.parse(
            "run_[0];Stream.read_[j];read;schedule_[k] 3\nrun_[0];Stream.read_[i];read 2\n");
    StackSamples selectorSamples =
        StackSamples.parse("run_[j];Loop.turn_[j];read 4\nrun_[j];Loop.turn_[j];epoll_wait 1\n");

    assertThat(blockingSamples.alignStacksWith(selectorSamples).formatCollapsedStacks(1))
        .isEqualTo("run;read;schedule 3\nrun;read 2\n");
    assertThat(selectorSamples.alignStacksWith(blockingSamples).formatCollapsedStacks(1))
        .isEqualTo("run;read 4\nrun;Loop.turn;epoll_wait 1\n");
  }

  @Test
  void frameIsKeptIfRemovalDoesNotImproveAlignment() {
    StackSamples blockingSamples =
        StackSamples.parse("run;Stream.read;read;sk_wait_data;schedule 21\n");
    StackSamples selectorSamples =
        StackSamples.parse("run;Loop.turn;read 4\nrun;Loop.turn;epoll_wait;schedule 1\n");

    assertThat(blockingSamples.alignStacksWith(selectorSamples).formatCollapsedStacks(1))
        .isEqualTo("run;read;sk_wait_data;schedule 21\n");
  }

  @Test
  void allocationProfileExcludesHarnessStacks() {
    assertThat(
            StackSamples.parse(
                    """
                    run;dev/socketbench/worker/protocol/ControlChannel.send_[j];byte[] 16384
                    run;dev/socketbench/nio/SelectorLoop.run_[j];byte[] 32768
                    """)
                .withoutHarness()
                .getTotalCount())
        .isEqualTo(32768);
  }

  @Test
  void scalingPreservesFractionOfRareStacks() {
    assertThat(
            StackSamples.parse(
                    StackSamples.parse("a 1\nb 1\nc 1\nd 1\ne 1\n").formatCollapsedStacks(0.4))
                .getTotalCount())
        .isEqualTo(2);
  }
}
