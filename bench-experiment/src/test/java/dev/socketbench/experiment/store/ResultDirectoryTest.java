package dev.socketbench.experiment.store;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.socketbench.experiment.plan.Cell;
import dev.socketbench.experiment.plan.Plan;
import dev.socketbench.experiment.plan.RestoredPlan;
import dev.socketbench.experiment.plan.SettingValues;
import dev.socketbench.experiment.text.BadInputException;
import dev.socketbench.experiment.trial.Measurement;
import dev.socketbench.experiment.trial.Outcome;
import dev.socketbench.experiment.trial.Trial;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.Optional;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class ResultDirectoryTest {
  private static final RunInfo RUN_INFO =
      new RunInfo(
          "1",
          "now",
          null,
          "run",
          1,
          Plan.of(new SettingValues()),
          List.of(),
          List.of(),
          List.of());
  private static final Trial TRIAL =
      new Trial(1, "", 0, Cell.DEFAULT, false, Measurement.ofOutcome(Outcome.ERROR, "caf\u00e9"));

  @TempDir Path tempDirectory;
  private Path trialsFile;

  @BeforeEach
  void storeTwoTrials() throws IOException {
    try (ResultDirectory resultDirectory = ResultDirectory.create(tempDirectory, RUN_INFO)) {
      resultDirectory.appendTrial(TRIAL);
      resultDirectory.appendTrial(TRIAL);
    }
    trialsFile = tempDirectory.resolve("trials.jsonl");
  }

  @Test
  void phaseTimesAccumulateOverResumes() throws IOException {
    addPhaseTimes();
    addPhaseTimes();

    assertThat(Results.read(tempDirectory).run().times())
        .isEqualTo(new PhaseTimes(2, 4, 6, 8, 10, 12));
  }

  @Test
  void resumedRunWithoutPhaseTimesGetsNone() throws IOException {
    Path runFile = tempDirectory.resolve("run.json");
    Files.writeString(runFile, Files.readString(runFile).replace("\"times\"", "\"unknown\""));
    addPhaseTimes();

    assertThat(Results.read(tempDirectory).run().times()).isNull();
  }

  private void addPhaseTimes() throws IOException {
    try (ResultDirectory resultDirectory = ResultDirectory.openForResume(tempDirectory)) {
      resultDirectory.addPhaseTimes(new PhaseTimes(1, 2, 3, 4, 5, 6));
    }
  }

  @Test
  void truncatedLastLineIsSkippedAndReplacedOnResume() throws IOException {
    byte[] originalBytes = Files.readAllBytes(trialsFile);
    for (int truncatedLength = originalBytes.length / 2 + 1;
        truncatedLength < originalBytes.length - 1;
        truncatedLength++) {
      Files.write(trialsFile, Arrays.copyOf(originalBytes, truncatedLength));
      Results results = Results.read(tempDirectory);
      assertThat(results.trials()).hasSize(1);
      assertThat(results.truncationWarning().orElseThrow()).contains("trials.jsonl:2");
    }
    try (ResultDirectory resultDirectory = ResultDirectory.openForResume(tempDirectory)) {
      resultDirectory.appendTrial(TRIAL);
    }
    assertThat(trialsFile).hasBinaryContent(originalBytes);
  }

  @ParameterizedTest
  @ValueSource(strings = {"{\"round\":", "[]", "null", "{\"cell\":{},\"outcome\":\"ok\"}"})
  void corruptLineIsReportedWithLineNumber(String corruptLine) throws IOException {
    List<String> lines = Files.readAllLines(trialsFile);
    Files.write(trialsFile, List.of(lines.get(0), corruptLine, lines.get(1)));
    assertThatThrownBy(() -> Results.read(tempDirectory))
        .isInstanceOf(BadInputException.class)
        .hasMessageContaining("trials.jsonl:2: ");
  }

  @Test
  void newerSchemaVersionIsRejected() throws IOException {
    Path runFile = tempDirectory.resolve("run.json");
    Files.writeString(
        runFile,
        Files.readString(runFile).replace("\"schemaVersion\" : 1", "\"schemaVersion\" : 2"));
    assertThatThrownBy(() -> Results.read(tempDirectory))
        .hasMessageContaining("run.json:2: schemaVersion 2 is newer");
  }

  @Test
  void resultsAreNeverOverwritten() {
    assertThatThrownBy(() -> ResultDirectory.create(tempDirectory, RUN_INFO))
        .hasMessageContaining("already holds results");
    assertThat(Results.read(tempDirectory).trials()).hasSize(2);
  }

  @ParameterizedTest
  @ValueSource(strings = {"plan.yaml", "report.html", "logs", "profiles", "trials.jsonl"})
  void outputDirectoryWithConflictingFileIsRejected(String fileName, @TempDir Path outputDirectory)
      throws IOException {
    Files.writeString(outputDirectory.resolve(fileName), "user content");

    assertThatThrownBy(
            () -> ResultDirectory.checkNoConflictingFiles(outputDirectory, Optional.empty()))
        .hasMessageContaining("already");
  }

  @Test
  void planFileAndTemporaryFilesOfUserArePreserved(@TempDir Path outputDirectory)
      throws IOException {
    List<String> fileNames = List.of("plan.yaml", "run.json.tmp", "report.html.tmp");
    for (String fileName : fileNames) {
      Files.writeString(outputDirectory.resolve(fileName), "user content");
    }
    ResultDirectory.checkNoConflictingFiles(
        outputDirectory, Optional.of(outputDirectory.resolve("plan.yaml")));
    try (ResultDirectory resultDirectory = ResultDirectory.create(outputDirectory, RUN_INFO)) {
      resultDirectory.storeMetadata(List.of());
      resultDirectory.writeReport("report");
    }

    fileNames.forEach(
        fileName -> assertThat(outputDirectory.resolve(fileName)).hasContent("user content"));
  }

  @Test
  void concurrentOrStaleResumeIsRejected() throws IOException {
    Results staleResults = Results.readVerbatim(tempDirectory);
    RestoredPlan restoredPlan = new RestoredPlan(RUN_INFO.plan(), new SettingValues());
    try (ResultDirectory lockedDirectory = ResultDirectory.openForResume(tempDirectory)) {
      assertThatThrownBy(
              () -> ResultDirectory.openForResume(tempDirectory, staleResults, restoredPlan))
          .hasMessageContaining("another run is writing here");
      lockedDirectory.appendTrial(TRIAL);
    }

    assertThatThrownBy(
            () -> ResultDirectory.openForResume(tempDirectory, staleResults, restoredPlan))
        .hasMessageContaining("another run has just added trials");
  }

  @Test
  void logShowsControlCharactersAsText() throws IOException {
    try (ResultDirectory resultDirectory = ResultDirectory.openForResume(tempDirectory)) {
      resultDirectory.appendLog("server", "\u001b[31mred\u0007");
    }

    assertThat(tempDirectory.resolve("logs/server.log")).hasContent("\\x1b[31mred\\x07");
  }
}
