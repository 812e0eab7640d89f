package dev.socketbench.cli;

import static dev.socketbench.cli.MockHttpServer.OK_REPLY;
import static org.assertj.core.api.Assertions.assertThat;

import dev.socketbench.experiment.trial.Measurement;
import dev.socketbench.experiment.trial.Outcome;
import dev.socketbench.experiment.trial.RequestTraffic;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

/** Whole runs of {@code --mix}, checked against the log of a server in this JVM. */
class MixIT extends JarTest {
  private static final String MIX =
      """
      - name: item
        request: GET /items/{{int 1 5}}
        weight: 3
      - name: order
        request: POST /orders/{{line FILE}}
        header: 'Authorization: Bearer Zq7header'
        expect-status: 201
      - name: quote
        request: GET /quote
        connections: 2
      """;

  private final Queue<String> requestLog = new ConcurrentLinkedQueue<>();

  private MockHttpServer startServer() throws IOException {
    return new MockHttpServer((_, request) -> {
      requestLog.add(request);
      return request.startsWith("POST") ? OK_REPLY.replace("200", "201") : OK_REPLY;
    });
  }

  private Path writeMix() throws IOException {
    Path lineFile = Files.writeString(tempDirectory.resolve("names.txt"), "\uFEFFa b\r\n\r\nc\r\n");
    return Files.writeString(
        tempDirectory.resolve("mix.yaml"), MIX.replace("FILE", lineFile.toString()));
  }

  private List<String> findInLog(String regex) {
    Pattern pattern = Pattern.compile(regex);
    return requestLog.stream()
        .flatMap(request -> pattern.matcher(request).results())
        .map(match -> match.group(1))
        .toList();
  }

  @Test
  void everyClientSendsMixWithoutRepeatingSequence() throws Exception {
    Path mixFile = writeMix();
    try (var server = startServer()) {
      runInProcess(
              "run --rounds 1 --warmup 20ms --duration 100ms --connections 1 --out ./r --mix"
                  + " ./mix.yaml --versus client --client blocking,nio,netty --server "
                  + server.getUrl(),
              "--header",
              "X-Id: {{sequence}}")
          .assertExitCode(0);
    }

    assertThat(readOutcomes()).containsOnly(Outcome.OK).hasSize(3);
    assertThat(findInLog("X-Id: (\\d+)\n")).hasSameSizeAs(requestLog).doesNotHaveDuplicates();
    assertThat(findInLog("GET /items/(\\S+)")).containsOnly("1", "2", "3", "4", "5");
    assertThat(findInLog("POST /orders/(\\S+)")).containsOnly("a%20b", "c");
    assertThat(findInLog("(Zq7header)")).hasSameSizeAs(findInLog("(POST) "));
    Measurement result = readTrials().getFirst().result();
    Map<String, RequestTraffic> requests = result.traffic().requests();
    assertThat(requests.keySet()).containsExactly("item", "order", "quote");
    assertThat(requests.values().stream().mapToLong(RequestTraffic::exchanges).sum())
        .isEqualTo(result.getExchangeCount());
    assertThat(requests.get("quote").replies().statuses()).containsOnlyKeys(200);
    assertThat(requests.get("quote").replyBytes())
        .isEqualTo(requests.get("quote").exchanges() * OK_REPLY.length());

    try (Stream<Path> paths = Files.walk(tempDirectory.resolve("r"))) {
      assertThat(paths.filter(Files::isRegularFile))
          .allSatisfy(file -> assertThat(file).content().doesNotContain("Zq7header"));
    }
    SecretsTest.assertRenderingsHaveNoSecret(tempDirectory.resolve("r"));
    runInProcess("run --resume ./r --dry-run --mix " + mixFile, "--header", "X-Id: {{sequence}}")
        .assertExitCode(0);
  }

  @Test
  @InCi
  void rateAppliesToWeightedRequests() throws Exception {
    writeMix();
    try (var server = startServer()) {
      runInProcess(
              "run --rounds 1 --warmup 0s --duration 200ms --connections 1 --rate 100 --client nio"
                  + " --out ./r --mix ./mix.yaml --server "
                  + server.getUrl())
          .assertExitCode(0);
    }

    Map<String, RequestTraffic> requests = readSingleResult().traffic().requests();
    assertThat(requests.get("item").exchanges()).isEqualTo(15);
    assertThat(requests.get("order").exchanges()).isEqualTo(5);
  }

  @Test
  void missingLineFileIsRefusedBeforeAnythingStarts() throws Exception {
    writeMix();
    Files.delete(tempDirectory.resolve("names.txt"));
    try (var server = startServer()) {
      Invocation invocation =
          runInProcess("run --out ./r --mix ./mix.yaml --server " + server.getUrl())
              .assertExitCode(2);

      assertThat(invocation.err()).contains("mix.yaml:5: request: ", "names.txt: no such file");
      assertThat(tempDirectory.resolve("r")).doesNotExist();
      assertThat(requestLog).isEmpty();
    }
  }
}
