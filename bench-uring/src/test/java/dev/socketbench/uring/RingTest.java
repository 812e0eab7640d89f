package dev.socketbench.uring;

import static java.lang.foreign.ValueLayout.JAVA_INT;
import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;
import static org.assertj.core.api.Assertions.assertThatIndexOutOfBoundsException;

import dev.socketbench.linux.Libc;
import java.io.IOException;
import java.lang.foreign.FunctionDescriptor;
import java.lang.foreign.Linker;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Executors;
import java.util.stream.LongStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class RingTest extends AbstractUringTest {
  /** The JVM handles it by doing nothing. */
  private static final int SIGPIPE = 13;

  private static final int ENTER_GETEVENTS = 1;

  private static Ring createEnabledRing() throws IOException {
    Ring ring = new Ring();
    ring.enableForCurrentThread();
    return ring;
  }

  /** Every second io_uring_enter fails with {@code errno}, unless that is 0. */
  @ParameterizedTest
  @ValueSource(ints = {0, Errno.EAGAIN, Errno.EBUSY, Errno.EINTR})
  void queueOverflowLosesNoCompletion(int errno) throws IOException {
    int operationCount = 5 * Ring.CQ_ENTRY_COUNT;
    List<Long> completedUserData = new ArrayList<>();
    try (Ring ring =
        new Ring() {
          private int callCount;

          @Override
          long enterRing(int minComplete, int flags) {
            return errno != 0 && callCount++ % 2 == 0
                ? -errno
                : super.enterRing(minComplete, flags);
          }
        }) {
      ring.enableForCurrentThread();
      for (int userData = 0; userData < operationCount; userData++) {
        ring.prepareCancel(userData, -1);
      }
      while (completedUserData.size() < operationCount) {
        ring.submitAndWait(Ring.NO_TIMEOUT);
        while (ring.pollCompletion()) {
          completedUserData.add(ring.getUserData());
        }
      }
    }
    assertThat(completedUserData).isEqualTo(LongStream.range(0, operationCount).boxed().toList());
  }

  @Test
  void signalInterruptsWaitWithoutError() throws Throwable {
    Linker linker = Linker.nativeLinker();
    int threadId =
        (int)
            linker
                .downcallHandle(
                    linker.defaultLookup().findOrThrow("gettid"), FunctionDescriptor.of(JAVA_INT))
                .invokeExact();
    int tkillSyscallNumber = System.getProperty("os.arch").equals("amd64") ? 200 : 130;
    Runnable signalTask = () -> Libc.SYSCALL.call(tkillSyscallNumber, threadId, SIGPIPE);
    var scheduler = Executors.newSingleThreadScheduledExecutor();
    try (Ring ring = createEnabledRing()) {
      var _ = scheduler.scheduleWithFixedDelay(signalTask, 0, 5, MILLISECONDS);
      ring.submitAndWait(Ring.NO_TIMEOUT);

      assertThat(ring.enterRing(1, ENTER_GETEVENTS)).isEqualTo(-Errno.EINTR);
      assertThat(ring.pollCompletion()).isFalse();
    } finally {
      scheduler.shutdownNow();
    }
  }

  @Test
  void rejectsOutOfBoundsSendAndUseAfterClose() throws IOException {
    Ring ring = createEnabledRing();
    assertThatIndexOutOfBoundsException()
        .isThrownBy(() -> ring.prepareSend(0, -1, Buffer.allocate(10), 1, 10));
    ring.close();
    assertThatIllegalStateException().isThrownBy(() -> ring.prepareCancel(0, 0));
  }
}
