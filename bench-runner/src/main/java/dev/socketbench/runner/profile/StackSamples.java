package dev.socketbench.runner.profile;

import static java.util.stream.Collectors.toSet;

import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** Profiler sample counts keyed by stack trace, with the outermost frame first. */
record StackSamples(Map<List<String>, Double> counts) {
  private static final Pattern HARNESS_FRAME_PATTERN =
      Pattern.compile("dev.socketbench.(worker.|linux.Daemon)");

  /** Parses the collapsed stack format, with lines such as "run;read 12". */
  static StackSamples parse(String collapsedStacks) {
    Map<List<String>, Double> counts = new LinkedHashMap<>();
    for (String line : collapsedStacks.lines().toList()) {
      int separatorIndex = line.lastIndexOf(' ');
      List<String> stack = List.of(line.substring(0, separatorIndex).split(";", -1));
      counts.merge(stack, Double.valueOf(line.substring(separatorIndex + 1)), Double::sum);
    }
    return new StackSamples(counts);
  }

  /**
   * Removes the stacks of the worker's own threads, which handle control requests and read the
   * meters.
   */
  StackSamples withoutHarness() {
    Map<List<String>, Double> filteredCounts = new LinkedHashMap<>(counts);
    filteredCounts
        .keySet()
        .removeIf(stack ->
            stack.stream().anyMatch(frame -> HARNESS_FRAME_PATTERN.matcher(frame).lookingAt()));
    return new StackSamples(filteredCounts);
  }

  double getTotalCount() {
    return counts.values().stream().mapToDouble(sampleCount -> sampleCount).sum();
  }

  /**
   * Aligns the stacks with those of {@code otherSamples} for a differential flame graph. Two models
   * reach the same system calls through different frames, so their stacks would otherwise have no
   * common prefix. Caller frames that are absent from {@code otherSamples} are removed, but only
   * where that extends the common prefix. All frames after the divergence point are kept.
   */
  StackSamples alignStacksWith(StackSamples otherSamples) {
    Set<String> commonFrames = new HashSet<>(collectFrameNames());
    commonFrames.retainAll(otherSamples.collectFrameNames());
    Set<List<String>> paths = new HashSet<>();
    for (List<String> stack : otherSamples.counts.keySet()) {
      List<String> path =
          stack.stream()
              .map(StackSamples::stripFrameAnnotation)
              .filter(commonFrames::contains)
              .toList();
      IntStream.rangeClosed(1, path.size()).forEach(depth -> paths.add(path.subList(0, depth)));
    }
    Map<List<String>, Double> alignedCounts = new LinkedHashMap<>();
    counts.forEach((stack, sampleCount) ->
        alignedCounts.merge(alignStack(stack, commonFrames, paths), sampleCount, Double::sum));
    return new StackSamples(alignedCounts);
  }

  private static List<String> alignStack(
      List<String> stack, Set<String> commonFrames, Set<List<String>> paths) {
    List<String> frameNames = stack.stream().map(StackSamples::stripFrameAnnotation).toList();
    List<String> commonPath = List.of();
    int divergenceDepth = 0;
    for (int depth = 1; depth <= frameNames.size(); depth++) {
      List<String> path = frameNames.stream().limit(depth).filter(commonFrames::contains).toList();
      if (path.size() > commonPath.size() && paths.contains(path)) {
        commonPath = path;
        divergenceDepth = depth;
      }
    }
    return Stream.concat(commonPath.stream(), frameNames.stream().skip(divergenceDepth)).toList();
  }

  private Set<String> collectFrameNames() {
    return counts.keySet().stream()
        .flatMap(List::stream)
        .map(StackSamples::stripFrameAnnotation)
        .collect(toSet());
  }

  /** Removes the frame type suffix, such as {@code _[j]}. */
  private static String stripFrameAnnotation(String frame) {
    return frame.replaceFirst("_\\[\\w]$", "");
  }

  /**
   * Formats the counts multiplied by {@code scaleFactor}. It rounds the running total, so that
   * single-sample stacks keep their combined weight.
   */
  String formatCollapsedStacks(double scaleFactor) {
    StringBuilder outputBuilder = new StringBuilder();
    double cumulativeCount = 0;
    for (Map.Entry<List<String>, Double> stackEntry : counts.entrySet()) {
      long previousTotal = Math.round(cumulativeCount);
      cumulativeCount += scaleFactor * stackEntry.getValue();
      long sampleCount = Math.round(cumulativeCount) - previousTotal;
      if (sampleCount > 0) {
        outputBuilder
            .append(String.join(";", stackEntry.getKey()))
            .append(' ')
            .append(sampleCount)
            .append('\n');
      }
    }
    return outputBuilder.toString();
  }
}
