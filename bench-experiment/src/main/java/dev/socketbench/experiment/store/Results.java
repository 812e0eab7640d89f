package dev.socketbench.experiment.store;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.util.stream.Collectors.toSet;

import dev.socketbench.experiment.plan.Cell;
import dev.socketbench.experiment.plan.Redactor;
import dev.socketbench.experiment.plan.Sweep;
import dev.socketbench.experiment.text.BadInputException;
import dev.socketbench.experiment.text.TextUtils;
import dev.socketbench.experiment.trial.Trial;
import java.io.BufferedReader;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;

/**
 * The contents of a result directory.
 *
 * @param truncationWarning a warning, if the last line of {@code trials.jsonl} is truncated
 */
public record Results(RunInfo run, List<Trial> trials, Optional<String> truncationWarning) {

  /**
   * Reads and redacts {@code resultDirectory}. An error names the file and line that is corrupt.
   */
  public static Results read(Path resultDirectory) {
    return ResultMigration.redactSecrets(readVerbatim(resultDirectory));
  }

  /**
   * Reads {@code resultDirectory} to resume its run. The results may contain secrets, so do not
   * print them.
   */
  public static Results readVerbatim(Path resultDirectory) {
    Path runFile = resultDirectory.resolve(ResultCodec.RUN_FILE);
    if (!Files.isRegularFile(runFile)) {
      throw new BadInputException("not a result directory: it has no " + ResultCodec.RUN_FILE)
          .withLocation(resultDirectory.toString());
    }
    RunInfo runInfo = ResultMigration.migrateRun(ResultCodec.readRun(runFile));
    Set<String> sweepNames = runInfo.plan().listSweeps().stream().map(Sweep::name).collect(toSet());
    boolean hasRequestFile = !Redactor.findRequestFiles(runInfo.plan()).isEmpty();
    Path trialsFile = resultDirectory.resolve(ResultCodec.TRIALS_FILE);
    List<Trial> trials = new ArrayList<>();
    Map<Cell, Cell> cellCache = new HashMap<>();
    // Lines are split as bytes and decoded separately, since a crash can truncate a multibyte
    // character.
    try (BufferedReader reader = Files.newBufferedReader(trialsFile, ISO_8859_1)) {
      int lineNumber = 1;
      for (String line = reader.readLine(), nextLine; line != null; line = nextLine, lineNumber++) {
        nextLine = reader.readLine();
        if (line.isBlank()) {
          continue;
        }
        byte[] jsonBytes = line.getBytes(ISO_8859_1);
        try {
          Trial trial = ResultCodec.readTrial(jsonBytes, cellCache, hasRequestFile);
          if (!sweepNames.contains(trial.sweep())) {
            throw new BadInputException(
                "the plan has no sweep " + TextUtils.quoteValue(trial.sweep()));
          }
          trials.add(trial);
        } catch (BadInputException e) {
          if (nextLine != null || !ResultCodec.isTruncated(jsonBytes)) {
            throw e.withLocation(trialsFile + ":" + lineNumber);
          }
          String warning =
              "%s:%s was cut off, perhaps by a crash, and is left out."
                  .formatted(ResultCodec.TRIALS_FILE, lineNumber);
          return new Results(runInfo, trials, Optional.of(warning));
        }
      }
    } catch (IOException e) {
      throw BadInputException.of(trialsFile, e);
    }
    return new Results(runInfo, trials, Optional.empty());
  }
}
