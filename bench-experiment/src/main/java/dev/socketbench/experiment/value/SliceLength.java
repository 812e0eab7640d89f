package dev.socketbench.experiment.value;

/** A value of {@code --slice}. */
public sealed interface SliceLength {
  SliceLength AUTO = Keyword.AUTO;
  SliceLength OFF = Keyword.OFF;

  enum Keyword implements SliceLength {
    AUTO,
    OFF
  }

  record Fixed(long nanos) implements SliceLength {}
}
