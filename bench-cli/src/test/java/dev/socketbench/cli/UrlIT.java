package dev.socketbench.cli;

import static dev.socketbench.cli.MockHttpServer.OK_REPLY;
import static org.assertj.core.api.Assertions.assertThat;

import dev.socketbench.experiment.store.ConnectionChoice;
import dev.socketbench.experiment.store.Results;
import dev.socketbench.experiment.store.RunInfo;
import dev.socketbench.experiment.trial.Outcome;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.atomic.AtomicReference;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

/** Whole runs of URLs with {@code --connections auto}, against servers in this JVM. */
class UrlIT extends JarTest {
  private static final String OPTIONS = " --rounds 1 --warmup 8ms --duration 40ms --out ./r";

  @Test
  void pathsOfOneServerAreComparedAtOneStoredConnectionCount() throws Exception {
    Set<String> requests = ConcurrentHashMap.newKeySet();
    try (var server =
        new MockHttpServer((_, request) -> {
          requests.add(request.replaceFirst("Host: .*\n", "").strip());
          return OK_REPLY;
        })) {
      String url = server.getUrl().replace("//", "//me:Zq7value@");
      Invocation invocation =
          runInProcess(url + "/Items?ids=1,2 " + url + "/b?token=Zq7other" + OPTIONS)
              .assertExitCode(0);

      assertThat(requests)
          .containsExactlyInAnyOrder(
              "GET /Items?ids=1,2 HTTP/1.1\nAuthorization: Basic bWU6WnE3dmFsdWU=",
              "GET /b?token=Zq7other HTTP/1.1\nAuthorization: Basic bWU6WnE3dmFsdWU=");
      RunInfo run = Results.read(tempDirectory.resolve("r")).run();
      ConnectionChoice choice = run.autoConnections().getFirst();
      assertThat(readTrials())
          .hasSize(2)
          .allMatch(trial -> trial.cell().getConnectionCount() == choice.connections());
      assertThat(run.command())
          .contains("/Items?ids=1,2", "/b?token=<hidden>")
          .endsWith("--connections " + choice.connections());
      assertThat(tempDirectory.resolve("r/plan.yaml"))
          .content()
          .containsPattern("connections:\\s+- \"" + choice.connections());
      assertThat(invocation.out()).contains("p99.9");
      SecretsTest.assertNoSecret(invocation);
      try (Stream<Path> files = Files.walk(tempDirectory.resolve("r"))) {
        for (Path file : files.filter(Files::isRegularFile).toList()) {
          assertThat(file).content().doesNotContain("Zq7value", "Zq7other");
        }
      }
      assertThat(
              runInProcess(
                      "run --resume ./r --dry-run "
                          + url
                          + "/Items?ids=1,2 "
                          + url
                          + "/b?token=Zq7other")
                  .assertExitCode(0)
                  .out())
          .contains(choice.connections() + " connections");
    }
  }

  @Test
  void failureBeforeSearchIsStoredAndNotRetried() throws Exception {
    AtomicLong requestCount = new AtomicLong();
    String redirect = "HTTP/1.1 302 \r\nLocation: /login\r\nContent-Length: 0\r\n\r\n";
    try (var server =
        new MockHttpServer((_, _) -> requestCount.incrementAndGet() == 1 ? redirect : OK_REPLY)) {
      runInProcess(server.getUrl() + OPTIONS).assertExitCode(1);

      assertThat(readOutcomes()).containsExactly(Outcome.ERROR);
      assertThat(readSingleResult().getMessage())
          .contains("the Location is '/login'")
          .containsOnlyOnce("warm-up");
    }
  }

  @Test
  @InCi
  void searchStepsBackFromConnectionCountThatFails() throws Exception {
    AtomicReference<MockHttpServer> serverHolder = new AtomicReference<>();
    String busyReply = "HTTP/1.1 503 \r\nContent-Length: 0\r\n\r\n";
    AtomicLong rejectionCount = new AtomicLong();
    try (var server =
        new MockHttpServer((_, _) ->
            serverHolder.get().getConnectionCount() >= 16 && rejectionCount.getAndIncrement() == 0
                ? busyReply
                : OK_REPLY)) {
      serverHolder.set(server);
      runInProcess(server.getUrl() + OPTIONS.replace("8ms", "0s")).assertExitCode(0);

      assertThat(Results.read(tempDirectory.resolve("r")).run().autoConnections())
          .containsExactly(new ConnectionChoice("", 8, ConnectionChoice.Reason.ERRORS));
      assertThat(tempDirectory.resolve("r/logs/connections.log")).content().contains("status 503");
    }
  }
}
