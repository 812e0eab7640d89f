package dev.socketbench.core;

import java.io.IOException;

/** Thrown when a reply contains an incorrect or unexpected byte. */
public final class CorruptReplyException extends IOException {
  private static final long serialVersionUID = 1;

  CorruptReplyException(String description, long offset) {
    super(description + " at offset " + offset + " of a connection's replies");
  }
}
