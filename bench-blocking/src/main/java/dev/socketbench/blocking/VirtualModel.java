package dev.socketbench.blocking;

import java.util.concurrent.ThreadFactory;

/** The blocking model's code on virtual threads. */
public final class VirtualModel extends StreamModel {
  @Override
  public String id() {
    return "virtual";
  }

  @Override
  public String description() {
    return "java.net.Socket streams, a virtual thread for each connection";
  }

  @Override
  ThreadFactory getThreadFactory() {
    return Thread.ofVirtual().factory();
  }
}
