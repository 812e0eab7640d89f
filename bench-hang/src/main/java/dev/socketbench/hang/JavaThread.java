package dev.socketbench.hang;

import dev.socketbench.experiment.text.SecretSyntax;
import dev.socketbench.experiment.text.TextUtils;
import java.util.ArrayList;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.apache.commons.lang3.math.NumberUtils;

/**
 * One thread in a JVM's thread dump.
 *
 * @param nativeId its id in the kernel, or 0 if the dump gives none
 * @param frames the innermost first
 */
record JavaThread(String name, long nativeId, List<String> frames) {
  /** As in {@code Thread.print}, or with the number first as in {@code Thread.dump_to_file}. */
  private static final Pattern HEADER_PATTERN =
      Pattern.compile("(?:#(\\d+) )?\"(.*)\"( virtual)?(?:.* nid=(\\w+))?.*", Pattern.DOTALL);

  /** The method and its source location, each with an optional module prefix. */
  private static final Pattern FRAME_PATTERN =
      Pattern.compile("\\s+(?:at )?(?:[^\\s$(]*/)?([^\\s(]+\\()(?:[^()]*/)?(.*\\))");

  private static final Pattern SOCKET_WRITE_PATTERN =
      Pattern.compile(
          "sun\\.nio\\.ch\\.(NioSocketImpl\\.implWrite|SocketChannelImpl\\.(write|implWrite|blockingWriteFully))\\(.*"
              + "|java\\.net\\.SocketOutputStream\\.socketWrite0\\(.*");
  private static final Pattern JDK_FRAME_PATTERN = Pattern.compile("(java|javax|jdk|sun)\\..*");

  /** The number of frames to keep at each end of a sequence from one library. */
  private static final int EDGE_FRAME_COUNT = 2;

  static List<JavaThread> parseDump(String threadDump) {
    List<JavaThread> threads = new ArrayList<>();
    for (String line : threadDump.lines().toList()) {
      Matcher headerMatcher = HEADER_PATTERN.matcher(line);
      Matcher frameMatcher = FRAME_PATTERN.matcher(line);
      if (headerMatcher.matches()) {
        String name =
            headerMatcher.group(2).isEmpty()
                ? "#" + headerMatcher.group(1)
                : TextUtils.quoteValue(headerMatcher.group(2));
        threads.add(
            new JavaThread(
                (headerMatcher.group(3) == null ? "thread " : "virtual thread ") + name,
                NumberUtils.isCreatable(headerMatcher.group(4))
                    ? Long.decode(headerMatcher.group(4))
                    : 0,
                new ArrayList<>()));
      } else if (frameMatcher.matches() && !threads.isEmpty()) {
        // A script engine names a frame's source after a URL or the script's text.
        String frameText = SecretSyntax.hideSecrets(frameMatcher.group(1) + frameMatcher.group(2));
        threads.getLast().frames().add(TextUtils.toSingleLine(frameText));
      }
    }
    return threads;
  }

  /** Whether it is a carrier, or polls sockets for virtual threads. */
  boolean isCarrierOrPoller() {
    return frames.stream()
        .anyMatch(frame ->
            frame.startsWith("jdk.internal.vm.Continuation.run")
                || frame.startsWith("sun.nio.ch.Poller."));
  }

  boolean isInSocketWrite() {
    return frames.stream().anyMatch(SOCKET_WRITE_PATTERN.asMatchPredicate());
  }

  /**
   * Returns the frames without the middle of each long sequence from one library, so that callers
   * remain visible.
   */
  List<String> abbreviateFrames() {
    List<String> lines = new ArrayList<>();
    int startIndex = 0;
    for (int endIndex = 1; endIndex <= frames.size(); endIndex++) {
      if (endIndex == frames.size()
          || !getLibraryName(frames.get(endIndex)).equals(getLibraryName(frames.get(startIndex)))) {
        List<String> libraryFrames = new ArrayList<>(frames.subList(startIndex, endIndex));
        if (libraryFrames.size() > 2 * EDGE_FRAME_COUNT + 1) {
          libraryFrames.subList(EDGE_FRAME_COUNT, libraryFrames.size() - EDGE_FRAME_COUNT).clear();
          libraryFrames.add(
              EDGE_FRAME_COUNT, "... " + (endIndex - startIndex - 2 * EDGE_FRAME_COUNT) + " more");
        }
        lines.addAll(libraryFrames);
        startIndex = endIndex;
      }
    }
    return lines;
  }

  private static String getLibraryName(String frame) {
    return JDK_FRAME_PATTERN.matcher(frame).matches()
        ? "JDK"
        : frame.replaceFirst("^([^.]*\\.[^.]*).*", "$1");
  }
}
