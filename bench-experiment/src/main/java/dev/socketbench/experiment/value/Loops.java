package dev.socketbench.experiment.value;

/** A value of {@code --server-loops} or {@code --client-loops}. */
public sealed interface Loops {
  enum Keyword implements Loops {
    AUTO,
    PER_CONNECTION
  }

  record Count(long threads) implements Loops {}

  default int computeThreadCount(int cpuCount, int connectionCount) {
    return this instanceof Count count
        ? (int) count.threads()
        : this == Keyword.AUTO ? cpuCount : connectionCount;
  }
}
