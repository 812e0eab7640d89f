package dev.socketbench.experiment.plan;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.socketbench.experiment.text.SecretSyntax;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.DisabledOnOs;
import org.junit.jupiter.api.condition.OS;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class RedactorTest {
  private static final Map<String, String> ENVIRONMENT =
      Map.of("API_TOKEN", "tok_9f8e7d6c", "DB_PASSWORD", "postgres", "PWD", "/home/user");

  private static Setting<?> getSetting(String settingName) {
    return Options.ALL.stream()
        .filter(setting -> setting.getName().equals(settingName))
        .findFirst()
        .orElseThrow();
  }

  private static Plan createPlan(String settingName, String... valueTexts) {
    return Plan.of(new SettingValues().parseOption(getSetting(settingName), List.of(valueTexts)));
  }

  private static List<String> redactTexts(String settingName, String... valueTexts) {
    Plan plan = createPlan(settingName, valueTexts);
    return new Redactor(plan, ENVIRONMENT)
        .redactSecrets(plan)
        .getValues()
        .formatValues(getSetting(settingName));
  }

  /** In each text, § marks the position of the secret. */
  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '`',
      textBlock =
          """
          server-jvm  | -Xmx1g -Ddb.password=§ -Dx=1
          server-jvm  | -Djavax.net.ssl.keyStorePassword="§"
          server-jvm  | -Durl=jdbc:postgresql://db/shop?user=a&password=§&ssl=true
          jvm-option  | -Dapi.key=§
          request     | GET /items?api_key=§&page=2
          request     | GET /items?accessToken=§
          ready       | /health?sig=§
          body        | {"user": "a", "password": "§", "max_tokens": 5}
          body        | user=a&pwd=§
          body        | user[name]=a&user[password]=§
          request     | GET /login?user%5Btoken%5D=§&page=2
          body        | <wsse:Password Type="text">§</wsse:Password>
          body        | {'user': 'a', 'password': '§'}
          body        | {"query": "mutation { login(password: \\"§\\") }"}
          body        | password = §
          send        | db:\\n  password: §\\n
          send        | Content-Disposition: form-data; name="password"\\r\\n\\r\\n§\\r\\n--end
          server-jvm  | -Durl=jdbc:oracle:thin:scott/§@db
          server-jvm  | -Dsecret.url=§
          body        | <login><password>§</password></login>
          send        | AUTH §\\r\\nPING\\r\\n
          send        | GET / HTTP/1.1\\r\\nCookie: §\\r\\n\\r\\n
          header      | X-Hub: §
          header      | Authorization: §
          program     | app=DB_PASSWORD=§ ./app {port}
          program     | app=PGPASSWORD='§' ./app {port}
          program     | app=./app {port} --db postgres://u:§@db/shop
          program     | app=./app {port} --db u:§@tcp(db)/shop
          program     | app=redis-server --port {port} --requirepass § --save ''
          program     | app=./app {port} --config "{\\"secret\\": \\"§\\"}"
          program     | app=./app {port} -H 'X-Api-Key: §'
          server-host | exec:env TOKEN=§ sh
          label       | build 7, token=§
          server      | https://§@host/@me
          server      | http://host:81/items?api_key=§&page=2
          """)
  void secretIsHiddenInEverySyntax(String settingName, String template) {
    String expectedText = template.replace("§", "<hidden>");
    for (String secret : List.of("s3cr3t-Value", "ab1", "1234", "a,b")) {
      assertThat(redactTexts(settingName, template.replace("§", secret)))
          .containsExactly(expectedText);
    }
    assertThat(redactTexts(settingName, expectedText)).containsExactly(expectedText);
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '`',
      textBlock =
          """
          jvm-option | -Ddb.password=two words                   | -Ddb.password=<hidden>
          server-jvm | '-Ddb.password=two words' -Xmx1g          | '-Ddb.password=<hidden>' -Xmx1g
          send       | *2\\r\\n$4\\r\\nAUTH\\r\\n$2\\r\\npw\\r\\n | *2\\r\\n$4\\r\\nAUTH\\r\\n<hidden>
          jvm-option | -Ddb.password=ab&cd=ef                    | -Ddb.password=<hidden>
          body       | {"password": ["a]b"], "id": 1}            | {"password": <hidden>, "id": 1}
          body       | {"credentials": {"a": {"b": "c"}}}        | {"credentials": <hidden>}
          body       | <token><![CDATA[a<b]]></token>            | <token><hidden></token>
          header     | Authorization: Bearer tok_9f8e7d6c        | Authorization: Bearer ${API_TOKEN}
          request    | GET /hook/tok_9f8e7d6c                    | GET /hook/${API_TOKEN}
          server     | http://me:12,a"b@host/@me                 | http://<hidden>@host/@me
          server     | http://sk_live_1:@host                    | http://<hidden>@host
          server     | http://me:tok_9f8e7d6c@host               | http://me:${API_TOKEN}@host
          program    | postgres=postgresql {port} -p postgres    | postgres=postgresql {port} -p ${DB_PASSWORD}
          program    | app=./app {port} 'tok_9f8e7d6c'           | app=./app {port} '<hidden>'
          """)
  void valueIsRedactedToExpectedText(String settingName, String text, String expectedText) {
    assertThat(redactTexts(settingName, text)).containsExactly(expectedText);
    assertThat(redactTexts(settingName, expectedText.replace("${", "$${")).getFirst())
        .doesNotContain("tok_");
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '`',
      textBlock =
          """
          header     | Accept: text/html
          request    | GET /items?keyword=a&author=b&monkey=c&passenger=2
          server-jvm | -Djavax.net.ssl.keyStore=/home/user/a.p12 -Duse.auth=true
          program    | app=./app --token-file t --password "$DB_PASSWORD" --port {port}
          program    | app=docker run -u 1000:1000 -p {port}:80 app:1@sha256:ab
          body       | {"url": "http://shop:8080/a", "email": "a@b.test", "text": "${name}"}
          """)
  void ordinaryValueIsUnchanged(String settingName, String text) {
    assertThat(redactTexts(settingName, text)).containsExactly(text);
  }

  @Test
  void contendersThatDifferOnlyInSecretStayDistinctAndAreRestored() {
    String[] valueTexts = {"-Dpw=first", "-Dpw=second", "-Dpw=first"};
    Plan plan = createPlan("server-jvm", valueTexts);
    Plan storedPlan = Redactor.of(plan).redactSecrets(plan);
    RestoredPlan restoredPlan = new RestoredPlan(storedPlan, plan.getValues());

    assertThat(storedPlan.getValues().formatValues(Axis.SERVER_JVM))
        .containsExactly("-Dpw=<hidden>", "-Dpw=<hidden-2>", "-Dpw=<hidden>");
    assertThat(restoredPlan.getPlan().getValues().formatValues(Axis.SERVER_JVM))
        .containsExactly(valueTexts);
    assertThat(storedPlan.streamCells().map(restoredPlan::restoreCell))
        .containsExactlyElementsOf(plan.streamCells().toList());
    assertThat(plan.streamCells().map(restoredPlan::toStoredCell))
        .containsExactlyElementsOf(storedPlan.streamCells().toList());
  }

  @Test
  void resumeRequiresHiddenValueAndRejectsOtherChanges() {
    Plan storedPlan = createPlan("request", "GET /a?key=<hidden>");

    assertThatThrownBy(() -> new RestoredPlan(storedPlan, new SettingValues()))
        .hasMessageContaining("give it again with --request 'GET /a?key=VALUE'");
    SettingValues options = createPlan("request", "GET /a?key=x", "GET /b").getValues();
    assertThatThrownBy(() -> new RestoredPlan(storedPlan, options))
        .hasMessageContaining("leave the other options out");
  }

  @Test
  @DisabledOnOs(value = OS.WINDOWS, disabledReason = "PATH does not start with a slash")
  void referenceThatStandsForWholePathIsNotStoredExpanded() {
    assertThat(redactTexts("request", "GET ${PATH}")).containsExactly("GET /<hidden>");
    assertThat(redactTexts("ready", "${PATH}")).containsExactly("/<hidden>");
  }

  @Test
  void referenceIsExpandedForTheRunAndStoredUnexpanded() throws IOException {
    Plan plan = PlanFile.parse("body: 'a ${PATH} $${PATH}'", "plan");
    Plan storedPlan = Redactor.of(plan).redactSecrets(plan);

    assertThat(plan.getValues().get(Options.BODY).text())
        .isEqualTo("a " + System.getenv("PATH") + " ${PATH}");
    assertThat(PlanFile.toYaml(storedPlan)).contains("a ${PATH} $${PATH}");
    assertThat(new RestoredPlan(storedPlan, new SettingValues()).getPlan().toDocument())
        .isEqualTo(plan.toDocument());
    assertThatThrownBy(() -> createPlan("rounds", "${PATH}"))
        .hasMessage("--rounds: '${PATH}' does not expand to a valid value; give N");
    assertThatThrownBy(() -> createPlan("label", "${SOCKETBENCH_UNSET}"))
        .hasMessageContaining("SOCKETBENCH_UNSET is not set");
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          server       | tcp://user:s3c,r3t@host
          server       | user:s3cr3t@host:80
          connect      | user:s3cr3t@host:80
          client-hosts | ssh://user:s3c,r3t@host
          request      | GET http://user:s3cr3t@host/
          jvm-option   | Dpassword=s3cr3t
          """)
  void errorDoesNotEchoSecret(String settingName, String text) {
    assertThatThrownBy(() -> createPlan(settingName, text)).message().doesNotContain("s3c", "r3t");
  }

  @Test
  void quotedSecretIsMaskedEvenIfTruncatedOrShort() {
    Redactor redactor =
        Redactor.of(createPlan("header", "Cookie: a=1; id=0123456789abcdef", "X-Hub: k3y5"));

    assertThat(redactor.redactOutput("no such id 0123456789abcdef, nor '01234567"))
        .isEqualTo("no such id <hidden>, nor '<hidden>");
    assertThat(redactor.redactOutput("9abcdef\" 401 $1, id=01\\/23456789abcdef"))
        .isEqualTo("<hidden>\" 401 $1, id=<hidden>");
    assertThat(redactor.redactMessage("bad key k3y5, status 401"))
        .isEqualTo("bad key <hidden>, status 401");
  }

  @Test
  void commonSecretDoesNotCorruptOtherText() {
    Redactor redactor = Redactor.of(createPlan("header", "A: status", "B: 1", "C: connection-77"));

    assertThat(
            redactor.redactMessage("connection 1 had status 401; the body is 'statuses: status'"))
        .isEqualTo("connection 1 had status 401; the body is 'statuses: <hidden>'");
  }

  @Test
  void contentOfRequestFileIsMasked(@TempDir Path directory) throws IOException {
    Path requestFile =
        Files.writeString(directory.resolve("request"), "LOGIN\r\nhunter\r\npässwört\r\n");

    assertThat(
            Redactor.forRun(createPlan("send", "@" + requestFile))
                .redactMessage("the reply is '-ERR bad\\r\\nhunter\\r\\np\\xc3\\xa4ssw...'"))
        .isEqualTo("the reply is '-ERR bad\\r\\n<hidden>\\r\\n<hidden>'");
  }

  @ParameterizedTest
  @ValueSource(strings = {"a", "a=", "'a=", "a:", "://a:", "\"key\":\"\\", "-key ", "\\"})
  void longRepetitiveTextDoesNotOverflowTheStack(String repeatedText) {
    assertThat(SecretSyntax.hideSecrets(repeatedText.repeat(3000))).isNotEmpty();
  }

  @ParameterizedTest
  @ValueSource(strings = {"rounds: 1\nserver:\u00a0nio", "\nserver:\u00a0[nio]\nrounds: 1"})
  void noBreakSpaceAfterKeyIsNamed(String yaml) {
    assertThatThrownBy(() -> PlanFile.parse(yaml, "plan"))
        .hasMessageStartingWith("plan:2: a no-break space (U+00A0)");
  }

  @Test
  void basicCredentialsAreMaskedInReply() {
    Redactor redactor = Redactor.of(createPlan("server", "http://me:s3c%2Fr3t@host/a"));

    assertThat(redactor.redactMessage("the body is 'got bWU6czNjL3IzdA or s3c/r3t'"))
        .isEqualTo("the body is 'got <hidden> or <hidden>'");
  }

  @Test
  void percentEncodedLineIsMasked(@TempDir Path directory) throws IOException {
    Path lineFile = Files.writeString(directory.resolve("names"), "Ann Lee\r\nЖанна\r\n");

    assertThat(
            Redactor.forRun(createPlan("request", "GET /?q={{line " + lineFile + "}}"))
                .redactOutput("GET /?q=Ann%20Lee /?q=%D0%96%D0%B0%D0%BD%D0%BD%D0%B0"))
        .isEqualTo("GET /?q=<hidden> /?q=<hidden>");
  }

  @ParameterizedTest
  @ValueSource(strings = {"@%s", "{{line %s}}"})
  void outputCannotRevealLargeFile(String bodyFormat, @TempDir Path directory) throws IOException {
    Path largeFile = Files.writeString(directory.resolve("large"), "card-4111\n".repeat(60_000));
    Redactor redactor = Redactor.forRun(createPlan("body", bodyFormat.formatted(largeFile)));

    assertThat(redactor.redactOutput("rejected card-4111"))
        .isEqualTo("<hidden> (a request file is a pipe or exceeds 512 KiB)");
    assertThat(redactor.redactMessage("it exited. Its last output: rejected card-4111"))
        .isEqualTo("it exited. Its last output: <hidden>");
  }
}
