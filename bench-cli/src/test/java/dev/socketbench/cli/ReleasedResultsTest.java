package dev.socketbench.cli;

import static org.assertj.core.api.Assertions.assertThat;

import dev.socketbench.experiment.store.ResultDirectory;
import dev.socketbench.experiment.store.Results;
import dev.socketbench.experiment.trial.Trial;
import dev.socketbench.report.Report;
import dev.socketbench.report.fixture.SyntheticRuns;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.function.Predicate;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.ObjectMapper;
import tools.jackson.dataformat.csv.CsvMapper;
import tools.jackson.dataformat.csv.CsvSchema;

/**
 * Checks that stored results of each release load without data loss. The fixtures cover slices,
 * TLS, a capacity search, network emulation, programs, HTTP, a thread pool and Poisson arrivals.
 * Each includes the JSON and CSV that its release exported.
 */
class ReleasedResultsTest {
  private static final Path FIXTURE_DIRECTORY = Path.of("../bench-report/src/test/resources");
  private static final ObjectMapper JSON = new ObjectMapper();

  /** Prose, verdicts and intervals must still be exported, but a later release may correct them. */
  private static final Predicate<String> IS_CORRECTABLE_FIELD =
      Pattern.compile(
              "answer|recommendation|text|verdict|reason|low|high|.*(Low|High)|.*[iI]ntervalLevel")
          .asMatchPredicate();

  static Stream<Path> results() {
    return Stream.of(
            "release-1.0.0/tls",
            "release-1.0.0/capacity",
            "release-1.0.0/wire",
            "release-1.1.0/http-pool-poisson")
        .map(FIXTURE_DIRECTORY::resolve);
  }

  @ParameterizedTest
  @MethodSource("results")
  void everyStoredFieldSurvivesReadingAndWriting(Path fixtureDirectory, @TempDir Path copyDirectory)
      throws IOException {
    Results results = Results.read(fixtureDirectory);
    try (ResultDirectory resultDirectory = ResultDirectory.create(copyDirectory, results.run())) {
      for (Trial trial : results.trials()) {
        resultDirectory.appendTrial(trial);
      }
    }
    for (String fileName : List.of("run.json", "trials.jsonl")) {
      JsonNode actualJson = readJsonDocuments(copyDirectory.resolve(fileName));
      JsonNode expectedJson = readJsonDocuments(fixtureDirectory.resolve(fileName));
      assertThat(actualJson).hasSameSizeAs(expectedJson);
      assertThat(listDifferences(fileName, expectedJson, actualJson, field -> false)).isEmpty();
    }
  }

  @ParameterizedTest
  @MethodSource("results")
  void planLoadsWithNoTrialsToResume(Path fixtureDirectory) {
    Results results = Results.read(fixtureDirectory);

    assertThat(runCommand("run", fixtureDirectory.resolve("plan.yaml").toString(), "--dry-run"))
        .contains(results.trials().stream().map(trial -> trial.cell().toString()).toList());
    assertThat(runCommand("run", "--resume", fixtureDirectory.toString(), "--dry-run"))
        .containsPattern("\\b0 trials");
  }

  @ParameterizedTest
  @MethodSource("results")
  void everyFormatRenders(Path fixtureDirectory) throws IOException {
    SyntheticRuns.assertEveryFormatIsValid(new Report(Results.read(fixtureDirectory)));
  }

  @ParameterizedTest
  @MethodSource("results")
  void everyJsonFieldKeepsItsValue(Path fixtureDirectory) throws IOException {
    JsonNode expectedJson = JSON.readTree(fixtureDirectory.resolve("exported.json").toFile());
    JsonNode actualJson =
        JSON.readTree(runCommand("report", fixtureDirectory.toString(), "--format", "json"));
    assertThat(listDifferences("", expectedJson, actualJson, IS_CORRECTABLE_FIELD)).isEmpty();
    assertThat(actualJson.path("cells")).hasSameSizeAs(expectedJson.path("cells"));
  }

  @ParameterizedTest
  @MethodSource("results")
  void everyCsvColumnKeepsItsIndexAndValue(Path fixtureDirectory) throws IOException {
    JsonNode expectedJson =
        parseCsvRows(Files.readString(fixtureDirectory.resolve("exported.csv")));
    JsonNode actualJson =
        parseCsvRows(runCommand("report", fixtureDirectory.toString(), "--format", "csv"));
    assertThat(listDifferences("", expectedJson, actualJson, IS_CORRECTABLE_FIELD)).isEmpty();
    assertThat(actualJson).hasSameSizeAs(expectedJson);
    assertThat(actualJson.get(0).propertyStream().map(Map.Entry::getKey))
        .startsWith(
            expectedJson.get(0).propertyStream().map(Map.Entry::getKey).toArray(String[]::new));
  }

  /**
   * Lists the values in {@code expectedJson} that are missing or different in {@code actualJson}.
   * Additional object fields and array elements are allowed.
   */
  private static List<String> listDifferences(
      String jsonPath, JsonNode expectedJson, JsonNode actualJson, Predicate<String> mayChange) {
    if (expectedJson.isObject()) {
      return expectedJson
          .propertyStream()
          .filter(field -> !(mayChange.test(field.getKey()) && actualJson.has(field.getKey())))
          .flatMap(field ->
              listDifferences(
                  jsonPath + "/" + field.getKey(),
                  field.getValue(),
                  actualJson.path(field.getKey()),
                  mayChange)
                  .stream())
          .toList();
    }
    if (expectedJson.isArray()
        && actualJson.isArray()
        && expectedJson.valueStream().allMatch(JsonNode::isObject)) {
      // Compare each expected object with the candidate that has the fewest differences.
      return expectedJson
          .valueStream()
          .flatMap(expectedObject ->
              actualJson
                  .valueStream()
                  .map(candidate -> listDifferences(jsonPath, expectedObject, candidate, mayChange))
                  .min(Comparator.comparingInt(List::size))
                  .orElse(List.of(jsonPath + " is now empty"))
                  .stream())
          .toList();
    }
    // The release reported "wire CPU" as the bottleneck even at 1% utilization.
    boolean isKnownCorrection =
        expectedJson.asString("").equals("wire CPU") && actualJson.asString("").equals("late wire");
    return isKnownCorrection || expectedJson.equals(ReleasedResultsTest::compareLeaves, actualJson)
        ? List.of()
        : List.of(
            "%s was %s and is now %s"
                .formatted(
                    jsonPath, expectedJson, actualJson.isMissingNode() ? "missing" : actualJson));
  }

  /**
   * Compares numbers with a relative tolerance, because a logarithm's last digit may differ between
   * processors.
   */
  private static int compareLeaves(JsonNode expectedJson, JsonNode actualJson) {
    if (expectedJson.equals(actualJson)) {
      return 0;
    }
    try {
      double expectedValue = Double.parseDouble(expectedJson.asString(""));
      return expectedJson.getNodeType() == actualJson.getNodeType()
              && Math.abs(Double.parseDouble(actualJson.asString("")) - expectedValue)
                  <= 1e-13 * Math.abs(expectedValue)
          ? 0
          : 1;
    } catch (NumberFormatException e) {
      return 1;
    }
  }

  private static JsonNode readJsonDocuments(Path file) throws IOException {
    return JSON.valueToTree(JSON.readerFor(JsonNode.class).readValues(file.toFile()).readAll());
  }

  private static JsonNode parseCsvRows(String csv) throws IOException {
    return JSON.valueToTree(
        new CsvMapper()
            .readerForMapOf(String.class)
            .with(CsvSchema.emptySchema().withHeader())
            .readValues(csv)
            .readAll());
  }

  private static String runCommand(String... args) {
    return Invocation.of(args).assertExitCode(0).out();
  }
}
