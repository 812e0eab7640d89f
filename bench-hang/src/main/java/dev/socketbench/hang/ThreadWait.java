package dev.socketbench.hang;

import static dev.socketbench.hang.SocketWaits.parseArgument;
import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.NANOSECONDS;

import dev.socketbench.linux.ProcFs;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.regex.Pattern;

/**
 * One wait of an application thread.
 *
 * @param switchCount the thread's voluntary context switches, which differ in its next wait
 */
record ThreadWait(String threadId, String switchCount, Kind kind) {
  /** HotSpot's own threads, whose names Linux truncates to 15 bytes. They never read a socket. */
  private static final Pattern JVM_THREAD_NAME_PATTERN =
      Pattern.compile(
          "VM Thread|VM Periodic Tas|(G1 |GC Thread#|Shenandoah ).*|Z(Director|Stat|Uncommitter).*"
              + "|C[12] CompilerThre|Sweeper thread|Monitor Deflati|Service Thread|Common-Cleaner"
              + "|Attach Listener");

  private static final long MAX_SLEEP_SECONDS = 60;
  private static final int CLOCK_REALTIME = 0;
  private static final int TIMER_ABSTIME = 1;

  enum Kind {
    /** Only an event ends the wait. */
    UNTIMED,
    /** The thread can continue by itself: it has a timeout, is running, or cannot be inspected. */
    TIMED,
    /**
     * A sleep or an event loop's next timer, which unlike a timeout is expected to expire, and does
     * so within {@code MAX_SLEEP_SECONDS}.
     */
    SLEEP
  }

  static List<ThreadWait> readThreadWaits(long pid, ThreadDumps threadDumps) {
    ProcFs procFs = ProcFs.forCurrentSystem();
    List<ThreadWait> threadWaits = new ArrayList<>();
    for (String threadId : procFs.listDirectory("proc/" + pid + "/task")) {
      String taskDirectory = "proc/" + pid + "/task/" + threadId;
      if (!JVM_THREAD_NAME_PATTERN
          .matcher(procFs.readFile(taskDirectory + "/comm").orElse(""))
          .matches()) {
        threadWaits.add(
            new ThreadWait(
                threadId,
                procFs.readField(taskDirectory + "/status", "voluntary_ctxt_switches").orElse(""),
                classifyWait(
                    taskDirectory,
                    threadDumps.isSleeping(pid, SocketWaits.readNamespacePid(taskDirectory)))));
      }
    }
    return threadWaits;
  }

  /** Only a thread dump distinguishes {@code Thread.sleep} from other timed futex waits. */
  private static Kind classifyWait(String taskDirectory, boolean isInThreadSleep) {
    String[] syscallFields =
        ProcFs.forCurrentSystem()
            .readFile(taskDirectory + "/syscall")
            .orElse("running")
            .split(" ", -1);
    long monotonicSeconds = NANOSECONDS.toSeconds(System.nanoTime());
    return switch (SystemCall.ofNumber(syscallFields[0])) {
      case NANOSLEEP -> classifySleep(taskDirectory, parseArgument(syscallFields, 1), 0);
      case CLOCK_NANOSLEEP -> {
        boolean isRealtimeClock = parseArgument(syscallFields, 1) == CLOCK_REALTIME;
        long clockSeconds = isRealtimeClock ? Instant.now().getEpochSecond() : monotonicSeconds;
        boolean isAbsoluteTime = parseArgument(syscallFields, 2) == TIMER_ABSTIME;
        yield classifySleep(
            taskDirectory, parseArgument(syscallFields, 3), isAbsoluteTime ? clockSeconds : 0);
      }
      case FUTEX ->
          isInThreadSleep
              ? classifySleep(taskDirectory, parseArgument(syscallFields, 4), monotonicSeconds)
              : classifyByTimeout(parseArgument(syscallFields, 4) != 0);
      case EPOLL -> {
        int timeoutMillis = (int) parseArgument(syscallFields, 4);
        yield timeoutMillis < 0
            ? Kind.UNTIMED
            : classifySleep(MILLISECONDS.toSeconds(timeoutMillis));
      }
      case POLL -> classifyByTimeout((int) parseArgument(syscallFields, 3) >= 0);
      case PPOLL -> classifyByTimeout(parseArgument(syscallFields, 3) != 0);
      case SELECT -> classifyByTimeout(parseArgument(syscallFields, 5) != 0);
      case OPAQUE, CHILD_OR_SIGNAL -> Kind.TIMED;
      case READ, WRITE, OTHER -> classifyByTimeout(syscallFields[0].equals("running"));
    };
  }

  /** Reads the timespec at {@code address}. {@code clockSeconds} is 0 if it is a relative time. */
  private static Kind classifySleep(String taskDirectory, long address, long clockSeconds) {
    try {
      ByteBuffer timespec = SocketWaits.readMemory(taskDirectory, address, Long.BYTES);
      return timespec.hasRemaining()
          ? classifySleep(timespec.getLong() - clockSeconds)
          : Kind.TIMED;
    } catch (IOException e) {
      return Kind.TIMED;
    }
  }

  private static Kind classifySleep(long remainingSeconds) {
    return remainingSeconds <= MAX_SLEEP_SECONDS ? Kind.SLEEP : Kind.TIMED;
  }

  private static Kind classifyByTimeout(boolean hasTimeout) {
    return hasTimeout ? Kind.TIMED : Kind.UNTIMED;
  }
}
