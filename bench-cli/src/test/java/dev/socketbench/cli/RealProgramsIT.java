package dev.socketbench.cli;

import static org.assertj.core.api.Assertions.assertThat;

import dev.socketbench.experiment.store.Results;
import dev.socketbench.experiment.trial.Outcome;
import java.nio.file.Files;
import org.junit.jupiter.api.Test;

/** Whole runs against other people's servers, as programs and as addresses. */
@InCi
class RealProgramsIT extends JarTest {
  @Test
  void redisCpuIsMeasuredAsProgramAndAsAddress() throws Exception {
    String redisCommand =
        Prerequisites.requireProgram("redis-server") + " --bind 127.0.0.1 --save '' --port ";
    int port = RealServersTest.findFreePort();
    startShell("exec " + redisCommand + port).awaitOutput("(Ready) to accept");

    runInProcess(
            "run --connections 2 --out ./r --expect +PONG\\r\\n --send PING\\r\\n"
                + SHORT_RUN_OPTIONS
                + " --server own,tcp://127.0.0.1:"
                + port,
            "--program",
            "own=" + redisCommand + "{port}")
        .assertExitCode(0);

    assertThat(readTrials())
        .hasSize(2)
        .allSatisfy(trial -> assertThat(trial.result().server().getCpuNanos()).isPositive());
  }

  @Test
  void tls12JvmServerIsAwaitedVerifiedAndProfiled() throws Exception {
    Prerequisites.requireProgram("openssl");
    startShell(
            """
            openssl req -x509 -newkey rsa:2048 -nodes -keyout key -out crt -days 1 -subj /CN=shop \
              -addext subjectAltName=DNS:shop.test
            openssl pkcs12 -export -in crt -inkey key -out p12 -passout pass:secret
            """)
        .assertExitCode(0);
    Files.writeString(
        tempDirectory.resolve("Shop.java"),
        """
        import com.sun.net.httpserver.*;
        import java.net.InetSocketAddress;

        class Shop {
          static int probes;

          public static void main(String[] args) throws Exception {
            var server = HttpsServer.create(new InetSocketAddress(args[0], Integer.parseInt(args[1])), 0);
            server.setHttpsConfigurator(new HttpsConfigurator(javax.net.ssl.SSLContext.getDefault()));
            server.createContext("/", exchange -> {
              probes += exchange.getRequestURI().getPath().equals("/health") ? 1 : 0;
              byte[] body = exchange.getRequestBody().readAllBytes();
              exchange.sendResponseHeaders(probes < 3 ? 503 : 201, 0);
              exchange.getResponseBody().write(body);
              exchange.close();
            });
            server.setExecutor(java.util.concurrent.Executors.newCachedThreadPool());
            server.start();
          }
        }
        """);

    startJar(
            "run --connections 2 --out r --tls jdk --trust crt --ready /health --body hello"
                + " --expect-body hello --expect-status 201 --profile alloc --trial-timeout 2s"
                + " --stall-timeout 10s"
                + SHORT_RUN_OPTIONS,
            "--request",
            "POST /",
            "--header",
            "Host: shop.test",
            "--program",
            "shop="
                + JAVA_EXECUTABLE
                + " -Djavax.net.ssl.keyStore=p12 -Djavax.net.ssl.keyStorePassword=secret"
                + " -Djdk.tls.client.protocols=TLSv1.2 -Dsun.net.httpserver.nodelay=true"
                + " Shop.java {host} {port}")
        .assertExitCode(0);

    assertThat(readSingleResult().getOutcome()).isEqualTo(Outcome.OK);
    assertThat(readSingleResult().connections().tls()).startsWith("TLSv1.2");
    String flameGraphFile = Results.read(tempDirectory.resolve("r")).run().profiles().get(0).file();
    assertThat(tempDirectory.resolve("r/profiles").resolve(flameGraphFile))
        .content()
        .contains("httpserver");
  }
}
