package dev.socketbench.linux;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.condition.DisabledOnOs;
import org.junit.jupiter.api.condition.OS;

@Timeout(60)
@DisabledOnOs(OS.WINDOWS)
class DescendantsTest {
  @Test
  void cacheFollowsProcessStartAndExit() throws Exception {
    var _ = Descendants.of(ProcessHandle.current());
    Process child = new ProcessBuilder("cat").start();
    try {
      assertThat(Descendants.of(ProcessHandle.current())).contains(child.toHandle());
    } finally {
      child.destroyForcibly().waitFor();
    }
    assertThat(Descendants.of(ProcessHandle.current())).doesNotContain(child.toHandle());
  }
}
