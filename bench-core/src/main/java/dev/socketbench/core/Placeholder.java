package dev.socketbench.core;

import java.util.List;

/** A part of a {@link RequestTemplate} whose value changes with each request. */
public sealed interface Placeholder extends RequestTemplate.Part {
  /** A uniform random integer from {@code min} to {@code max}, both included. */
  record RandomInt(long min, long max) implements Placeholder {
    public RandomInt {
      Preconditions.checkRange("min", min, Long.MIN_VALUE + 1, max);
      Preconditions.checkRange("max", max, min, Long.MAX_VALUE - 1);
    }
  }

  /** The next value of the load's {@link ProtocolMix.Sequence}. */
  record SequenceNumber() implements Placeholder {}

  /** A version 4 UUID. It is independent of the seed, so that a server never sees one twice. */
  record RandomUuid() implements Placeholder {}

  /** One of {@code lines}, chosen uniformly. The caller has encoded them for their position. */
  record RandomLine(List<byte[]> lines) implements Placeholder {
    public RandomLine {
      Preconditions.checkMin("the number of lines", lines.size(), 1);
      lines = List.copyOf(lines);
    }
  }
}
