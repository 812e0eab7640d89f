package dev.socketbench.cli;

import static dev.socketbench.cli.SecretsTest.SECRET_PREFIX;
import static dev.socketbench.cli.SecretsTest.assertNoSecret;
import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.assertj.core.api.Assertions.assertThat;

import dev.socketbench.experiment.plan.Options;
import dev.socketbench.experiment.plan.Setting;
import dev.socketbench.experiment.plan.SettingValues;
import dev.socketbench.experiment.text.BadInputException;
import dev.socketbench.experiment.trial.Outcome;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicReference;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

/** Plants a secret in every option that takes text, in runs that fail and in runs that pass. */
class SecretsIT extends JarTest {
  private static final String RUN_COMMAND =
      "run --client nio --connections 1 --details --out ./r" + SHORT_RUN_OPTIONS;

  private static final List<String> HTTP_OPTIONS =
      List.of(
          "--request=POST /a?api_key=Zq7request",
          "--header=X-Hub: Zq7header",
          "--body={\"password\": \"Zq7body\"}",
          "--expect-body=token=Zq7expected",
          "--label=token=Zq7label\u001b[31m\u0007",
          "--jvm-option=-Dapi.key=Zq7option");

  private static final List<String> RAW_OPTIONS =
      List.of(
          "--program=virtual=DB_PASSWORD=Zq7program; echo using $DB_PASSWORD;"
              + " exec socat TCP4-LISTEN:{port},bind={host},fork,reuseaddr PIPE",
          "--send=AUTH Zq7send\\r\\n",
          "--expect=AUTH Zq7send\\r\\n");

  private static final List<String> MODEL_OPTIONS =
      List.of("--server-jvm=-Ddb.password=Zq7first", "--server-jvm=-Ddb.password=Zq7second");

  /** Each list has a value with which the run fails, and the options that the value requires. */
  private static final List<List<String>> FAILING_OPTIONS =
      List.of(
          List.of("--server=password=Zq7server"),
          List.of("--client=password=Zq7client"),
          List.of("--java=password=Zq7java"),
          List.of("--server-java=password=Zq7java"),
          List.of("--work=password=Zq7work", "--class-path=password=Zq7path"),
          List.of("--trust=password=Zq7trust", "--program=app=false {port}", "--tls=jdk"),
          List.of("--ready=/a?token=Zq7ready", "--program=app=echo --token Zq7program {port}"),
          List.of("--unix-socket=password=Zq7socket", "--server=http://localhost"),
          List.of("--server-host=exec:env TOKEN=Zq7host false", "--server-address=127.0.0.1"),
          List.of("--client-hosts=exec:env TOKEN=Zq7host false", "--server-address=127.0.0.1"));

  private static boolean acceptsText(Setting<?> setting) {
    for (String canaryValue : SecretsTest.CANARY_VALUES) {
      try {
        var _ = new SettingValues().parseOption(setting, List.of(canaryValue));
        return true;
      } catch (BadInputException e) {
        // The next value has another form.
      }
    }
    return false;
  }

  private Invocation runAndCheckRedaction(String commandLine, List<String> options)
      throws IOException {
    Invocation invocation = runInProcess(commandLine, options.toArray(String[]::new));
    assertNoSecret(invocation);
    assertFilesHaveNoSecret();
    return invocation;
  }

  private void assertFilesHaveNoSecret() throws IOException {
    Path resultDirectory = tempDirectory.resolve("r");
    if (Files.notExists(resultDirectory)) {
      return;
    }
    try (Stream<Path> paths = Files.walk(resultDirectory)) {
      for (Path file : paths.filter(Files::isRegularFile).toList()) {
        // A histogram is in base 64, where the prefix alone may occur by chance.
        assertThat(file + Files.readString(file, ISO_8859_1))
            .doesNotContainPattern(SecretsTest.SECRET_PATTERN)
            .doesNotContain("\u001b", "\u0007");
      }
    }
    SecretsTest.assertRenderingsHaveNoSecret(resultDirectory);
  }

  @Test
  void everyTextOptionHasCanarySecret() {
    List<String> coveredOptions =
        Stream.concat(Stream.of(HTTP_OPTIONS, RAW_OPTIONS, MODEL_OPTIONS), FAILING_OPTIONS.stream())
            .flatMap(List::stream)
            .filter(argument -> argument.contains(SECRET_PREFIX))
            .map(argument -> argument.split("=", 2)[0])
            .toList();

    assertThat(coveredOptions)
        .hasSameElementsAs(
            Options.ALL.stream()
                .filter(SecretsIT::acceptsText)
                .map(Setting::getOptionName)
                .toList());
  }

  @Test
  void httpRunFailsResumesAndPasses() throws Exception {
    AtomicInteger statusCode = new AtomicInteger(401);
    AtomicReference<String> receivedRequest = new AtomicReference<>();
    try (var server =
        new MockHttpServer((_, request) -> {
          receivedRequest.set(request);
          String body =
              statusCode.get() == 200 ? "token=Zq7expected" : "Zq7body Zq7header " + request;
          return "HTTP/1.1 %s X\r\nContent-Length: %s\r\n\r\n%s"
              .formatted(statusCode, body.length(), body);
        })) {
      runAndCheckRedaction(RUN_COMMAND + " --server " + server.getUrl(), HTTP_OPTIONS)
          .assertExitCode(1);
      assertThat(readSingleResult().getMessage()).contains("status 401", "X-Hub: <hidden>");
      assertThat(runInProcess("run --resume ./r").assertExitCode(2).err())
          .contains("--request 'POST /a?api_key=VALUE'");

      statusCode.set(200);
      receivedRequest.set("");
      runAndCheckRedaction("run --details --resume ./r", HTTP_OPTIONS).assertExitCode(1);
      assertThat(receivedRequest.get()).contains("api_key=Zq7request", "X-Hub: Zq7header");
      assertThat(readOutcomes()).containsExactly(Outcome.ERROR, Outcome.OK);

      // A resume never excuses a wrong reply, so only a new run can exit with 0.
      Files.move(tempDirectory.resolve("r"), tempDirectory.resolve("failed"));
      runAndCheckRedaction(RUN_COMMAND + " --server " + server.getUrl(), HTTP_OPTIONS)
          .assertExitCode(0);
    }
  }

  @InCi
  @Test
  void referencesAndExpandedVariablesResumeFromTheEnvironment() throws Exception {
    environment.put("TENANT", "Zq7tenant");
    environment.put("API_TOKEN", "Zq7token");
    environment.merge("JAVA_TOOL_OPTIONS", " -Dpassword=Zq7tool", String::concat);
    Files.writeString(tempDirectory.resolve("body.txt"), "Zq7file");
    AtomicReference<String> receivedRequest = new AtomicReference<>();
    try (var server =
        new MockHttpServer((_, request) -> {
          receivedRequest.set(request);
          return "HTTP/1.1 401 X\r\nContent-Length: 26\r\n\r\nZq7tenant Zq7token Zq7file";
        })) {
      ChildProcess initialRunProcess =
          startJar(
                  RUN_COMMAND
                      + " --request /${TENANT}/Zq7token --body @body.txt --server "
                      + server.getUrl())
              .assertExitCode(1);
      receivedRequest.set("");
      ChildProcess resumedRunProcess = startJar("run --resume r").assertExitCode(1);

      assertThat(receivedRequest.get()).startsWith("GET /Zq7tenant/Zq7token ");
      assertThat(
              initialRunProcess.readStdout()
                  + initialRunProcess.readStderr()
                  + resumedRunProcess.readStdout()
                  + resumedRunProcess.readStderr())
          .contains("/${TENANT}/${API_TOKEN}")
          .doesNotContain(SECRET_PREFIX);
      assertThat(readTrials()).hasSize(2);
      assertFilesHaveNoSecret();
    }
  }

  @Test
  @InCi
  void programThatPrintsItsSecretAndShadowsModelPasses() throws Exception {
    var _ = Prerequisites.requireProgram("socat");
    runAndCheckRedaction(RUN_COMMAND, RAW_OPTIONS).assertExitCode(0);

    assertThat(tempDirectory.resolve("r/logs").toFile().listFiles())
        .anySatisfy(logFile -> assertThat(logFile).content().contains("using <hidden>"));
  }

  @Test
  @InCi
  void contendersThatDifferOnlyInSecretPassAndAreProfiled() throws Exception {
    runAndCheckRedaction(
            RUN_COMMAND + " --server nio --buffer 1k --versus server-jvm --profile cpu",
            MODEL_OPTIONS)
        .assertExitCode(0);

    assertThat(readTrials())
        .extracting(trial -> trial.cell().toString())
        .hasSize(2)
        .doesNotHaveDuplicates();
    assertThat(
            runAndCheckRedaction("run --dry-run --resume ./r", MODEL_OPTIONS)
                .assertExitCode(0)
                .out())
        .containsPattern("\\b0 trials");
  }

  @Test
  @InCi
  void runsThatCannotStartPrintNoSecret() throws Exception {
    for (List<String> options : FAILING_OPTIONS) {
      assertThat(
              runAndCheckRedaction(
                      "run --connections 1 --buffer 1k --out ./r" + SHORT_RUN_OPTIONS, options)
                  .exitCode())
          .isIn(1, 2);
      if (Files.exists(tempDirectory.resolve("r"))) {
        Files.move(
            tempDirectory.resolve("r"),
            tempDirectory.resolve("r" + FAILING_OPTIONS.indexOf(options)));
      }
    }
  }
}
