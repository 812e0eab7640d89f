package dev.socketbench.worker;

import dev.socketbench.worker.protocol.ControlServer;

/** The entry point of a worker JVM. */
public final class WorkerMain {
  private WorkerMain() {}

  public static void main(String[] args) {
    // The system class loader may be a UserClassLoader, which does not see our models.
    Thread.currentThread().setContextClassLoader(WorkerMain.class.getClassLoader());
    FailureClassifier.preloadClasses();
    ControlServer.serveRequests(new RequestDispatcher()::handleRequest);
  }
}
