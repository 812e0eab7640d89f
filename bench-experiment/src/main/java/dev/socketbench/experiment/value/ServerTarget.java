package dev.socketbench.experiment.value;

/** What a value of the server axis denotes: an I/O model, a program, or a running server. */
public sealed interface ServerTarget permits ServerTarget.Model, Program, ServerAddress {
  /** Returns this server's value on the server axis. */
  String name();

  /** A server that an {@code IoModel} implements. {@code name} includes any hand-off suffix. */
  record Model(String name) implements ServerTarget {}
}
