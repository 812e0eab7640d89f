package dev.socketbench.worker;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.socketbench.experiment.text.TextUtils;
import dev.socketbench.linux.DaemonThreads;
import dev.socketbench.worker.protocol.ControlChannel;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.List;

/**
 * Reads a program's output file. A pipe would wake a reader for each line, and block the program
 * when full. Only excerpts are read, and only between sessions.
 */
final class ProgramOutput {
  static final int MAX_FILE_BYTES = 16 << 20;
  private static final int EXCERPT_BYTES = 16 << 10;
  private static final int EXCERPT_LINES = 100;
  private static final int MAX_TAIL_LENGTH = 400;

  private final FileChannel fileChannel;
  private long readOffset;
  private String outputTail = "";

  ProgramOutput(Path path) throws IOException {
    fileChannel = FileChannel.open(path);
  }

  /**
   * Starts a thread that truncates {@code path} to its tail whenever it exceeds {@code
   * MAX_FILE_BYTES}. Writers must use append mode. Output written during truncation is lost.
   */
  static void startTruncator(Path path) throws IOException {
    FileChannel readChannel = FileChannel.open(path);
    FileChannel writeChannel = FileChannel.open(path, StandardOpenOption.APPEND);
    DaemonThreads.startThread(
        "output",
        () -> {
          while (true) {
            Thread.sleep(100);
            if (readChannel.size() > MAX_FILE_BYTES) {
              String tailText = readTailLines(readChannel, readChannel.size());
              writeChannel.truncate(0).write(UTF_8.encode(tailText));
            }
          }
        });
  }

  /** Returns the output since the previous call, or its head and tail if it is long. */
  synchronized String readNewOutput() throws IOException {
    long fileSize = fileChannel.size();
    long startOffset = fileSize < readOffset ? 0 : readOffset;
    readOffset = fileSize;
    String headText =
        readRange(fileChannel, startOffset, Math.min(fileSize, startOffset + 2 * EXCERPT_BYTES));
    boolean isComplete = fileSize - startOffset <= 2 * EXCERPT_BYTES;
    String text = headText;
    if (!isComplete || headText.lines().count() > 2 * EXCERPT_LINES) {
      List<String> tailLines =
          (isComplete ? headText : readTailLines(fileChannel, fileSize)).lines().toList();
      text =
          String.join("\n", headText.lines().limit(EXCERPT_LINES).toList())
              + "\n# Some output is left out.\n"
              + String.join(
                  "\n",
                  tailLines.subList(
                      Math.max(0, tailLines.size() - EXCERPT_LINES), tailLines.size()))
              + "\n";
    }
    String combinedText = ControlChannel.redactJavaOptions(outputTail + text);
    outputTail = combinedText.substring(Math.max(0, combinedText.length() - MAX_TAIL_LENGTH));
    return text;
  }

  /** Returns the tail of the output returned by {@link #readNewOutput}, as one line. */
  synchronized String getTail() {
    return TextUtils.toSingleLine(outputTail).strip();
  }

  /**
   * Drops the first partial line, because redaction recognizes a line with secrets by its prefix.
   */
  private static String readTailLines(FileChannel fileChannel, long fileSize) throws IOException {
    String text = readRange(fileChannel, Math.max(0, fileSize - EXCERPT_BYTES), fileSize);
    return text.substring(text.indexOf('\n') + 1);
  }

  private static String readRange(FileChannel fileChannel, long startOffset, long endOffset)
      throws IOException {
    ByteBuffer buffer = ByteBuffer.allocate((int) (endOffset - startOffset));
    fileChannel.read(buffer, startOffset);
    return UTF_8.decode(buffer.flip()).toString();
  }
}
