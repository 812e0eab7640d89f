package dev.socketbench.blocking;

import java.util.concurrent.ThreadFactory;

/** The paper's blocking sockets: {@code java.net.Socket} streams on platform threads. */
public final class BlockingModel extends StreamModel {
  @Override
  public String id() {
    return "blocking";
  }

  @Override
  public String description() {
    return "java.net.Socket streams, a platform thread for each connection";
  }

  @Override
  ThreadFactory getThreadFactory() {
    return ConnectionThreads.PLATFORM_THREAD_FACTORY;
  }
}
