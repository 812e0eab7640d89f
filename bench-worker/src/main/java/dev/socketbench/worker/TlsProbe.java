package dev.socketbench.worker;

import static java.util.stream.Collectors.joining;

import dev.socketbench.core.Tls;
import dev.socketbench.experiment.plan.Axis;
import dev.socketbench.experiment.trial.Outcome;
import dev.socketbench.experiment.value.WorkloadKind;
import dev.socketbench.worker.protocol.Credentials;
import dev.socketbench.worker.protocol.Endpoint;
import dev.socketbench.worker.protocol.Message;
import java.io.IOException;
import java.net.Socket;
import java.net.SocketAddress;
import java.net.SocketTimeoutException;
import java.security.cert.CertificateException;
import java.security.cert.X509Certificate;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import javax.net.ssl.SSLSocket;
import org.apache.commons.lang3.exception.ExceptionUtils;

/**
 * Diagnoses a TLS mismatch with an external server by performing a separate handshake. The client's
 * exception is inconclusive: a client that is writing receives a TCP reset instead of the TLS
 * alert.
 */
final class TlsProbe {
  private static final int TIMEOUT_MILLIS = 2000;

  /** A JVM's first handshake can take seconds on a loaded machine. */
  private static final int HANDSHAKE_TIMEOUT_MILLIS = 10_000;

  private static final String NO_TLS_MESSAGE =
      "the server does not speak TLS on this port; leave --tls out, or use http://";
  private static final String UNSUPPORTED_TLS_VERSION_MESSAGE =
      "the server accepts neither TLS 1.3 nor 1.2; enable one of them there";
  private static final String CLIENT_CERTIFICATE_REQUIRED_MESSAGE =
      "the server requires a client certificate, and our clients have none; make it optional there";

  private static final String HTTP_2_ONLY_MESSAGE =
      "the server offers only HTTP/2, as gRPC servers do; only HTTP/1.1 can be measured, so use a"
          + " port that serves it";

  /** The messages of the JDK's host name check. */
  private static final Pattern NAME_MISMATCH =
      Pattern.compile("No (name matching|subject alternative)");

  private static final int MAX_LISTED_NAMES = 3;

  /**
   * Maps exception message substrings to causes. The JDK exposes the server's alert only in the
   * message.
   */
  private static final Map<String, String> CAUSES_BY_ERROR_TEXT =
      Map.of(
          "handshake message: client_hello", NO_TLS_MESSAGE,
          "nrecognized SSL message", NO_TLS_MESSAGE,
          "alert: protocol_version", UNSUPPORTED_TLS_VERSION_MESSAGE,
          "not accepted by client preferences", UNSUPPORTED_TLS_VERSION_MESSAGE,
          "alert: certificate_required", CLIENT_CERTIFICATE_REQUIRED_MESSAGE,
          "alert: bad_certificate", CLIENT_CERTIFICATE_REQUIRED_MESSAGE,
          "alert: unrecognized_name",
              "the server wants another name (SNI); use an address or a Host header with a name"
                  + " that it serves",
          "alert: handshake_failure",
              "the server refused the TLS handshake without saying why; check that it allows TLS"
                  + " 1.2, or 1.3 with "
                  + Tls.CIPHER
                  + ", and needs no client certificate");

  private TlsProbe() {}

  /** Returns {@code failure} with the cause prepended, if a probe handshake identifies one. */
  static Message.Failed addDiagnosis(Message.Failed failure, Message.Connect request) {
    if (!(request.cell().isServerAddress() || request.requestSpec() != null)
        || request.target().port() == Endpoint.UNIX_SOCKET_PORT
        || !List.of(Outcome.ERROR, Outcome.CORRUPT).contains(failure.outcome())) {
      return failure;
    }
    return findCause(request)
        .map(cause -> new Message.Failed(failure.outcome(), cause + " (" + failure.message() + ")"))
        .orElse(failure);
  }

  private static Optional<String> findCause(Message.Connect request) {
    Credentials.Trust trust = request.trust();
    Optional<String> missingTlsCause =
        trust == null
            ? Optional.of("the server speaks TLS; use https:// or --tls jdk")
            : Optional.empty();
    try {
      Tls tls =
          (trust != null ? trust : new Credentials.Trust(request.target().host(), List.of(), true))
              .toTls(false);
      var _ = request.target().openConnection(address -> performHandshake(tls, address));
      return trust != null
              && request.cell().get(Axis.WORKLOAD) == WorkloadKind.HTTP
              && acceptsProtocol(request.target(), tls, "h2")
              && !acceptsProtocol(request.target(), tls, "http/1.1")
          ? Optional.of(HTTP_2_ONLY_MESSAGE)
          : missingTlsCause;
    } catch (IOException e) {
      String errorMessage = String.valueOf(e.getMessage());
      if (trust == null) {
        return missingTlsCause.filter(_ ->
            errorMessage.contains("Received fatal alert")
                || ExceptionUtils.indexOfType(e, CertificateException.class) >= 0);
      }
      if (NAME_MISMATCH.matcher(errorMessage).find()) {
        return describeNameMismatch(request.target(), trust.serverName());
      }
      return CAUSES_BY_ERROR_TEXT.keySet().stream()
          .filter(errorMessage::contains)
          .findAny()
          .map(CAUSES_BY_ERROR_TEXT::get);
    }
  }

  /** Returns whether the server selects {@code protocol} by ALPN, when no other is offered. */
  private static boolean acceptsProtocol(Endpoint target, Tls tls, String protocol) {
    try (SSLSocket tlsSocket = openTlsSocket(target, tls, List.of(protocol))) {
      return protocol.equals(tlsSocket.getApplicationProtocol());
    } catch (IOException e) {
      return false;
    }
  }

  /** Reads the server's certificate in an unverified handshake, and lists its names. */
  private static Optional<String> describeNameMismatch(Endpoint target, String serverName) {
    Credentials.Trust insecureTrust = new Credentials.Trust(serverName, List.of(), true, true);
    try (SSLSocket tlsSocket = openTlsSocket(target, insecureTrust.toTls(false), List.of())) {
      var certificate = (X509Certificate) tlsSocket.getSession().getPeerCertificates()[0];
      List<String> names =
          Stream.ofNullable(certificate.getSubjectAlternativeNames())
              .flatMap(Collection::stream)
              .map(typeAndName -> String.valueOf(typeAndName.get(1)))
              .toList();
      String namesText =
          names.isEmpty()
              ? certificate.getSubjectX500Principal().getName()
              : names.stream().limit(MAX_LISTED_NAMES).collect(joining(", "))
                  + (names.size() > MAX_LISTED_NAMES ? " and others" : "");
      return Optional.of(
          "the server's certificate is for %s, and not for %s; use its name in the URL or in a Host header, or give --insecure"
              .formatted(namesText, serverName));
    } catch (IOException | CertificateException e) {
      return Optional.empty();
    }
  }

  private static SSLSocket openTlsSocket(
      Endpoint target, Tls tls, List<String> applicationProtocols) throws IOException {
    // The JDK closes the socket if the handshake fails.
    return target.openConnection(address ->
        tls.layer(
            NetworkProbe.openSocket(address, HANDSHAKE_TIMEOUT_MILLIS), applicationProtocols));
  }

  /**
   * Also reads once, because a TLS 1.3 server rejects a client after the client's handshake
   * completes.
   */
  private static int performHandshake(Tls tls, SocketAddress address) throws IOException {
    try (Socket socket = NetworkProbe.openSocket(address, TIMEOUT_MILLIS)) {
      socket.setSoTimeout(HANDSHAKE_TIMEOUT_MILLIS);
      SSLSocket tlsSocket = tls.layer(socket);
      socket.setSoTimeout(TIMEOUT_MILLIS);
      try {
        return tlsSocket.getInputStream().read();
      } catch (SocketTimeoutException e) {
        return 0;
      }
    }
  }
}
