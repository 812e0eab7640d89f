package dev.socketbench.cli;

import static java.nio.charset.StandardCharsets.US_ASCII;
import static org.assertj.core.api.Assertions.assertThat;

import com.sun.net.httpserver.HttpServer;
import dev.socketbench.core.IoModel;
import dev.socketbench.core.Limit;
import dev.socketbench.core.Load;
import dev.socketbench.core.Protocol;
import dev.socketbench.core.Transport;
import dev.socketbench.core.Tuning;
import jakarta.servlet.http.HttpServlet;
import jakarta.servlet.http.HttpServletRequest;
import jakarta.servlet.http.HttpServletResponse;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.OptionalInt;
import java.util.concurrent.Callable;
import java.util.concurrent.atomic.AtomicLong;
import org.apache.catalina.startup.Tomcat;
import org.junit.jupiter.api.Test;

/**
 * Every client against real HTTP servers, with and without pipelining. Each server counts its
 * replies, and all but the JDK's close a connection after a few of them.
 */
@InCi
class RealServersTest extends ModelTest {
  private static final Protocol GET_PROTOCOL =
      Protocol.http(
          "GET / HTTP/1.1\r\nHost: localhost\r\n\r\n".getBytes(US_ASCII),
          OptionalInt.of(200),
          "hello".getBytes(US_ASCII));

  private final InetSocketAddress address =
      new InetSocketAddress(InetAddress.getLoopbackAddress(), findFreePort());
  private final AtomicLong requestCount = new AtomicLong();

  RealServersTest() throws IOException {}

  static int findFreePort() throws IOException {
    try (ServerSocket probeSocket = new ServerSocket(0, 1, InetAddress.getLoopbackAddress())) {
      return probeSocket.getLocalPort();
    }
  }

  /**
   * Asserts that the clients' reply count equals {@code serverReplyCount}, and returns their
   * reconnect count.
   */
  private long runClientsAndCountReconnects(Callable<Long> serverReplyCount) throws Exception {
    long replyCount = 0;
    long reconnectCount = 0;
    for (IoModel model : IoModel.all()) {
      for (int pipelineDepth = 1;
          pipelineDepth <= 4 && model.whyUnavailable(Transport.TCP).isEmpty();
          pipelineDepth += 3) {
        Load load = Load.following(GET_PROTOCOL, pipelineDepth, Limit.ofExchanges(20), 2, false);
        assertLoadFinishes(startClient(model.id(), address, load, Tuning.of(1)), 20);
        replyCount += load.replyCounts().total();
        reconnectCount += load.replyCounts().reconnects();
      }
    }
    long expectedCount = replyCount;
    waitUntil(() -> serverReplyCount.call() >= expectedCount);
    assertThat(serverReplyCount.call()).isEqualTo(expectedCount);
    return reconnectCount;
  }

  /** Starts a server that logs one line per reply, and returns a supplier of the reply count. */
  private Callable<Long> launchServer(String program, String... arguments) throws IOException {
    Path logFile = tempDirectory.resolve("log");
    ProcessBuilder processBuilder = new ProcessBuilder(Prerequisites.requireProgram(program));
    processBuilder.command().addAll(List.of(arguments));
    Process process =
        processBuilder
            .directory(tempDirectory.toFile())
            .redirectErrorStream(true)
            .redirectOutput(logFile.toFile())
            .start();
    resources.add(() -> process.destroyForcibly().waitFor());
    waitUntil(this::isListening);
    return () ->
        Files.readAllLines(logFile).stream().filter(line -> line.equals("replied")).count();
  }

  private boolean isListening() {
    try (Socket probeSocket = new Socket(address.getAddress(), address.getPort())) {
      return probeSocket.getLocalPort() != address.getPort();
    } catch (IOException e) {
      return false;
    }
  }

  @Test
  void replyCountsMatchNginx() throws Exception {
    Files.writeString(
        tempDirectory.resolve("nginx.conf"),
        """
        daemon off; master_process off; pid pid; events {}
        http {
          client_body_temp_path .; proxy_temp_path .; fastcgi_temp_path .;
          uwsgi_temp_path .; scgi_temp_path .;
          log_format count replied; access_log /dev/stdout count; keepalive_requests 7;
          server { listen 127.0.0.1:%s; location / { return 200 hello; } }
        }
        """
            .formatted(address.getPort()));

    assertThat(
            runClientsAndCountReconnects(
                launchServer(
                    "nginx", "-p", tempDirectory.toString(), "-c", "nginx.conf", "-e", "stderr")))
        .isPositive();
  }

  @Test
  void replyCountsMatchPython() throws Exception {
    // HTTP/1.0, with a body that ends at the close.
    String script =
        """
        import http.server, os, sys
        class Handler(http.server.BaseHTTPRequestHandler):
            def do_GET(self):
                self.send_response(200); self.end_headers(); self.wfile.write(b"hello")
            def log_request(self, *unused): os.write(1, b"replied\\n")
        http.server.ThreadingHTTPServer(("127.0.0.1", int(sys.argv[1])), Handler).serve_forever()
        """;

    assertThat(
            runClientsAndCountReconnects(
                launchServer("python3", "-c", script, "" + address.getPort())))
        .isPositive();
  }

  @Test
  void replyCountsMatchNode() throws Exception {
    String script =
        """
        const server = require('http').createServer((request, reply) => {
          console.log('replied'); reply.write('hel'); reply.end('lo');
        });
        server.maxRequestsPerSocket = 7;
        server.listen(process.argv[1], '127.0.0.1');
        """;

    assertThat(
            runClientsAndCountReconnects(
                launchServer("node", "-e", script, "" + address.getPort())))
        .isPositive();
  }

  @Test
  void replyCountsMatchJdkHttpServer() throws Exception {
    System.setProperty("sun.net.httpserver.nodelay", "true");
    HttpServer server = HttpServer.create(address, 0);
    server.createContext(
        "/",
        exchange -> {
          requestCount.incrementAndGet();
          exchange.sendResponseHeaders(200, 0);
          exchange.getResponseBody().write("hello".getBytes(US_ASCII));
          exchange.close();
        });
    server.start();
    resources.add(() -> server.stop(0));

    assertThat(runClientsAndCountReconnects(requestCount::get)).isZero();
  }

  @Test
  void replyCountsMatchTomcat() throws Exception {
    Tomcat tomcat = new Tomcat();
    tomcat.setSilent(true);
    tomcat.setBaseDir(tempDirectory.toString());
    tomcat.setPort(address.getPort());
    tomcat.getConnector().setProperty("address", address.getAddress().getHostAddress());
    tomcat.getConnector().setProperty("maxKeepAliveRequests", "7");
    HttpServlet servlet =
        new HttpServlet() {
          @Override
          protected void doGet(HttpServletRequest request, HttpServletResponse response)
              throws IOException {
            requestCount.incrementAndGet();
            response.getWriter().print("hello");
          }
        };
    Tomcat.addServlet(tomcat.addContext("", null), "hello", servlet).addMapping("/*");
    tomcat.start();
    resources.add(tomcat::stop);
    resources.add(tomcat::destroy);

    assertThat(runClientsAndCountReconnects(requestCount::get)).isPositive();
  }
}
