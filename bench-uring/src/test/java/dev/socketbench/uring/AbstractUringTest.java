package dev.socketbench.uring;

import static java.util.concurrent.TimeUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;

import dev.socketbench.core.Transport;
import java.util.concurrent.Callable;
import org.junit.jupiter.api.Assumptions;
import org.junit.jupiter.api.BeforeEach;

/** Tests that need io_uring. In CI, {@code ContractTest} fails if it is missing. */
abstract class AbstractUringTest {
  @BeforeEach
  void assumeUringAvailable() {
    new UringModel().whyUnavailable(Transport.TCP).ifPresent(Assumptions::abort);
  }

  static void waitUntil(Callable<Boolean> condition) throws Exception {
    long deadlineNanos = System.nanoTime() + SECONDS.toNanos(60);
    while (!condition.call()) {
      assertThat(deadlineNanos - System.nanoTime()).as("the time left to wait").isPositive();
      Thread.sleep(2);
    }
  }
}
