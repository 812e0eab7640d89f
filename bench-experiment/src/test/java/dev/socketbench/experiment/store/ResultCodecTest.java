package dev.socketbench.experiment.store;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.socketbench.experiment.plan.Cell;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.ObjectMapper;

/** Tests that a stored trial is flat JSON, regardless of how its records are nested. */
class ResultCodecTest {
  private static final ObjectMapper JSON = new ObjectMapper();

  /** Contains every field of {@code Measurement} and {@code Usage}, each with a distinct value. */
  private static final String TRIAL_JSON =
      """
      {"round":1,"sweep":"s","contender":2,"cell":%s,"sameClient":true,"outcome":"timeout",
       "message":"slow","bytes":3,"exchanges":4,"elapsedNanos":5,"latency":null,
       "completionMicros":[6,7],"fairness":0.5, "tlsResumedShare": 0.5,
       "server":{"cpus":8,"cpuNanos":9,"cpuBetweenSlicesNanos":10,"threads":11,"residentBytes":12,
         "residentGrowthBytes":13,"gcCount":14,"gcMillis":15,"jitMillis":16,"allocatedBytes":17,
         "contextSwitches":18,"socket":null,"kernelCpuNanos":19,"forcedSwitches":20,
         "throttledNanos":21,"machine":null},
       "client":null,"deadlock":null,"slices":null,
       "untimed":{"warmUpNanos":22,"jitQuiet":true,"leadInNanos":23},"wire":null,"warnings":[],
       "replyBytes":24,"tls":"TLSv1.3","clientBlocks":true,"capacity":null,
       "handling":{"servicePool":{"turns":25,"queuedNanos":26,"busyNanos":27},"threads":null,
         "workNanos":28,"workLoops":29}}
      """
          .formatted(JSON.valueToTree(Cell.DEFAULT).toString());

  private static JsonNode roundTripTrial(String jsonLine) throws IOException {
    return JSON.readTree(
        ResultCodec.serializeToJson(
            ResultCodec.readTrial(jsonLine.getBytes(UTF_8), new HashMap<>(), false)));
  }

  @Test
  void roundTripPreservesAllFields() throws IOException {
    assertThat(roundTripTrial(TRIAL_JSON)).isEqualTo(JSON.readTree(TRIAL_JSON));
  }

  @Test
  void roundTripPreservesValuesOfStoredTrials() throws IOException {
    List<Path> trialsFiles;
    try (Stream<Path> paths = Files.walk(Path.of("..", "results"))) {
      trialsFiles = paths.filter(file -> file.endsWith(ResultCodec.TRIALS_FILE)).toList();
    }
    assertThat(trialsFiles).isNotEmpty();
    for (Path file : trialsFiles) {
      List<String> lines = Files.readAllLines(file);
      for (int i = 0; i < lines.size(); i += 1 + lines.size() / 40) {
        assertFieldsPreserved(JSON.readTree(lines.get(i)), roundTripTrial(lines.get(i)));
      }
    }
  }

  /** An earlier release stored fewer fields. */
  private static void assertFieldsPreserved(JsonNode storedNode, JsonNode writtenNode) {
    if (storedNode.isObject()) {
      storedNode
          .properties()
          .forEach(
              field -> assertFieldsPreserved(field.getValue(), writtenNode.path(field.getKey())));
    } else {
      assertThat(writtenNode).isEqualTo(storedNode);
    }
  }

  @Test
  void unknownFieldIsIgnored() throws IOException {
    String jsonWithUnknownFields =
        TRIAL_JSON
            .replace("\"cpus\":", "\"new\":{},\"cpus\":")
            .replace("\"bytes\":", "\"new\":1,\"bytes\":");
    assertThat(roundTripTrial(jsonWithUnknownFields)).isEqualTo(JSON.readTree(TRIAL_JSON));
  }

  @ParameterizedTest
  @CsvSource({
    "fairness, fairness",
    "gcMillis, server.gcMillis",
    "leadInNanos, untimed.leadInNanos"
  })
  void corruptFieldIsReportedByJsonPath(String fieldName, String expectedJsonPath) {
    String corruptJson =
        TRIAL_JSON.replaceFirst("\"" + fieldName + "\":[\\d.]+", "\"" + fieldName + "\":\"x\"");
    assertThatThrownBy(() -> roundTripTrial(corruptJson))
        .hasMessage("damaged: " + expectedJsonPath + " has a value of the wrong kind");
  }
}
