package dev.socketbench.experiment.store;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.socketbench.experiment.plan.Cell;
import dev.socketbench.experiment.plan.PlanFile;
import dev.socketbench.experiment.plan.Redactor;
import dev.socketbench.experiment.plan.RestoredPlan;
import dev.socketbench.experiment.plan.SettingValues;
import dev.socketbench.experiment.text.BadInputException;
import dev.socketbench.experiment.text.TextUtils;
import dev.socketbench.experiment.trial.Environment;
import dev.socketbench.experiment.trial.Trial;
import java.io.Closeable;
import java.io.File;
import java.io.FileOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.io.RandomAccessFile;
import java.nio.channels.OverlappingFileLockException;
import java.nio.file.Files;
import java.nio.file.InvalidPathException;
import java.nio.file.LinkOption;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.UUID;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;

/** Writes the result directory of one run. Each trial is written before the next one starts. */
public final class ResultDirectory implements Closeable {
  /** A copy of the plan that {@code run} can take. */
  public static final String PLAN_FILE = "plan.yaml";

  /** The HTML report. */
  public static final String REPORT_FILE = "report.html";

  private static final String LOG_DIRECTORY = "logs";
  private static final long MAX_LOG_BYTES = 16 << 20;

  private final Path directory;

  /** Not a channel, which an interrupt would close in the middle of a line. */
  private final RandomAccessFile trialsFile;

  private final List<Trial> trials;
  private RunInfo runInfo;

  private final Redactor redactor;

  /** Maps a cell that was measured to its form in the stored plan. */
  private final UnaryOperator<Cell> cellMapper;

  private ResultDirectory(
      Path directory,
      RandomAccessFile trialsFile,
      Results storedResults,
      Redactor redactor,
      UnaryOperator<Cell> cellMapper) {
    this.directory = directory;
    this.trialsFile = trialsFile;
    this.runInfo = storedResults.run();
    this.trials = new ArrayList<>(storedResults.trials());
    this.redactor = redactor;
    this.cellMapper = cellMapper;
  }

  /**
   * Rejects a directory that contains a file which the run would overwrite, or which would be
   * mistaken for its output.
   *
   * @param planFile the plan that is run, which may be the directory's {@code plan.yaml}
   */
  public static void checkNoConflictingFiles(Path directory, Optional<Path> planFile) {
    checkNoResults(directory);
    for (String fileName : List.of(PLAN_FILE, LOG_DIRECTORY, Profile.DIRECTORY)) {
      Path path = directory.resolve(fileName);
      if (Files.exists(path, LinkOption.NOFOLLOW_LINKS)
          && !planFile
              .map(ResultDirectory::normalizePath)
              .equals(Optional.of(normalizePath(path)))) {
        throw new BadInputException(
                "already contains " + fileName + ", which a run writes; give a new directory")
            .withLocation("--out " + directory);
      }
    }
  }

  private static Path normalizePath(Path path) {
    return path.toAbsolutePath().normalize();
  }

  private static void checkNoResults(Path directory) {
    if (Stream.of(ResultCodec.RUN_FILE, ResultCodec.TRIALS_FILE, REPORT_FILE)
        .anyMatch(
            fileName -> Files.exists(directory.resolve(fileName), LinkOption.NOFOLLOW_LINKS))) {
      throw new BadInputException(
              "already holds results; give a new directory, or continue with --resume")
          .withLocation("--out " + directory);
    }
  }

  /** Creates the files of a new run in {@code directory}, which must not contain results. */
  public static ResultDirectory create(Path directory, RunInfo unredactedRun) {
    checkNoResults(directory);
    Redactor redactor = Redactor.forRun(unredactedRun.plan());
    RunInfo redactedRun = unredactedRun.redactSecrets(redactor);
    String workingDirectory = System.getProperty("user.dir");
    if (!directory.isAbsolute() && !new File(workingDirectory).isDirectory()) {
      // The JVM would create a directory with the incorrectly decoded name, and write there.
      throw new InvalidPathException(
          workingDirectory, "the working directory's name cannot be read");
    }
    Path currentPath = directory;
    List<Path> createdFiles = new ArrayList<>();
    try {
      Files.createDirectories(directory);
      Map<String, byte[]> contentByFileName = new LinkedHashMap<>();
      contentByFileName.put(ResultCodec.TRIALS_FILE, new byte[0]);
      contentByFileName.put(ResultCodec.RUN_FILE, ResultCodec.serializeToJson(redactedRun));
      // The plan file that is being run may be here already.
      if (Files.notExists(directory.resolve(PLAN_FILE))) {
        contentByFileName.put(PLAN_FILE, PlanFile.toYaml(redactedRun.plan()).getBytes(UTF_8));
      }
      for (Map.Entry<String, byte[]> entry : contentByFileName.entrySet()) {
        currentPath = directory.resolve(entry.getKey());
        createdFiles.add(Files.createFile(currentPath));
        Files.write(currentPath, entry.getValue());
      }
      Results storedResults = new Results(redactedRun, List.of(), Optional.empty());
      return new ResultDirectory(
          directory, lockTrialsFile(directory), storedResults, redactor, redactor::redactSecrets);
    } catch (IOException e) {
      // A partially created directory could be neither resumed nor reused.
      createdFiles.forEach(entry -> entry.toFile().delete());
      throw new BadInputException(
          BadInputException.of(currentPath, e).getMessage()
              + "; give --out a directory that can be written");
    }
  }

  /** Opens {@code directory} to append trials. A truncated last line is removed. */
  public static ResultDirectory openForResume(Path directory) {
    Results storedResults = Results.readVerbatim(directory);
    return openForResume(
        directory,
        storedResults,
        new RestoredPlan(storedResults.run().plan(), new SettingValues()));
  }

  /**
   * Opens {@code directory} for a run whose remaining rounds were computed from {@code
   * expectedResults}. It fails if another run has added trials since, because their round numbers
   * would be used twice.
   */
  public static ResultDirectory openForResume(
      Path directory, Results expectedResults, RestoredPlan restoredPlan) {
    Redactor redactor = Redactor.forRun(restoredPlan.getPlan());
    try {
      // Read before locking: closing any descriptor of a file releases the process's POSIX lock.
      long expectedSize = Files.size(directory.resolve(ResultCodec.TRIALS_FILE));
      Results storedResults = Results.readVerbatim(directory);
      RandomAccessFile trialsFile = lockTrialsFile(directory);
      if (trialsFile.length() != expectedSize
          || storedResults.trials().size() != expectedResults.trials().size()) {
        trialsFile.close();
        throw new BadInputException("another run has just added trials here; run --resume again")
            .withLocation(directory.toString());
      }
      if (storedResults.truncationWarning().isPresent()) {
        trialsFile.setLength(findLastLineOffset(trialsFile));
      }
      if (trialsFile.length() > 0 && readByteAt(trialsFile, trialsFile.length() - 1) != '\n') {
        trialsFile.write('\n');
      }
      trialsFile.seek(trialsFile.length());
      return new ResultDirectory(
          directory, trialsFile, storedResults, redactor, restoredPlan::toStoredCell);
    } catch (IOException e) {
      throw BadInputException.of(directory, e);
    }
  }

  private static RandomAccessFile lockTrialsFile(Path directory) throws IOException {
    RandomAccessFile trialsFile =
        new RandomAccessFile(directory.resolve(ResultCodec.TRIALS_FILE).toFile(), "rw");
    try {
      // Locks a byte beyond the data, because on Windows a lock blocks readers of its range.
      if (trialsFile.getChannel().tryLock(Long.MAX_VALUE - 1, 1, false) != null) {
        return trialsFile;
      }
    } catch (OverlappingFileLockException e) {
      // The other run is in this JVM.
    }
    trialsFile.close();
    throw new BadInputException("another run is writing here").withLocation(directory.toString());
  }

  private static long findLastLineOffset(RandomAccessFile trialsFile) throws IOException {
    long lineOffset = trialsFile.length() - 1;
    while (lineOffset > 0 && readByteAt(trialsFile, lineOffset - 1) != '\n') {
      lineOffset--;
    }
    return lineOffset;
  }

  private static int readByteAt(RandomAccessFile trialsFile, long position) throws IOException {
    trialsFile.seek(position);
    return trialsFile.read();
  }

  public Path getPath() {
    return directory;
  }

  public Redactor getRedactor() {
    return redactor;
  }

  /** Returns the stored results, redacted. */
  public Results getResults() {
    return ResultMigration.redactSecrets(new Results(runInfo, trials, Optional.empty()));
  }

  public void appendTrial(Trial measuredTrial) throws IOException {
    Trial trial =
        ResultCodec.redactTrial(measuredTrial, cellMapper.apply(measuredTrial.cell()), redactor);
    long previousLength = trialsFile.getFilePointer();
    try {
      trialsFile.write(ResultCodec.serializeToJson(trial));
    } catch (IOException e) {
      trialsFile.setLength(previousLength);
      throw createWriteError(ResultCodec.TRIALS_FILE, e);
    }
    trials.add(trial);
  }

  /** Returns {@code trial} as it may be printed. */
  public Trial redactTrial(Trial trial) {
    return ResultCodec.redactTrial(trial, redactor.redactSecrets(trial.cell()), redactor);
  }

  private IOException createWriteError(String fileName, IOException cause) {
    return new IOException(
        "cannot write %s; the stored trials are intact, so fix that and continue with: socketbench run --resume %s"
            .formatted(
                BadInputException.of(directory.resolve(fileName), cause).getMessage(),
                TextUtils.quoteForShell(directory.toString())),
        cause);
  }

  /** Stores a worker's environment, unless it is known already. */
  public void storeMetadata(Environment environment) throws IOException {
    RunInfo updatedRun = runInfo.withEnvironment(environment.redactSecrets(redactor));
    if (!updatedRun.environments().equals(runInfo.environments())) {
      runInfo = updatedRun;
      replaceFile(ResultCodec.RUN_FILE, ResultCodec.serializeToJson(runInfo));
    }
  }

  /**
   * Replaces auto with {@code choice} in the stored plan, and in a plan file that the run wrote.
   */
  public void storeMetadata(ConnectionChoice choice) throws IOException {
    Path planFile = directory.resolve(PLAN_FILE);
    boolean isOwnPlanFile =
        Files.exists(planFile)
            && Arrays.equals(
                Files.readAllBytes(planFile), PlanFile.toYaml(runInfo.plan()).getBytes(UTF_8));
    runInfo = runInfo.withConnectionChoice(choice);
    replaceFile(ResultCodec.RUN_FILE, ResultCodec.serializeToJson(runInfo));
    if (isOwnPlanFile) {
      replaceFile(PLAN_FILE, PlanFile.toYaml(runInfo.plan()).getBytes(UTF_8));
    }
  }

  public Optional<ConnectionChoice> findConnectionChoice(String sweepName) {
    return runInfo.findConnectionChoice(sweepName);
  }

  /** Stores the list of the run's flame graphs. */
  public void storeMetadata(List<Profile> profiles) throws IOException {
    runInfo =
        runInfo.withProfiles(
            profiles.stream().map(profile -> profile.redactSecrets(cellMapper, redactor)).toList());
    replaceFile(ResultCodec.RUN_FILE, ResultCodec.serializeToJson(runInfo));
  }

  /** Adds to the stored times. A run that has none gets none, because they would be incomplete. */
  public void addPhaseTimes(PhaseTimes additionalTimes) throws IOException {
    PhaseTimes storedTimes = runInfo.times();
    if (storedTimes != null) {
      runInfo = runInfo.withTimes(storedTimes.plus(additionalTimes));
      replaceFile(ResultCodec.RUN_FILE, ResultCodec.serializeToJson(runInfo));
    }
  }

  public void writeFlameGraph(String fileName, byte[] html) throws IOException {
    Files.createDirectories(directory.resolve(Profile.DIRECTORY));
    replaceFile(Profile.DIRECTORY + "/" + fileName, html);
  }

  /** Appends {@code line} to the log {@code logName}, up to {@code MAX_LOG_BYTES}. Thread-safe. */
  public synchronized void appendLog(String logName, String line) {
    try {
      File logFile =
          Files.createDirectories(directory.resolve(LOG_DIRECTORY))
              .resolve(redactor.redactLabel(logName).replaceAll("[^\\w.-]", "_") + ".log")
              .toFile();
      if (logFile.length() < MAX_LOG_BYTES) {
        try (OutputStream logStream = new FileOutputStream(logFile, true)) {
          logStream.write((redactor.redactOutput(line) + "\n").getBytes(UTF_8));
          if (logFile.length() >= MAX_LOG_BYTES) {
            logStream.write("# The log is full, and the rest is left out.\n".getBytes(UTF_8));
          }
        }
      }
    } catch (IOException e) {
      // Writing the next trial fails with the same error, and reports it.
    }
  }

  /** Writes the HTML report, and returns its path. */
  public Path writeReport(String html) throws IOException {
    return replaceFile(REPORT_FILE, html.getBytes(UTF_8));
  }

  private Path replaceFile(String fileName, byte[] content) throws IOException {
    Path temporaryFile = directory.resolve(fileName + "." + UUID.randomUUID() + ".tmp");
    try {
      return Files.move(
          Files.write(temporaryFile, content),
          directory.resolve(fileName),
          StandardCopyOption.ATOMIC_MOVE);
    } catch (IOException e) {
      Files.deleteIfExists(temporaryFile);
      throw createWriteError(fileName, e);
    }
  }

  @Override
  public void close() throws IOException {
    trialsFile.close();
  }
}
