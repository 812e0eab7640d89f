package dev.socketbench.experiment.store;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import dev.socketbench.experiment.plan.Cell;
import dev.socketbench.experiment.plan.Redactor;
import dev.socketbench.experiment.text.BadInputException;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * A flame graph of one cell's server. The profiled traffic is not part of any trial.
 *
 * @param event the async-profiler event, or null if the profiler did not run
 * @param exchanges the number of exchanges during sampling
 * @param file the graph's file name in {@link #DIRECTORY}
 * @param differenceFile the file name of the differential graph against the baseline
 * @param message the reason why there is no graph
 */
public record Profile(
    String sweep,
    Cell cell,
    @Nullable String event,
    long exchanges,
    @Nullable String file,
    @Nullable String differenceFile,
    @Nullable String message) {
  public static final String DIRECTORY = "profiles";

  /** The fallback event if perf events are not permitted. It does not sample kernel stacks. */
  public static final String TIMER_EVENT = "itimer";

  /** The event of a graph whose widths are bytes allocated. */
  public static final String ALLOCATION_EVENT = "alloc";

  public Profile {
    requireNonNull(cell, "a profile has no cell");
    sweep = requireNonNullElse(sweep, "");
    // The report uses the names as link targets.
    if (!Stream.of(file, differenceFile)
        .allMatch(fileName -> fileName == null || fileName.matches("[\\w-]+\\.html"))) {
      throw new BadInputException("a profile's file is not a plain name");
    }
  }

  public static Profile ofFailure(String sweep, Cell cell, String message) {
    return new Profile(sweep, cell, null, 0, null, null, message);
  }

  Profile redactSecrets(UnaryOperator<Cell> cellMapper, Redactor redactor) {
    String redactedMessage = message == null ? null : redactor.redactMessage(message);
    return new Profile(
        sweep, cellMapper.apply(cell), event, exchanges, file, differenceFile, redactedMessage);
  }
}
