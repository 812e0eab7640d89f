package dev.socketbench.cli;

import static dev.socketbench.cli.MockHttpServer.CLOSE_MARKER;
import static dev.socketbench.cli.MockHttpServer.OK_REPLY;
import static org.assertj.core.api.Assertions.assertThat;

import dev.socketbench.core.Replies;
import dev.socketbench.experiment.plan.Axis;
import dev.socketbench.experiment.store.Results;
import dev.socketbench.experiment.trial.Capacity;
import dev.socketbench.experiment.trial.Measurement;
import dev.socketbench.experiment.trial.Outcome;
import dev.socketbench.experiment.trial.WarningType;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.AtomicLong;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

/** Whole runs of the http workload, against servers in this JVM. */
class HttpIT extends JarTest {
  private static String createReply(int statusCode, String body) {
    return "HTTP/1.1 %s \r\nContent-Length: %s\r\n\r\n%s"
        .formatted(statusCode, body.length(), body);
  }

  @Test
  void countsAllRepliesAndWarnsOfSizeMismatch() throws Exception {
    try (var smallReplyServer =
            new MockHttpServer((requestNumber, request) -> OK_REPLY + CLOSE_MARKER);
        var largeReplyServer =
            new MockHttpServer((requestNumber, request) -> createReply(200, "x".repeat(2000)))) {
      String stdout =
          runInProcess(
                  "run --rounds 1 --warmup 20ms --duration 60ms --slice 20ms --connections 2"
                      + " --details"
                      + " --out ./r --server %s,%s,nio"
                          .formatted(smallReplyServer.getUrl(), largeReplyServer.getUrl()))
              .assertExitCode(0)
              .out();

      assertThat(readOutcomes()).containsExactly(Outcome.OK, Outcome.OK, Outcome.SKIPPED);
      Measurement firstResult = readTrials().get(0).result();
      Replies replies = firstResult.traffic().replies();
      assertThat(replies.statuses()).isEqualTo(Map.of(200, firstResult.getExchangeCount()));
      assertThat(replies.reconnects()).isPositive();
      assertThat(replies.bodyBytes()).isEqualTo(2 * firstResult.getExchangeCount());
      assertThat(replies.emptyBodies()).isZero();
      assertThat(firstResult.traffic().replyBytes())
          .isEqualTo(firstResult.getExchangeCount() * OK_REPLY.length());
      assertThat(replies.total()).isEqualTo(smallReplyServer.replyCount.get());
      assertThat(readTrials().get(1).result().traffic().replies().total())
          .isEqualTo(largeReplyServer.replyCount.get());
      assertThat(stdout.replaceAll("\\s+", " "))
          .contains("the replies differ in size", "requests/s", "Reconnects", "do not serve")
          .doesNotContain("64 KiB");
    }
  }

  @Test
  @InCi
  void secretIsSentToServerAndRedactedElsewhere() throws Exception {
    String header = "Authorization: Bearer s3cret-value";
    try (var server = new MockHttpServer((requestNumber, request) -> createReply(401, request))) {
      Invocation invocation =
          runInProcess(
                  "run --connections 1 --out ./r --details --server "
                      + server.getUrl()
                      + SHORT_RUN_OPTIONS,
                  "--header",
                  header)
              .assertExitCode(1);

      assertThat(readSingleResult().getMessage()).contains("status 401", "Authorization: <hidden>");
      assertThat(invocation.out() + invocation.err()).doesNotContain("s3cret");
      assertThat(runInProcess("run --resume ./r").assertExitCode(2).err())
          .contains("--header 'Authorization:");
      runInProcess("run --resume ./r", "--header", header).assertExitCode(1);
      assertThat(server.replyCount).hasValue(2);
      try (Stream<Path> files = Files.walk(tempDirectory.resolve("r"))) {
        for (Path file : files.filter(Files::isRegularFile).toList()) {
          assertThat(file).content().doesNotContain("s3cret");
        }
      }
    }
  }

  @Test
  @InCi
  void errorRepliesFailSloProbeWithoutAbortingSearch() throws Exception {
    AtomicLong requestCount = new AtomicLong();
    try (var server =
        new MockHttpServer((requestNumber, request) ->
            requestCount.incrementAndGet() % 2 == 0 ? createReply(503, "busy") : OK_REPLY)) {
      // A probe needs two requests to include an error, even at the low rates of a slow machine.
      runInProcess(
              "run --connections 2 --slo p50=10s --rounds 1 --warmup 0 --duration 500ms --out ./r"
                  + " --server "
                  + server.getUrl())
          .assertExitCode(0);

      assertThat(readSingleResult().capacity().probes())
          .isNotEmpty()
          .noneMatch(Capacity.Probe::met);
      assertThat(readSingleResult().hasWarning(WarningType.ERROR_REPLIES)).isTrue();
      assertThat(readSingleResult().traffic().replies().statuses().keySet())
          .containsAll(List.of(200, 503));
      assertThat(readSingleResult().traffic().replies().total()).isEqualTo(server.replyCount.get());
    }
  }

  @Test
  @InCi
  void warmupErrorFailsRunWithoutExtraRound() throws Exception {
    AtomicLong requestCount = new AtomicLong();
    try (var stableServer = new MockHttpServer((requestNumber, request) -> OK_REPLY);
        var flakyServer =
            new MockHttpServer((requestNumber, request) ->
                requestCount.incrementAndGet() == 1 ? createReply(500, "cold") : OK_REPLY)) {
      runInProcess(
              "run --rounds 2 --precision 1% --warmup 8ms --duration 20ms --connections 2 --out ./r"
                  + " --server "
                  + stableServer.getUrl()
                  + ","
                  + flakyServer.getUrl())
          .assertExitCode(1);

      assertThat(readOutcomes())
          .containsExactlyInAnyOrder(Outcome.OK, Outcome.ERROR, Outcome.OK, Outcome.OK);
      assertThat(readTrials())
          .filteredOn(trial -> !trial.result().isOk())
          .allMatch(trial -> trial.result().getErrorCount() > 0);
    }
  }

  @Test
  @InCi
  void sharedWarmupFailureIsAttributedToItsCaseInAnyOrder() throws Exception {
    for (String requestPaths : List.of("/a /b", "/b /a")) {
      AtomicLong requestCount = new AtomicLong();
      try (var server =
          new MockHttpServer((requestNumber, request) ->
              request.contains("/b") && requestCount.incrementAndGet() == 1
                  ? createReply(500, "")
                  : OK_REPLY)) {
        String[] orderedPaths = requestPaths.split(" ", -1);
        runInProcess(
                "run --rounds 1 --seed 1 --warmup 8ms --duration 20ms --connections 2 --out ./r"
                    + orderedPaths[0].substring(1)
                    + " --server "
                    + server.getUrl(),
                "--request",
                "GET " + orderedPaths[0],
                "--request",
                "GET " + orderedPaths[1])
            .assertExitCode(1);

        assertThat(Results.read(tempDirectory.resolve("r" + orderedPaths[0].substring(1))).trials())
            .extracting(trial -> trial.cell().get(Axis.REQUEST) + " " + trial.result().getOutcome())
            .containsExactlyInAnyOrder("GET /a ok", "GET /b error");
      }
    }
  }
}
