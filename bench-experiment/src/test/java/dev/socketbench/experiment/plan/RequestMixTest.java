package dev.socketbench.experiment.plan;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.socketbench.core.Placeholder;
import dev.socketbench.core.RequestTemplate;
import dev.socketbench.experiment.text.Json;
import dev.socketbench.experiment.value.TemplateParser;
import dev.socketbench.experiment.value.TemplateParser.Position;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.OptionalLong;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class RequestMixTest {
  private static final String MIX =
      """
      - name: item
        request: GET /items/{{int 1 20000}}?key={{int 1 9}}
        weight: 9
      - name: order
        request: POST /orders
        header: ['Content-Type: application/json', 'Idempotency-Key: {{uuid}}']
        body: '{"item": {{int 1 20000}}, "key": "{{uuid}}", "more": {"id":{{sequence}}}}'
        expect-status: 201
      - name: quote
        request: GET /quote
        connections: 400
      """;

  @TempDir private Path directory;

  private SettingValues parseMixFile(String text) throws IOException {
    Path mixFile = Files.writeString(directory.resolve("mix.yaml"), text);
    return new SettingValues().parseOption(Axis.MIX, List.of(mixFile.toString()));
  }

  private static Plan validatePlan(Plan plan) {
    return PlanValidator.validatePlan(
        plan.withDefault(Axis.SERVER, "http://localhost:1"), List.of("nio"), 1L << 34);
  }

  private static List<String> readLines(String fileText, Position position) {
    return new TemplateParser(_ -> fileText, true)
        .parseText("GET /{{line ids.txt}}", position).stream()
            .filter(Placeholder.RandomLine.class::isInstance)
            .flatMap(part -> ((Placeholder.RandomLine) part).lines().stream())
            .map(line -> new String(line, UTF_8))
            .toList();
  }

  @Test
  void storedPlanAndCellHoldWholeMixWithoutItsFile() throws IOException {
    Plan plan = validatePlan(Plan.of(parseMixFile(MIX)));
    Cell cell = plan.streamCells().findFirst().orElseThrow();
    String storedYaml = PlanFile.toYaml(Redactor.of(plan).redactSecrets(plan));
    Files.delete(directory.resolve("mix.yaml"));

    assertThat(validatePlan(PlanFile.parse(storedYaml, "plan")).streamCells()).startsWith(cell);
    assertThat(Json.MAPPER.readValue(Json.MAPPER.writeValueAsString(cell), Cell.class))
        .isEqualTo(cell);
    assertThat(cell.get(Axis.MIX).getEntries())
        .map(RequestMix.Entry::weight)
        .containsExactly(9, 1, 0);
  }

  @Test
  void fileListInPlanAndOptionTextAreEquivalent() throws IOException {
    RequestMix mix = parseMixFile(MIX).get(Axis.MIX);

    assertThat(PlanFile.parse("mix:\n" + MIX, "plan").getValues().get(Axis.MIX)).isEqualTo(mix);
    assertThat(PlanFile.parse("mix: " + mix, "plan").getValues().get(Axis.MIX)).isEqualTo(mix);
    assertThat(Axis.MIX.parse(Axis.MIX.parse(MIX).toString())).isEqualTo(mix);
    assertThat(parseMixFile("\uFEFF" + MIX.replace("\n", "\r\n\r\n")).get(Axis.MIX)).isEqualTo(mix);
  }

  @Test
  void dedicatedConnectionsAddToSharedOnes() {
    Cell cell = Cell.DEFAULT.with(Axis.MIX, Axis.MIX.parse(MIX)).with(Axis.CONNECTIONS, 1L);

    assertThat(cell.getConnectionCount()).isEqualTo(401);
    assertThat(cell.with(Axis.RATE, OptionalLong.of(10)).getConnectionCount()).isEqualTo(402);
    assertThat(
            cell.with(Axis.MIX, Axis.MIX.parse("[{name: a, request: /, connections: 3}]"))
                .getConnectionCount())
        .isEqualTo(3);
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '`',
      textBlock =
          """
          /items/{{int 1 20000}} | /items/{id}           | 2: request: '{id}' is not a placeholder
          /items/{{int 1 20000}} | /items/{int 1 5}      | 2: request: '{int 1 5}' is not a placeholder
          /items/{{int 1 20000}} | /items/{{int 1 5}     | 2: request: '{{int 1 5}' does not end with }}
          /items/{{int 1 20000}} | /items/{{id}}         | 2: request: unknown placeholder 'id'
          /items/{{int 1 20000}} | /items/{{int 5 1}}    | 2: request: '{{int 5 1}}' is not accepted
          /items/{{int 1 20000}} | /items/{{int 5}}      | 2: request: '{{int 5}}' is not accepted
          /items/{{int 1 20000}} | /items/{{line}}       | 2: request: {{line FILE}} needs the name
          /items/{{int 1 20000}} | /items/{1 2           | 2: request: spaces and non-ASCII
          Key: {{uuid}}          | Key: {uuid}           | 6: header: the text in braces is not a placeholder
          "{{uuid}}"             | "{uuid}"              | 7: body: '{uuid}' is not a placeholder
          "{{uuid}}"             | "{{uuid 4}}"          | 7: body: {{uuid}} takes no arguments
          weight: 9              | weight: 0             | 3: weight: '0' is not accepted
          weight: 9              | wieght: 9             | 3: unknown key 'wieght'
          weight: 9              | body: {"a": 1}        | 3: nested too deeply
          request: GET /quote    | weight: 2             | 9: each request needs both
          name: quote            | name: item            | 9: two requests are named 'item'
          expect-status: 201     | expect-status: [201   | 9: not valid YAML
          """)
  void mistakeIsRefusedWithItsLine(String original, String replacement, String expectedMessage) {
    assertThatThrownBy(
            () -> validatePlan(Plan.of(parseMixFile(MIX.replace(original, replacement)))))
        .hasMessageContaining("mix.yaml:" + expectedMessage);
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          request: /     | cannot go with --mix
          workload: echo | asks for HTTP
          rate: 10       | this one has none
          connections: 8 | this one has none
          """)
  void settingThatCannotApplyIsRefused(String line, String expectedMessage) {
    Plan plan = PlanFile.parse("mix: [{name: a, request: /, connections: 3}]\n" + line, "plan");

    assertThatThrownBy(() -> validatePlan(plan)).hasMessageContaining(expectedMessage);
  }

  @Test
  void secretsAreHiddenAndRestoredFromSameFile() throws IOException {
    SettingValues options =
        parseMixFile(
            """
            - name: login
              request: POST /login?token=s3cret-query
              header: 'Authorization: Bearer s3cret-header'
              body: '{"password": "s3cret-body", "key": "{{uuid}}"}'
              expect-body: ${PATH}
            """);
    Plan plan = Plan.of(options);
    Redactor redactor = Redactor.of(plan);
    Plan storedPlan = redactor.redactSecrets(plan);
    Cell cell = plan.streamCells().findFirst().orElseThrow();

    assertThat(
            List.of(
                PlanFile.toYaml(storedPlan),
                Json.MAPPER.writeValueAsString(redactor.redactSecrets(cell))))
        .allSatisfy(
            text -> assertThat(text).doesNotContain("s3cret").contains("{{uuid}}", "${PATH}"));
    assertThatThrownBy(() -> new RestoredPlan(storedPlan, new SettingValues()))
        .hasMessageContaining("a secret was not stored");
    RestoredPlan restoredPlan = new RestoredPlan(storedPlan, options);
    assertThat(restoredPlan.getPlan().streamCells()).startsWith(cell);
    assertThat(restoredPlan.toStoredCell(cell)).isEqualTo(redactor.redactSecrets(cell));
  }

  @Test
  void lineCannotEndRequestLineOrHeader() {
    String fileText = "a b HTTP/1.1\r\n\r\n  \r\né/?#%\rX-Evil: 1\n";

    assertThat(readLines(fileText, Position.REQUEST_LINE))
        .containsExactly("a%20b%20HTTP%2F1.1", "%C3%A9%2F%3F%23%25", "X-Evil%3A%201");
    assertThat(readLines(fileText, Position.HEADER))
        .containsExactly("a b HTTP/1.1", "é/?#%", "X-Evil: 1");
    assertThatThrownBy(() -> readLines("a\nb\0c", Position.HEADER))
        .hasMessageStartingWith("ids.txt:2: ");
    assertThatThrownBy(() -> readLines("\r\n \n", Position.BODY))
        .hasMessage("ids.txt: the file has no lines");
  }

  @Test
  void plainOptionsKeepSingleBracesAndBinaryBodies() {
    TemplateParser parser = new TemplateParser(_ -> "", false);

    assertThat(parser.parseText("GET /graphql?query={me}", Position.REQUEST_LINE)).hasSize(1);
    assertThat(parser.parseBody("\0{{name}}".getBytes(UTF_8))).hasSize(1);
    assertThat(parser.parseBody("{{brace}}{name}}".getBytes(UTF_8)))
        .noneMatch(Placeholder.class::isInstance);
    assertThatThrownBy(() -> parser.parseBody("a\n{{name}}".getBytes(UTF_8)))
        .hasMessageStartingWith("line 2: unknown placeholder");
  }

  @Test
  void repeatedSecretIsRestored() throws IOException {
    SettingValues options =
        parseMixFile(
            """
            - {name: a, request: /a, header: 'X-Key: s3cret-first'}
            - {name: b, request: /b, header: 'X-Key: s3cret-first'}
            - {name: c, request: /c, header: 'X-Key: s3cret-second'}
            """);
    Plan plan = Plan.of(options);

    assertThat(
            new RestoredPlan(Redactor.of(plan).redactSecrets(plan), options).getPlan().toDocument())
        .isEqualTo(plan.toDocument());
  }

  @ParameterizedTest
  @ValueSource(strings = {"{{uuid}}", "é {{{name}}} {{", "{{brace}}", "\0{{uuid}}"})
  void escapedBodyIsLiteral(String body) {
    ByteArrayOutputStream sentBytes = new ByteArrayOutputStream();
    new TemplateParser(_ -> "", false)
        .parseBody(TemplateParser.escapeBody(body.getBytes(UTF_8)))
        .forEach(part -> sentBytes.writeBytes(((RequestTemplate.Text) part).bytes()));

    assertThat(sentBytes.toString(UTF_8)).isEqualTo(body);
  }
}
