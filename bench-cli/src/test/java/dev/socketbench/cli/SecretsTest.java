package dev.socketbench.cli;

import static org.assertj.core.api.Assertions.assertThat;

import dev.socketbench.api.Result;
import dev.socketbench.experiment.plan.Options;
import dev.socketbench.experiment.plan.Setting;
import dev.socketbench.report.ReportFormat;
import java.nio.file.Path;
import java.util.List;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Redaction tests that need no worker. Every canary secret starts with {@link #SECRET_PREFIX}. */
class SecretsTest {
  static final String SECRET_PREFIX = "Zq7";

  /** Matches a canary secret, even if it is truncated or in lower case. */
  static final Pattern SECRET_PATTERN = Pattern.compile("(?<![A-Za-z0-9+])[Zz]q7|[Zz]q7[a-z]{4}");

  /** A secret in the form of each kind of value that an option accepts. */
  static final List<String> CANARY_VALUES =
      List.of(
          "password=Zq7value",
          "-Dpassword=Zq7value",
          "/a?password=Zq7value",
          "app=./app --password Zq7value {port}",
          "X-Hub: password=Zq7value",
          "exec:env PASSWORD=Zq7value",
          "http://user:Zq7,Zq7value@127.0.0.1");

  private static final Path FIXTURE_DIRECTORY =
      Path.of("../bench-report/src/test/resources/release-1.1.0");

  static Stream<Setting<?>> listSettings() {
    return Options.ALL.stream();
  }

  static void assertNoSecret(Invocation invocation) {
    String output = invocation.out() + invocation.err();
    assertThat(output).doesNotContainPattern(SECRET_PATTERN).doesNotContain("\u001b", "\u0007");
  }

  /** Checks every export, {@code compare} and the Java API. */
  static void assertRenderingsHaveNoSecret(Path resultDirectory) {
    String resultPath = resultDirectory.toString();
    for (ReportFormat format : ReportFormat.values()) {
      assertNoSecret(
          Invocation.of("report", resultPath, "--format", format.name()).assertExitCode(0));
    }
    assertNoSecret(Invocation.of("compare", resultPath, resultPath));
    assertNoSecret(Invocation.of("run", "--resume", resultPath, "--dry-run"));
    Result result = Result.open(resultDirectory);
    assertThat(result.recommendation() + result.failures() + result.comparisons())
        .doesNotContainIgnoringCase(SECRET_PREFIX);
  }

  @ParameterizedTest
  @MethodSource("listSettings")
  void neitherErrorNorDryRunPrintsSecret(Setting<?> setting) {
    for (String canaryValue : CANARY_VALUES) {
      assertNoSecret(
          Invocation.of("run", "--dry-run", setting.getOptionName() + "=" + canaryValue));
    }
  }

  @ParameterizedTest
  @ValueSource(strings = {"secrets-jvm", "secrets-raw"})
  void resultOfEarlierReleaseRendersWithoutItsSecrets(String fixtureName) {
    assertThat(FIXTURE_DIRECTORY.resolve(fixtureName + "/trials.jsonl"))
        .content()
        .contains(SECRET_PREFIX);

    assertRenderingsHaveNoSecret(FIXTURE_DIRECTORY.resolve(fixtureName));
  }

  @Test
  void contendersOfEarlierReleaseStayDistinctAndResume() {
    String resultPath = FIXTURE_DIRECTORY.resolve("secrets-jvm").toString();

    assertThat(Invocation.of("report", resultPath, "--format", "csv").out())
        .contains("-Ddb.password=<hidden>", "-Ddb.password=<hidden-2>");
    assertThat(Invocation.of("run", "--resume", resultPath, "--dry-run").assertExitCode(0).out())
        .containsPattern("\\b0 trials");
  }
}
