package dev.socketbench.study.paper;

import static dev.socketbench.experiment.plan.Axis.BUFFER;
import static dev.socketbench.experiment.plan.Axis.CONNECTIONS;
import static dev.socketbench.experiment.plan.Axis.CORES;
import static dev.socketbench.experiment.plan.Axis.SERVER;

import dev.socketbench.experiment.text.TextUtils;
import dev.socketbench.experiment.text.Units;
import dev.socketbench.experiment.value.Cores;
import dev.socketbench.report.document.Block;
import dev.socketbench.report.document.Mark;
import dev.socketbench.report.document.Table;
import dev.socketbench.report.document.TableBuilder;
import dev.socketbench.study.evidence.TrialSelection;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import java.util.function.LongFunction;

/** The paper's Tables I to VI, with published and measured times. */
final class TimingTables {
  static final Block LEGEND =
      new Block.BulletList(
          List.of(
              "The tables give milliseconds to echo 100 MiB on each thread, as \"per thread"
                  + " (total)\". As in the paper, the time per thread is the total divided by the"
                  + " number of threads.",
              "Rows named \"ours\" are the mean of all our trials, with shorter trials scaled to"
                  + " 100 MiB. Rows named \"ours, 100 MiB\" come from --full and sent the whole"
                  + " amount. Where a result has both, the comparisons with the paper's tables use"
                  + " the 100 MiB row.",
              "~ marks a single trial, or a single round of trials, which can be far off. DL means"
                  + " deadlock, and UP unpredictable."));

  private TimingTables() {}

  /** Measured or published times for one buffer size, by thread count. */
  private record Row(long bufferBytes, String source, Map<Long, Table.Value> timeByThreadCount) {
    static Row of(
        long bufferBytes,
        String source,
        Collection<Long> threadCounts,
        LongFunction<Optional<Table.Value>> formatter) {
      Map<Long, Table.Value> timeByThreadCount = new HashMap<>();
      for (long threadCount : threadCounts) {
        formatter.apply(threadCount).ifPresent(time -> timeByThreadCount.put(threadCount, time));
      }
      return new Row(bufferBytes, source, timeByThreadCount);
    }
  }

  /**
   * Builds the brief table: both models at 8,192 bytes, and blocking at 262,144 bytes, where it
   * deadlocks.
   */
  static List<Block> buildBriefBlocks(NetworkSetup setup) {
    List<Row> rows = new ArrayList<>(buildBriefRows(setup, "blocking", 8192));
    rows.addAll(buildBriefRows(setup, "nio", 8192));
    rows.addAll(buildBriefRows(setup, "blocking", 262_144));
    boolean hasSingleTrial =
        rows.stream()
            .flatMap(row -> row.timeByThreadCount.values().stream())
            .anyMatch(time -> time.marks().contains(Mark.NO_INTERVAL));
    String caption =
        "Milliseconds per thread to echo 100 MiB, by number of threads (DL: deadlock"
            + (hasSingleTrial ? ", ~: single trial)" : ")");
    return List.of(buildTable(caption, rows, NetworkSetup.THREAD_COUNTS));
  }

  private static List<Row> buildBriefRows(NetworkSetup setup, String model, long bufferBytes) {
    List<Row> rows = new ArrayList<>();
    for (PublishedTable table : PublishedTable.listComparableTables(model, setup.getMaxCores())) {
      LongFunction<Optional<Table.Value>> formatter =
          threadCount ->
              table.findCell(bufferBytes, threadCount).map(PublishedTable.TableCell::formatTime);
      String source = model + ", their Table " + table.name();
      rows.add(Row.of(bufferBytes, source, NetworkSetup.THREAD_COUNTS, formatter));
    }
    TrialSelection trials = setup.selectTrials(model);
    LongFunction<Optional<Table.Value>> formatter =
        threadCount ->
            PerThreadTime.findPooledTime(trials, bufferBytes, threadCount)
                .map(PerThreadTime::formatTime);
    rows.add(Row.of(bufferBytes, model + ", ours", NetworkSetup.THREAD_COUNTS, formatter));
    return rows;
  }

  /**
   * Builds a table per model and core count, each followed by notes on the differences from the
   * paper.
   */
  static List<Block> buildBlocks(NetworkSetup setup) {
    List<Block> blocks = new ArrayList<>();
    for (Cores cores : setup.selection().listValues(CORES)) {
      String coresText =
          cores instanceof Cores.Count coreCount
              ? TextUtils.formatCount(coreCount.cpusPerSide(), "core") + " per side"
              : "--cores " + CORES.formatForDisplay(cores);
      for (String model : setup.selection().listValues(SERVER)) {
        TrialSelection trials = setup.selectTrials(model, cores);
        if (trials.getTrials().isEmpty()) {
          continue;
        }
        List<PublishedTable> publishedTables = PublishedTable.listComparableTables(model, cores);
        String caption =
            "%s client and server on %s, with %s".formatted(model, setup.getFullName(), coresText);
        blocks.add(buildTable(caption, trials, publishedTables));
        List<String> notes = new ArrayList<>();
        if (publishedTables.isEmpty()) {
          notes.add("The paper did not test " + model + ".");
        }
        for (TableComparison comparison : TableComparison.compareModel(setup, cores, model)) {
          notes.add(AgreementSection.describeDifferences(comparison));
        }
        describeLargestSingleTrialDeviation(trials).ifPresent(notes::add);
        if (!notes.isEmpty()) {
          blocks.add(new Block.BulletList(notes));
        }
      }
    }
    return blocks;
  }

  /** Builds the published tables for which {@code setup} has no comparable trials. */
  static List<Block> buildUnmatchedTables(NetworkSetup setup) {
    List<PublishedTable> matchedTables =
        TableComparison.compareAllTables(setup).stream().map(TableComparison::table).toList();
    List<Block> blocks = new ArrayList<>();
    for (PublishedTable table : PublishedTable.ALL_TABLES) {
      if (!matchedTables.contains(table)) {
        String caption =
            "Table %s: %s client and server, with %s per side"
                .formatted(
                    table.name(), table.model(), TextUtils.formatCount(table.cores(), "core"));
        blocks.add(buildTable(caption, setup.selection().filter(trial -> false), List.of(table)));
      }
    }
    if (!blocks.isEmpty()) {
      blocks.addFirst(
          new Block.Paragraph("This run has no results with these models and core counts."));
      blocks.addFirst(new Block.Heading("The paper's other tables"));
    }
    return blocks;
  }

  /**
   * Describes the single trial that deviates most from its cell's mean, as an indication of
   * single-trial error.
   */
  private static Optional<String> describeLargestSingleTrialDeviation(TrialSelection modelTrials) {
    String description = null;
    double maxDeviation = -1;
    for (long bufferBytes : modelTrials.listValues(BUFFER)) {
      for (long threadCount : modelTrials.listValues(CONNECTIONS)) {
        Optional<Double> singleTrialMillis =
            findFullSizeTime(modelTrials, bufferBytes, threadCount)
                .filter(PerThreadTime::isSingleRound)
                .flatMap(PerThreadTime::findStableMillis);
        Optional<Double> meanMillis =
            findMeanTime(modelTrials, bufferBytes, threadCount)
                .flatMap(PerThreadTime::findStableMillis);
        double deviation =
            Math.abs(singleTrialMillis.orElse(Double.NaN) / meanMillis.orElse(Double.NaN) - 1);
        if (deviation > maxDeviation) {
          maxDeviation = deviation;
          description =
              "Do not compare models by single trials. At %s bytes and %s, the single trial took %s ms, and the mean of repeated trials is %s ms."
                  .formatted(
                      Units.formatCount(bufferBytes),
                      TextUtils.formatCount(threadCount, "thread"),
                      Units.formatDecimal(singleTrialMillis.orElseThrow()),
                      Units.formatDecimal(meanMillis.orElseThrow()));
        }
      }
    }
    return Optional.ofNullable(description);
  }

  private static Optional<PerThreadTime> findFullSizeTime(
      TrialSelection modelTrials, long bufferBytes, long threadCount) {
    return PerThreadTime.findTimePreferringFullSize(modelTrials, bufferBytes, threadCount)
        .filter(time -> !time.scaled());
  }

  /**
   * Returns the mean of all trials, or empty if they span one round and include a full-size trial.
   */
  private static Optional<PerThreadTime> findMeanTime(
      TrialSelection modelTrials, long bufferBytes, long threadCount) {
    return PerThreadTime.findPooledTime(modelTrials, bufferBytes, threadCount)
        .filter(time ->
            !time.isSingleRound()
                || findFullSizeTime(modelTrials, bufferBytes, threadCount).isEmpty());
  }

  private static Table buildTable(
      String caption, TrialSelection modelTrials, List<PublishedTable> publishedTables) {
    Set<Long> threadCounts = new TreeSet<>(NetworkSetup.THREAD_COUNTS);
    threadCounts.addAll(modelTrials.listValues(CONNECTIONS));
    Set<Long> bufferSizes = new TreeSet<>(modelTrials.listValues(BUFFER));
    publishedTables.forEach(
        table -> table.entries().forEach(entry -> bufferSizes.add(entry.bufferBytes())));
    List<Row> rows = new ArrayList<>();
    for (long bufferBytes : bufferSizes) {
      LongFunction<Optional<Table.Value>> meanTimeFormatter =
          threadCount ->
              findMeanTime(modelTrials, bufferBytes, threadCount)
                  .map(PerThreadTime::formatTimeWithTotal);
      LongFunction<Optional<Table.Value>> fullSizeTimeFormatter =
          threadCount ->
              findFullSizeTime(modelTrials, bufferBytes, threadCount)
                  .map(PerThreadTime::formatTimeWithTotal);
      rows.add(Row.of(bufferBytes, "ours", threadCounts, meanTimeFormatter));
      rows.add(Row.of(bufferBytes, "ours, 100 MiB", threadCounts, fullSizeTimeFormatter));
      for (PublishedTable table : publishedTables) {
        LongFunction<Optional<Table.Value>> publishedTimeFormatter =
            threadCount ->
                table
                    .findCell(bufferBytes, threadCount)
                    .map(PublishedTable.TableCell::formatTimeWithTotal);
        rows.add(
            Row.of(bufferBytes, "Table " + table.name(), threadCounts, publishedTimeFormatter));
      }
    }
    return buildTable(caption + ". Milliseconds, by number of threads.", rows, threadCounts);
  }

  private static Table buildTable(String caption, List<Row> rows, Collection<Long> threadCounts) {
    TableBuilder<Row> table =
        Table.builder(rows.stream().filter(row -> !row.timeByThreadCount.isEmpty()).toList())
            .keyColumn("Bytes", row -> String.valueOf(row.bufferBytes))
            .keyColumn("Source", Row::source);
    for (long threadCount : threadCounts) {
      table.styledColumn(
          String.valueOf(threadCount),
          row -> row.timeByThreadCount.getOrDefault(threadCount, Table.MISSING_VALUE));
      table.exportHeader(TextUtils.formatCount(threadCount, "thread") + " (ms)");
    }
    return table.build(caption);
  }
}
