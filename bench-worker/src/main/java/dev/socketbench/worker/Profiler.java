package dev.socketbench.worker;

import dev.socketbench.experiment.store.Profile;
import dev.socketbench.experiment.value.ProfileKind;
import dev.socketbench.linux.ProcFs;
import dev.socketbench.support.TemporaryDirectories;
import dev.socketbench.worker.protocol.Message;
import java.io.IOException;
import one.profiler.AsyncProfiler;

/** Samples this JVM, or a program's, with async-profiler. */
final class Profiler {
  private static final String PERF_EVENT = "cpu-clock";

  /** Executes an async-profiler command in the target JVM, and returns its output. */
  interface Target {
    String executeCommand(String command) throws IOException;
  }

  private final Target target;
  private String activeEventName = "";

  Profiler(Target target) {
    this.target = target;
  }

  static Profiler ofThisJvm() {
    TemporaryDirectories.setLibraryDirectoryProperty("one.profiler.extractPath");
    return new Profiler(command -> AsyncProfiler.getInstance().execute(command));
  }

  Message startProfiling(ProfileKind kind) throws IOException {
    if (kind == ProfileKind.ALLOC) {
      startEvent(Profile.ALLOCATION_EVENT, "alloc=16k");
    } else if (!ProcFs.forCurrentSystem().hasVisibleKernelSymbols()) {
      // Without kernel symbols, perf events would omit kernel time, which is most of the total.
      startEvent(Profile.TIMER_EVENT, "interval=1ms");
    } else {
      try {
        startEvent(PERF_EVENT, "interval=1ms");
      } catch (IllegalStateException e) {
        startEvent(Profile.TIMER_EVENT, "interval=1ms");
      }
    }
    return new Message.Done();
  }

  private void startEvent(String eventName, String intervalOption) throws IOException {
    target.executeCommand("start,event=" + eventName + "," + intervalOption);
    activeEventName = eventName;
  }

  Message stopProfiling() throws IOException {
    target.executeCommand("stop");
    // Weights allocation samples by bytes, because object sizes differ.
    String weightOption = activeEventName.equals(Profile.ALLOCATION_EVENT) ? ",total" : "";
    return new Message.ProfileStacks(
        activeEventName, target.executeCommand("collapsed,ann" + weightOption));
  }
}
