package dev.socketbench.experiment.value;

import java.util.OptionalLong;

/** A value of {@code --cores}. */
public sealed interface Cores {
  enum Keyword implements Cores {
    /** Pins each side to half of the CPUs, if pinning is available. */
    AUTO,
    /** Disables CPU pinning. */
    SHARED
  }

  record Count(long cpusPerSide) implements Cores {}

  /** Returns the CPU count per side, or empty for a keyword. */
  default OptionalLong findCount() {
    return this instanceof Count count
        ? OptionalLong.of(count.cpusPerSide())
        : OptionalLong.empty();
  }
}
