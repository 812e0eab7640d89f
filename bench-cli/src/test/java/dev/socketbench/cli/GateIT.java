package dev.socketbench.cli;

import static dev.socketbench.cli.MockHttpServer.CLOSE_MARKER;
import static org.assertj.core.api.Assertions.assertThat;

import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;
import org.junit.jupiter.api.Test;

/** {@code --require} from the command line, against HTTP servers in this JVM. */
@InCi
class GateIT extends JarTest {
  private static final String RUN_COMMAND =
      "run --rounds 4 --warmup 0 --duration 100ms --slice off --connections 1 --client blocking"
          + " --quiet --out ./r --server ";

  private static String createReply(int statusCode, int bodyLength) {
    return "HTTP/1.1 %d \r\nContent-Length: %d\r\n\r\n%s"
        .formatted(statusCode, bodyLength, "x".repeat(bodyLength));
  }

  /** The delay keeps the client's CPU idle, and is large beside the machine's noise. */
  private static MockHttpServer startServer(MockHttpServer.RequestHandler handler)
      throws Exception {
    return new MockHttpServer((requestNumber, request) -> {
      LockSupport.parkNanos(TimeUnit.MILLISECONDS.toNanos(20));
      return handler.createReply(requestNumber, request);
    });
  }

  @Test
  void emptyBodiesAnotherStatusAndDroppedRequestsDoNotPass() throws Exception {
    String reply = createReply(200, 200);
    try (var baselineServer = startServer((_, _) -> reply);
        var emptyBodyServer = startServer((_, _) -> createReply(200, 0));
        var noContentServer = startServer((_, _) -> createReply(204, 0));
        var droppingServer =
            startServer((requestNumber, _) -> requestNumber == 2 ? CLOSE_MARKER : reply)) {
      String serverUrls =
          String.join(
              ",",
              baselineServer.getUrl(),
              emptyBodyServer.getUrl(),
              noContentServer.getUrl(),
              droppingServer.getUrl());

      String stdout =
          runInProcess(RUN_COMMAND + serverUrls + " --require 99% --time-limit 1ms")
              .assertExitCode(1)
              .out();

      assertThat(stdout.replaceAll("\\s+", " "))
          .contains(
              emptyBodyServer.getUrl() + ": failed (the replies differ in size",
              noContentServer.getUrl() + ": failed (",
              "replied with status")
          // On a starved machine, the dropped request can be the only one of its trial.
          .containsAnyOf(droppingServer.getUrl() + " dropped or failed", "no request was answered");
    }
  }

  @Test
  void identicalServersPass() throws Exception {
    try (var firstServer = startServer((_, _) -> createReply(200, 200));
        var secondServer = startServer((_, _) -> createReply(200, 200))) {
      String stdout =
          runInProcess(
                  RUN_COMMAND
                      + firstServer.getUrl()
                      + ","
                      + secondServer.getUrl()
                      + " --require 99%")
              .assertExitCode(0)
              .out();

      assertThat(stdout.replaceAll("\\s+", " ")).contains("the same statuses, similar reply sizes");
    }
  }
}
