package dev.socketbench.study.threads;

import static dev.socketbench.experiment.plan.Axis.CONNECTIONS;
import static dev.socketbench.experiment.plan.Axis.JAVA;
import static dev.socketbench.experiment.plan.Axis.SERVER;
import static dev.socketbench.experiment.plan.Axis.SERVER_JAVA;
import static dev.socketbench.experiment.plan.Axis.WORK;
import static java.util.Comparator.comparingInt;

import dev.socketbench.experiment.plan.Axis;
import dev.socketbench.experiment.plan.Cell;
import dev.socketbench.experiment.store.RunInfo;
import dev.socketbench.experiment.trial.Environment;
import dev.socketbench.report.analysis.Analysis;
import dev.socketbench.study.evidence.TrialSelection;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * The study's trials on one JDK.
 *
 * @param release the JDK feature release, such as 25, or 0 if the run did not record it
 */
record JdkTrials(int release, TrialSelection trials) {
  /** The feature release at the start of the {@code java.version} property. */
  private static final Pattern RELEASE_PATTERN = Pattern.compile("^\\d{1,4}");

  /** The kind of thread on which a server handles requests. */
  enum ThreadingModel {
    POOL,
    VIRTUAL,
    LOOP;

    boolean matchesCell(Cell cell) {
      return switch (this) {
        case POOL -> cell.findThreadPoolSize().isPresent();
        case VIRTUAL -> cell.findHandOff().isPresent() && cell.findThreadPoolSize().isEmpty();
        case LOOP -> cell.get(SERVER).matches("nio|async|netty[\\w-]*");
      };
    }

    String getDescription() {
      return switch (this) {
        case POOL -> "a thread pool";
        case VIRTUAL -> "virtual threads";
        case LOOP -> "an event loop";
      };
    }
  }

  /** Groups the trials by JDK, in ascending order of release. */
  static List<JdkTrials> groupByJdk(Analysis analysis) {
    return TrialSelection.of(analysis).splitByAxis(JAVA, SERVER_JAVA).stream()
        .map(group ->
            new JdkTrials(findRelease(analysis.getResults().run(), group.getFirstCell()), group))
        .sorted(comparingInt(JdkTrials::release))
        .toList();
  }

  /**
   * Finds the release in the server environment whose cells select the same JDK as {@code cell}.
   */
  private static int findRelease(RunInfo runInfo, Cell cell) {
    for (Environment environment : runInfo.environments()) {
      Matcher releaseMatcher =
          RELEASE_PATTERN.matcher(environment.facts().getOrDefault("java", ""));
      if (environment.side().equals(Environment.SERVER_SIDE)
          && environment.cells().stream().anyMatch(cellLabel -> hasSameJdk(cellLabel, cell))
          && releaseMatcher.find()) {
        return Integer.parseInt(releaseMatcher.group());
      }
    }
    return 0;
  }

  private static boolean hasSameJdk(String cellLabel, Cell cell) {
    return Environment.hasAxisValue(cellLabel, SERVER_JAVA, cell)
        && (!cell.get(SERVER_JAVA).equals(Axis.SAME)
            || Environment.hasAxisValue(cellLabel, JAVA, cell));
  }

  String getName() {
    return release == 0 ? "an unknown JDK" : "JDK " + release;
  }

  /** Selects the sweep's highest connection count, for the first server that uses {@code model}. */
  TrialSelection selectTrials(String sweepName, ThreadingModel model) {
    TrialSelection matchingTrials =
        trials.filterBySweep(sweepName).filter(trial -> model.matchesCell(trial.cell()));
    if (matchingTrials.isIncomplete()) {
      return matchingTrials;
    }
    long maxConnections = matchingTrials.listValues(CONNECTIONS).getLast();
    return matchingTrials.splitByAxis(SERVER).getFirst().filterByValue(CONNECTIONS, maxConnections);
  }

  TrialSelection selectSleepTrials(ThreadingModel model) {
    return selectTrials("synchronized", model)
        .filterByValue(WORK, SynchronizedSleep.class.getName());
  }
}
