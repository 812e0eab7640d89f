package dev.socketbench.worker;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.socketbench.core.Limit;
import dev.socketbench.core.Tls;
import dev.socketbench.experiment.plan.Axis;
import dev.socketbench.experiment.plan.Cell;
import dev.socketbench.experiment.value.WorkloadKind;
import dev.socketbench.linux.DaemonThreads;
import dev.socketbench.worker.protocol.Credentials;
import dev.socketbench.worker.protocol.Endpoint;
import dev.socketbench.worker.protocol.Message;
import dev.socketbench.worker.protocol.SelfSignedCertificate;
import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.nio.charset.StandardCharsets;
import java.security.KeyStore;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.TimeUnit;
import java.util.stream.Stream;
import javax.net.ssl.KeyManagerFactory;
import javax.net.ssl.SNIHostName;
import javax.net.ssl.SNIMatcher;
import javax.net.ssl.SNIServerName;
import javax.net.ssl.SSLContext;
import javax.net.ssl.SSLServerSocket;
import javax.net.ssl.SSLSocket;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Tests the diagnosis of TLS configuration mismatches between client and server. */
class TlsProbeTest {
  private static final SelfSignedCertificate CERTIFICATE =
      SelfSignedCertificate.generateCertificate();

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          mutual | true  | the server requires a client certificate
          echo   | true  | the server does not speak TLS
          http   | true  | the server does not speak TLS
          tls    | false | the server speaks TLS; use https:// or --tls jdk
          old    | false | the server speaks TLS; use https:// or --tls jdk
          """)
  void tlsMismatchIsDiagnosedForEveryClientModel(
      String serverType, boolean usesTls, String expectedCause) throws Exception {
    for (String clientModel : List.of("blocking", "nio", "async")) {
      assertThat(captureFailureMessage(serverType, clientModel, usesTls))
          .as(clientModel)
          .startsWith(expectedCause);
    }
  }

  @ParameterizedTest
  @CsvSource({"closing, true", "closing, false", "http, false"})
  void inconclusiveProbeAddsNoDiagnosis(String serverType, boolean usesTls) throws Exception {
    assertThat(captureFailureMessage(serverType, "nio", usesTls))
        .doesNotContain("speak", "certificate", "TLS 1.3");
  }

  @ParameterizedTest
  @CsvSource({"localhost, localhost", "a.example., a.example", "127.0.0.1,", "::1,"})
  void sniIsSentForHostNamesOnly(String hostName, String expectedSniName) throws Exception {
    try (ServerSocket serverSocket = openServerSocket("tls");
        Socket socket = new Socket(serverSocket.getInetAddress(), serverSocket.getLocalPort());
        SSLSocket acceptedSocket = (SSLSocket) serverSocket.accept()) {
      List<String> receivedNames = new CopyOnWriteArrayList<>();
      var parameters = acceptedSocket.getSSLParameters();
      parameters.setSNIMatchers(
          List.of(
              new SNIMatcher(0) {
                @Override
                public boolean matches(SNIServerName requestedName) {
                  return receivedNames.add(((SNIHostName) requestedName).getAsciiName());
                }
              }));
      acceptedSocket.setSSLParameters(parameters);
      DaemonThreads.startThread("server", () -> handleConnection("tls", acceptedSocket));

      // The client sends SNI before it rejects the untrusted certificate.
      assertThatThrownBy(() -> Tls.client(hostName, List.of(), false).layer(socket))
          .isInstanceOf(IOException.class);
      assertThat(receivedNames).isEqualTo(Stream.ofNullable(expectedSniName).toList());
    }
  }

  @Test
  void certificateForAnotherNameIsListed() throws Exception {
    var trust = new Credentials.Trust("shop.test", CERTIFICATE.trust().certificates(), true);

    assertThat(captureFailureMessage("tls", "nio", trust, WorkloadKind.ECHO))
        .startsWith("the server's certificate is for localhost")
        .contains("not for shop.test", "--insecure");
  }

  @ParameterizedTest
  @CsvSource({"h2, true", "h2+http/1.1, false", "tls, false"})
  void http2IsNamedOnlyIfAlpnRejectsHttp1(String serverType, boolean isNamed) throws Exception {
    var insecureTrust = new Credentials.Trust("shop.test", List.of(), true, true);
    String message = captureFailureMessage(serverType, "nio", insecureTrust, WorkloadKind.HTTP);

    assertThat(message.contains("offers only HTTP/2")).as(message).isEqualTo(isNamed);
    assertThat(message).doesNotContain("certificate");
  }

  private static String captureFailureMessage(
      String serverType, String clientModel, boolean usesTls) throws Exception {
    var trust = new Credentials.Trust("localhost", CERTIFICATE.trust().certificates(), true);
    return captureFailureMessage(
        serverType, clientModel, usesTls ? trust : null, WorkloadKind.ECHO);
  }

  private static String captureFailureMessage(
      String serverType, String clientModel, Credentials.Trust trust, WorkloadKind workloadKind)
      throws Exception {
    ClientController controller = new ClientController();
    try (ServerSocket serverSocket = openServerSocket(serverType)) {
      DaemonThreads.startThread(
          "server",
          () -> {
            try {
              while (true) {
                handleConnection(serverType, serverSocket.accept());
              }
            } catch (IOException e) {
              // The test has closed the server.
            }
          });
      Cell cell =
          Cell.DEFAULT
              .with(Axis.SERVER, "external")
              .with(Axis.CLIENT, clientModel)
              .with(Axis.WORKLOAD, workloadKind)
              .with(Axis.BUFFER, 1L << 20);
      long timeoutNanos = TimeUnit.MINUTES.toNanos(1);
      Message reply =
          controller.openConnections(
              new Message.Connect(
                  0,
                  cell,
                  Endpoint.of(serverSocket.getLocalSocketAddress()),
                  1,
                  0,
                  Limit.ofExchanges(1),
                  false,
                  timeoutNanos,
                  timeoutNanos,
                  timeoutNanos,
                  trust,
                  null,
                  false));
      return (reply instanceof Message.Failed failureResponse
              ? failureResponse
              : ((Message.ClientMeasurement) controller.monitorTraffic(0)).failure())
          .message();
    } finally {
      controller.closeSession(0);
    }
  }

  private static void handleConnection(String serverType, Socket acceptedSocket) {
    try (acceptedSocket) {
      byte[] requestBuffer = new byte[8192];
      int readByteCount = acceptedSocket.getInputStream().read(requestBuffer);
      if (serverType.equals("http")) {
        acceptedSocket
            .getOutputStream()
            .write("HTTP/1.1 400 Bad Request\r\n\r\n".getBytes(StandardCharsets.US_ASCII));
      } else if (serverType.equals("echo")) {
        acceptedSocket.getOutputStream().write(requestBuffer, 0, readByteCount);
      }
    } catch (IOException e) {
      // Expected: this server rejects the handshake.
    }
  }

  private static ServerSocket openServerSocket(String serverType) throws Exception {
    if (List.of("echo", "http", "closing").contains(serverType)) {
      return new ServerSocket(0, 5, InetAddress.getLoopbackAddress());
    }
    KeyStore.PrivateKeyEntry identity = CERTIFICATE.identity().toTls(Tls.Provider.JDK).identity();
    KeyStore keyStore = KeyStore.getInstance("JKS");
    keyStore.load(null, null);
    keyStore.setKeyEntry(
        "server", identity.getPrivateKey(), new char[0], identity.getCertificateChain());
    KeyManagerFactory keyManagerFactory = KeyManagerFactory.getInstance("SunX509");
    keyManagerFactory.init(keyStore, new char[0]);
    SSLContext sslContext = SSLContext.getInstance("TLS");
    sslContext.init(keyManagerFactory.getKeyManagers(), null, null);
    SSLServerSocket serverSocket =
        (SSLServerSocket)
            sslContext
                .getServerSocketFactory()
                .createServerSocket(0, 5, InetAddress.getLoopbackAddress());
    serverSocket.setEnabledProtocols(
        new String[] {serverType.equals("old") ? "TLSv1.2" : Tls.PROTOCOL});
    serverSocket.setNeedClientAuth(serverType.equals("mutual"));
    if (serverType.startsWith("h2")) {
      var parameters = serverSocket.getSSLParameters();
      parameters.setApplicationProtocols(serverType.split("\\+", -1));
      serverSocket.setSSLParameters(parameters);
    }
    return serverSocket;
  }
}
