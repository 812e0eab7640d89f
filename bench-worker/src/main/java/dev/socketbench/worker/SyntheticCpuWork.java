package dev.socketbench.worker;

import java.util.Arrays;

/**
 * The CPU work of {@code --service-cpu}: a fixed number of steps. A clock-based spin loop would
 * count preempted time as work. Each step depends on the previous one, so the compiler cannot
 * eliminate any, and no step accesses memory.
 */
final class SyntheticCpuWork implements Runnable {
  private static final long SAMPLE_STEPS = 500_000;
  private static final int SAMPLE_COUNT = 301;

  private final long stepCount;

  /** Never 0, but the compiler cannot prove that. */
  private long seed = 1;

  SyntheticCpuWork(long stepCount) {
    this.stepCount = stepCount;
  }

  @Override
  public void run() {
    long hashValue = seed;
    // The inner int loop gets a standard compilation. A single long loop would need on-stack
    // replacement.
    for (long remainingSteps = stepCount; remainingSteps > 0; remainingSteps -= 1024) {
      hashValue = mixBits(hashValue, (int) Math.min(remainingSteps, 1024));
    }
    if (hashValue == 0) {
      seed++;
    }
  }

  private static long mixBits(long initialValue, int iterationCount) {
    long hashValue = initialValue;
    for (int i = 0; i < iterationCount; i++) {
      hashValue = (hashValue ^ (hashValue >>> 29)) * 0xBF58476D1CE4E5B9L;
    }
    return hashValue;
  }

  /** Returns the median rate of many samples, which are short so that few are preempted. */
  static long measureStepsPerMicrosecond() {
    SyntheticCpuWork sampleWork = new SyntheticCpuWork(SAMPLE_STEPS);
    long[] sampleNanos = new long[SAMPLE_COUNT];
    for (int i = 0; i < SAMPLE_COUNT; i++) {
      long startNanos = System.nanoTime();
      sampleWork.run();
      sampleNanos[i] = System.nanoTime() - startNanos;
    }
    Arrays.sort(sampleNanos);
    return Math.max(1, Math.round(1e3 * SAMPLE_STEPS / sampleNanos[SAMPLE_COUNT / 2]));
  }
}
