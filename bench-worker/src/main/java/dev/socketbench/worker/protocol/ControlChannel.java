package dev.socketbench.worker.protocol;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.socketbench.experiment.text.Units;
import dev.socketbench.linux.DaemonThreads;
import java.io.BufferedInputStream;
import java.io.ByteArrayOutputStream;
import java.io.EOFException;
import java.io.FileDescriptor;
import java.io.FileOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.time.Duration;
import java.util.StringJoiner;
import org.jspecify.annotations.Nullable;
import tools.jackson.core.JacksonException;

/**
 * One endpoint of the line-based control channel. Each endpoint sends an empty line every second as
 * a heartbeat, so that its peer can distinguish a long trial from a hung process or an unreachable
 * host.
 */
public final class ControlChannel {
  public static final Duration HEARTBEAT_INTERVAL = Duration.ofSeconds(1);

  /**
   * Large enough for a certificate file. Responses need more, because they contain per-connection
   * values.
   */
  public static final int REQUEST_LIMIT_BYTES = 2 << 20;

  public static final int REPLY_LIMIT_BYTES = 64 << 20;

  /** The line that a worker sends when it receives SIGCONT. */
  public static final String CONTINUED_MARKER = "{continued}";

  private static final String MESSAGE_PREFIX = "{\"type\":";

  static {
    // Preloads Jackson's metadata: RunSchedule carries an imminent start time, so its first use
    // must be fast.
    var _ = LargeArrays.MAPPER.readerFor(Message.RunSchedule.class);
    var _ = LargeArrays.MAPPER.writerFor(Message.RunSchedule.class);
  }

  private final InputStream inputStream;
  private final OutputStream outputStream;
  private final int limitBytes;
  private final LargeArrays largeArrays = new LargeArrays();

  public ControlChannel(InputStream inputStream, OutputStream outputStream, int limitBytes) {
    this.inputStream = new BufferedInputStream(inputStream);
    this.outputStream = outputStream;
    this.limitBytes = limitBytes;
  }

  /** Opens the channel over the stdin and stdout of {@code childProcess}. */
  public static ControlChannel openToChild(Process childProcess) {
    return new ControlChannel(
        childProcess.getInputStream(), childProcess.getOutputStream(), REPLY_LIMIT_BYTES);
  }

  /** Opens the channel over this JVM's stdin and stdout, and redirects System.out to stderr. */
  public static ControlChannel openToParent() {
    System.setOut(System.err);
    return new ControlChannel(
        System.in, new FileOutputStream(FileDescriptor.out), REQUEST_LIMIT_BYTES);
  }

  /**
   * Waits for the next message, which must be a {@code messageType}. Not thread-safe.
   *
   * @throws EOFException with the peer's other output as its message, if the channel closes first
   */
  public <T extends Message> T receiveMessage(Class<T> messageType) throws IOException {
    StringJoiner otherOutput = new StringJoiner(" ");
    for (String line = readLine(); line != null; line = readLine()) {
      if (isMessage(line)) {
        return parseMessage(line, messageType);
      }
      otherOutput.add(redactJavaOptions(line));
    }
    throw new EOFException(otherOutput.toString());
  }

  /** Returns the next line, or null at EOF. Not thread-safe. */
  public @Nullable String readLine() throws IOException {
    return readLine(limitBytes);
  }

  /** Reads a line of at most {@code maxBytes}, for example from an unauthenticated peer. */
  public @Nullable String readLine(int maxBytes) throws IOException {
    ByteArrayOutputStream lineBuffer = new ByteArrayOutputStream();
    for (int nextByte = inputStream.read(); nextByte != '\n'; nextByte = inputStream.read()) {
      if (nextByte < 0) {
        return null;
      }
      if (lineBuffer.size() == maxBytes) {
        throw new IOException("a control line is longer than " + Units.formatSize(maxBytes));
      }
      lineBuffer.write(nextByte);
    }
    return lineBuffer.toString(UTF_8).strip();
  }

  /** Writes and flushes {@code line}. Thread-safe. */
  public synchronized void writeLine(String line) throws IOException {
    outputStream.write((line + "\n").getBytes(UTF_8));
    outputStream.flush();
  }

  public void sendMessage(Message message) throws IOException {
    // Not this channel's lock, so that heartbeats continue between the chunks.
    synchronized (largeArrays) {
      String line =
          LargeArrays.MAPPER
              .writer()
              .withAttribute(LargeArrays.class, largeArrays)
              .writeValueAsString(message);
      for (Message chunk : largeArrays.takeUnsentChunks()) {
        writeLine(LargeArrays.MAPPER.writeValueAsString(chunk));
      }
      writeLine(line);
    }
  }

  /**
   * Starts a thread that sends heartbeats until a write fails, and runs {@code onHeartbeat} after
   * each.
   */
  public void startHeartbeat(Runnable onHeartbeat) {
    DaemonThreads.startThread(
        "heartbeat",
        () -> {
          while (true) {
            writeLine("");
            onHeartbeat.run();
            Thread.sleep(HEARTBEAT_INTERVAL);
          }
        });
  }

  /**
   * Returns whether {@code line} is a protocol message, as opposed to JVM or login script output.
   */
  public static boolean isMessage(String line) {
    return line.startsWith(MESSAGE_PREFIX);
  }

  /**
   * Redacts the "Picked up JAVA_TOOL_OPTIONS" lines and their variants, which may contain secrets.
   */
  public static String redactJavaOptions(String output) {
    return output.replaceAll("(Picked up \\w*JAVA\\w*_OPTIONS):.*", "$1: ...");
  }

  public static Message parseMessage(String line) throws IOException {
    return parseMessage(line, Message.class);
  }

  /** Parses {@code line}, and throws an {@code IOException} unless it is a {@code messageType}. */
  public static <T extends Message> T parseMessage(String line, Class<T> messageType)
      throws IOException {
    try {
      return LargeArrays.MAPPER.readValue(line, messageType);
    } catch (JacksonException e) {
      throw new IOException(e.getOriginalMessage(), e);
    }
  }
}
