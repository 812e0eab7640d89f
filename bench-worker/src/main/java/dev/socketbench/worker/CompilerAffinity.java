package dev.socketbench.worker;

import dev.socketbench.linux.CompilerThreads;
import java.util.List;

/**
 * Lets the JIT of a pinned JVM use other CPUs while nothing is timed. Beside 64 busy threads on one
 * CPU, a compiler thread gets about 5% of it.
 *
 * <p>The application's threads stay pinned, because a JVM sizes lazily created pools from the
 * affinity of the calling thread.
 */
final class CompilerAffinity {
  private CompilerAffinity() {}

  /**
   * Gives the compiler threads of each of {@code processes} the CPUs of that process if {@code
   * isPinned}, and otherwise those of this worker's parent.
   */
  static void setPinned(List<ProcessHandle> processes, boolean isPinned) {
    for (ProcessHandle process : processes) {
      ProcessHandle source = isPinned ? process : ProcessHandle.current().parent().orElse(process);
      CompilerThreads.copyAffinity(source.pid(), process.pid());
    }
  }
}
