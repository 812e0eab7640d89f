package dev.socketbench.support;

import java.util.Optional;
import java.util.OptionalInt;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/**
 * A server name such as {@code nio+pool:200} or {@code netty+virtual}: an event loop that hands
 * each request to another thread.
 *
 * @param poolSize empty for a new virtual thread for each request
 */
public record HandOff(String model, OptionalInt poolSize) {
  public static final int MAX_THREADS = 10_000;
  private static final Pattern NAME_PATTERN =
      Pattern.compile("(.+)\\+(?:virtual|pool:([1-9]\\d{0,4}))");

  /** Parses {@code modelName}, or returns empty if it is not a hand-off server name. */
  public static Optional<HandOff> parse(String modelName) {
    Matcher matcher = NAME_PATTERN.matcher(modelName);
    if (!matcher.matches()) {
      return Optional.empty();
    }
    OptionalInt threadCount =
        Stream.ofNullable(matcher.group(2)).mapToInt(Integer::parseInt).findAny();
    return threadCount.orElse(0) > MAX_THREADS
        ? Optional.empty()
        : Optional.of(new HandOff(matcher.group(1), threadCount));
  }

  /** Returns {@code modelName} without its hand-off suffix, if it has one. */
  public static String getBaseModelId(String modelName) {
    return parse(modelName).map(HandOff::model).orElse(modelName);
  }
}
