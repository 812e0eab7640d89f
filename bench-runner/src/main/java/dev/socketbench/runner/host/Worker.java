package dev.socketbench.runner.host;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.concurrent.TimeUnit.NANOSECONDS;

import dev.socketbench.experiment.text.Units;
import dev.socketbench.experiment.trial.Environment;
import dev.socketbench.experiment.trial.Outcome;
import dev.socketbench.linux.DaemonThreads;
import dev.socketbench.linux.ExitCodes;
import dev.socketbench.linux.ProcFs;
import dev.socketbench.linux.ThreadLimit;
import dev.socketbench.worker.protocol.ControlChannel;
import dev.socketbench.worker.protocol.Message;
import java.io.BufferedReader;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Consumer;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** The coordinator's RPC client for one worker. Requests must come from a single thread. */
public final class Worker implements AutoCloseable {

  private static final Duration POLL_INTERVAL = Duration.ofMillis(100);
  private static final Timeouts.RpcTimeout STARTUP_TIMEOUT =
      new Timeouts.RpcTimeout(Duration.ofSeconds(90), Duration.ofSeconds(90));

  /** The prefix of the exit message of a JVM with {@code -XX:+ExitOnOutOfMemoryError}. */
  private static final String OUT_OF_MEMORY_PREFIX =
      "Terminating due to java.lang.OutOfMemoryError: ";

  /** What a JVM logs when it cannot start a thread. */
  private static final String THREAD_START_FAILURE = "Failed to start thread";

  /** Matches EAGAIN in the message of a failed {@code ProcessBuilder.start}. */
  private static final Pattern FORK_EAGAIN_PATTERN = Pattern.compile("error(=|: )11\\b");

  /** The transport of the control channel: a process's pipes, or a connection to an agent. */
  public interface WorkerTransport {
    /** Describes how the worker exited. Called after EOF on its output. */
    String describeExit() throws InterruptedException;

    /** Returns the exit code, if the worker has exited and this transport can observe it. */
    default OptionalInt findExitCode() {
      return OptionalInt.empty();
    }

    /** Ends the worker, by force if it is not {@code isResponsive}. */
    void terminateWorker(boolean isResponsive);
  }

  private final String side;
  private final String hostName;
  private final ControlChannel controlChannel;
  private final WorkerTransport transport;

  /** An empty entry marks the end of the worker's output. */
  private final BlockingQueue<Optional<Message>> replyQueue = new LinkedBlockingQueue<>();

  private final AtomicLong receivedLineCount = new AtomicLong();
  private final AtomicLong continuationCount = new AtomicLong();
  private final WorkerOutput output = new WorkerOutput();
  private @Nullable TrialFailure disconnectCause;
  private @Nullable TrialFailure crashFailure;
  private boolean replyPending;

  public Worker(
      String side, String hostName, ControlChannel controlChannel, WorkerTransport transport) {
    this.side = side;
    this.hostName = hostName;
    this.controlChannel = controlChannel;
    this.transport = transport;
    controlChannel.startHeartbeat(() -> {});
    DaemonThreads.startThread("replies", this::readReplies);
  }

  /** Starts a worker as a child process, or through a command such as {@code ssh}. */
  public static Worker startProcess(String side, String hostName, List<String> command)
      throws TrialFailure {
    Process process;
    try {
      process = new ProcessBuilder(command).start();
    } catch (IOException e) {
      String errorMessage = String.valueOf(e.getMessage());
      if (ProcFs.isLinux() && FORK_EAGAIN_PATTERN.matcher(errorMessage).find()) {
        Message.Failed failure =
            Message.Failed.ofExhaustedThreads(ThreadLimit.describeLowestLimit());
        throw new TrialFailure(failure.withMessage(side + ": " + failure.message()));
      }
      throw new TrialFailure(
          Outcome.ERROR, "cannot start the " + side + " worker: " + errorMessage);
    }
    Worker worker =
        new Worker(
            side, hostName, ControlChannel.openToChild(process), new ProcessTransport(process));
    DaemonThreads.startThread(
        "stderr",
        () -> {
          BufferedReader stderr = process.errorReader(UTF_8);
          for (String line = stderr.readLine(); line != null; line = stderr.readLine()) {
            worker.output.addLine(line);
          }
        });
    return worker;
  }

  private void readReplies() throws IOException {
    try {
      for (String line = controlChannel.readLine();
          line != null;
          line = controlChannel.readLine()) {
        receivedLineCount.incrementAndGet();
        if (ControlChannel.isMessage(line)) {
          replyQueue.add(Optional.of(ControlChannel.parseMessage(line)));
        } else if (line.equals(ControlChannel.CONTINUED_MARKER)) {
          continuationCount.incrementAndGet();
        } else {
          output.addLine(line);
        }
      }
    } finally {
      replyQueue.add(Optional.empty());
    }
  }

  /** Sends all buffered and future output lines of the worker to {@code logSink}. */
  public void setLogSink(Consumer<String> logSink) {
    output.setLogSink(logSink);
  }

  public String getSide() {
    return side;
  }

  public String getHost() {
    return hostName;
  }

  /** Sends a request. If the worker has exited, {@link #receiveReply} reports the failure. */
  public void sendMessage(Message request) {
    replyPending = true;
    try {
      controlChannel.sendMessage(request);
    } catch (IOException e) {
      replyQueue.add(Optional.empty());
    }
  }

  /**
   * Waits for the reply to the last request.
   *
   * @throws TrialFailure if it replies that it failed, dies, freezes or takes too long
   */
  public <T extends Message> T receiveReply(Class<T> replyType, Timeouts.RpcTimeout timeout)
      throws TrialFailure, InterruptedException {
    Message reply = awaitReply(timeout.heartbeatTimeout(), timeout.responseTimeout());
    replyPending = false;
    if (reply instanceof Message.Failed failure) {
      throw toTrialFailure(failure);
    }
    if (!replyType.isInstance(reply)) {
      throw markDisconnected(
          Outcome.ERROR, "sent an unexpected " + reply.getClass().getSimpleName());
    }
    return replyType.cast(reply);
  }

  /** Sends a request and waits for its reply. */
  public <T extends Message> T sendRequest(
      Message request, Class<T> replyType, Timeouts.RpcTimeout timeout)
      throws TrialFailure, InterruptedException {
    sendMessage(request);
    return receiveReply(replyType, timeout);
  }

  /** Waits for the worker to start, and returns its capabilities for {@code modelIds}. */
  public Message.HostInfo queryCapabilities(List<String> modelIds)
      throws TrialFailure, InterruptedException {
    return sendRequest(new Message.GetHostInfo(modelIds), Message.HostInfo.class, STARTUP_TIMEOUT);
  }

  /** Returns how many times the worker was stopped and continued. */
  public long getContinuationCount() {
    return continuationCount.get();
  }

  /** Whether the worker has died, frozen or been closed. */
  public boolean isDisconnected() {
    return disconnectCause != null;
  }

  /** Converts a reported failure to an exception, prefixed with this worker's name. */
  public TrialFailure toTrialFailure(Message.Failed failure) {
    return new TrialFailure(failure.withMessage(this + ": " + failure.message()));
  }

  /**
   * Timeouts are counted in polls, so that they do not expire while the coordinator is suspended.
   */
  private Message awaitReply(Duration heartbeatTimeout, Duration responseTimeout)
      throws TrialFailure, InterruptedException {
    if (disconnectCause != null) {
      throw disconnectCause;
    }
    long lastLineCount = receivedLineCount.get();
    long idlePollCount = 0;
    for (long pollCount = 0; pollCount <= responseTimeout.dividedBy(POLL_INTERVAL); pollCount++) {
      Optional<Message> reply = replyQueue.poll(POLL_INTERVAL.toNanos(), NANOSECONDS);
      if (reply != null) {
        if (reply.isPresent()) {
          return reply.get();
        }
        throw diagnoseExit();
      }
      idlePollCount = lastLineCount == receivedLineCount.get() ? idlePollCount + 1 : 0;
      lastLineCount = receivedLineCount.get();
      if (idlePollCount > heartbeatTimeout.dividedBy(POLL_INTERVAL)) {
        String timeoutDescription = "sent nothing for " + Units.formatDuration(heartbeatTimeout);
        throw hostName.equals(Environment.LOCAL)
            ? markDisconnected(Outcome.STALLED, "the worker is frozen: it " + timeoutDescription)
            : markDisconnected(Outcome.ERROR, "the host is lost: it " + timeoutDescription);
      }
    }
    throw markDisconnected(
        Outcome.ERROR, "the worker gave no answer within " + Units.formatDuration(responseTimeout));
  }

  private TrialFailure diagnoseExit() throws InterruptedException {
    String exitDescription = transport.describeExit();
    List<String> lastOutputLines = output.getRecentLines();
    for (String line : lastOutputLines) {
      if (line.startsWith(OUT_OF_MEMORY_PREFIX)) {
        return markDisconnected(
            Message.Failed.ofExhaustedMemory(line.substring(OUT_OF_MEMORY_PREFIX.length())));
      }
      if (line.contains(THREAD_START_FAILURE) || line.contains("unable to create native thread")) {
        String limitDescription =
            hostName.equals(Environment.LOCAL)
                ? ThreadLimit.describeLowestLimit()
                : "see that host's ulimit -u and TasksMax";
        return markDisconnected(Message.Failed.ofExhaustedThreads(limitDescription));
      }
    }
    String message =
        exitDescription
            + (lastOutputLines.isEmpty() ? "" : ": " + String.join(" ", lastOutputLines));
    crashFailure = markDisconnected(new Message.Failed(Outcome.ERROR, message, hasServerCrashed()));
    return crashFailure;
  }

  /** A worker exits with 0, and ssh with 255, when the connection to the coordinator is lost. */
  private boolean hasServerCrashed() {
    int exitCode = transport.findExitCode().orElse(0);
    return side.equals(Environment.SERVER_SIDE)
        && exitCode != 0
        && (exitCode != 255 || hostName.equals(Environment.LOCAL))
        && !ExitCodes.isExternalTermination(exitCode);
  }

  /** Marks the worker as disconnected if it has exited since its last reply. Sends no request. */
  public void detectExit() throws InterruptedException {
    if (disconnectCause == null && replyQueue.contains(Optional.<Message>empty())) {
      disconnectCause = diagnoseExit();
    }
  }

  /** Returns how the worker exited, once, if it was seen to exit before {@link #close}. */
  public Optional<TrialFailure> takeCrash() {
    Optional<TrialFailure> unreportedCrash = Optional.ofNullable(crashFailure);
    crashFailure = null;
    return unreportedCrash;
  }

  /** Closes a worker whose program has exited, and keeps {@code cause} for {@link #takeCrash}. */
  public void closeAfterCrash(TrialFailure cause) {
    crashFailure = cause;
    close();
  }

  private TrialFailure markDisconnected(Outcome outcome, String message) {
    return markDisconnected(new Message.Failed(outcome, message));
  }

  private TrialFailure markDisconnected(Message.Failed failure) {
    disconnectCause = toTrialFailure(failure);
    return disconnectCause;
  }

  @Override
  public void close() {
    transport.terminateWorker(disconnectCause == null && !replyPending);
    if (disconnectCause == null) {
      disconnectCause =
          toTrialFailure(new Message.Failed(Outcome.ERROR, "the worker was ended after a failure"));
    }
  }

  @Override
  public String toString() {
    return Environment.formatWorkerName(side, hostName);
  }
}
