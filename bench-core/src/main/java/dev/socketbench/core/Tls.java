package dev.socketbench.core;

import static java.nio.charset.StandardCharsets.US_ASCII;
import static java.util.Objects.requireNonNull;

import java.io.IOException;
import java.net.Socket;
import java.security.GeneralSecurityException;
import java.security.KeyStore;
import java.security.SecureRandom;
import java.security.cert.Certificate;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.atomic.LongAdder;
import java.util.stream.Stream;
import javax.net.ssl.KeyManager;
import javax.net.ssl.KeyManagerFactory;
import javax.net.ssl.SNIServerName;
import javax.net.ssl.SSLContext;
import javax.net.ssl.SSLEngine;
import javax.net.ssl.SSLParameters;
import javax.net.ssl.SSLSession;
import javax.net.ssl.SSLSocket;
import javax.net.ssl.StandardConstants;
import javax.net.ssl.TrustManager;
import javax.net.ssl.TrustManagerFactory;
import org.jspecify.annotations.Nullable;

/**
 * The TLS configuration of a client or server, which every model applies identically: one version,
 * one cipher, and server verification. An external server may also negotiate TLS 1.2. Thread-safe.
 */
public final class Tls {
  public static final String PROTOCOL = "TLSv1.3";

  /** The cipher that RFC 8446 obliges every implementation to have. */
  public static final String CIPHER = "TLS_AES_128_GCM_SHA256";

  /** The maximum size of an encrypted record, including its header. */
  public static final int RECORD_BYTES = 5 + 16_384 + 256;

  /** Key of the session value that marks a client session as established. */
  private static final String ESTABLISHED_KEY = Tls.class.getName();

  /** A server's TLS implementation. */
  public enum Provider {
    JDK,
    /** BoringSSL, through netty-tcnative. */
    OPENSSL
  }

  private interface ContextFactory {
    SSLContext getContext() throws GeneralSecurityException;
  }

  private final ContextFactory contextFactory;
  private final Provider provider;
  private final KeyStore.@Nullable PrivateKeyEntry identity;
  private final @Nullable String serverName;
  private final List<SNIServerName> sniNames;
  private final boolean allowsTls12;
  private final LongAdder resumedCount = new LongAdder();
  private volatile @Nullable String negotiatedParameters;

  private Tls(
      ContextFactory contextFactory,
      Provider provider,
      KeyStore.@Nullable PrivateKeyEntry identity,
      @Nullable String serverName,
      boolean allowsTls12) {
    this.allowsTls12 = allowsTls12;
    this.contextFactory = contextFactory;
    this.provider = provider;
    this.identity = identity;
    this.serverName = serverName;
    this.sniNames = createSniNames(serverName);
  }

  /** RFC 6066 leaves out addresses and a final dot. The JDK also leaves out names with no dot. */
  private static List<SNIServerName> createSniNames(@Nullable String hostName) {
    if (hostName == null || hostName.matches("[\\d.]*|.*:.*")) {
      return List.of();
    }
    byte[] encodedHostName = hostName.replaceFirst("\\.$", "").getBytes(US_ASCII);
    return List.of(new SNIServerName(StandardConstants.SNI_HOST_NAME, encodedHostName) {});
  }

  /** A server's side, with its key and its chain of certificates. */
  public static Tls server(Provider provider, KeyStore.PrivateKeyEntry identity)
      throws GeneralSecurityException, IOException {
    // The key store stays in memory, and JKS avoids the cost of PKCS12's encryption.
    KeyStore keyStore = KeyStore.getInstance("JKS");
    keyStore.load(null, null);
    keyStore.setKeyEntry(
        "server", identity.getPrivateKey(), new char[0], identity.getCertificateChain());
    KeyManagerFactory keyManagerFactory =
        KeyManagerFactory.getInstance(KeyManagerFactory.getDefaultAlgorithm());
    keyManagerFactory.init(keyStore, new char[0]);
    SSLContext context = SSLContext.getInstance(PROTOCOL);
    context.init(keyManagerFactory.getKeyManagers(), new TrustManager[0], null);
    return new Tls(() -> context, provider, identity, null, false);
  }

  /**
   * A client's side.
   *
   * @param serverName the name or address that the server's certificate must have
   * @param trustedCertificates the only certificates to trust, or none for the system's
   * @param allowsResumption whether a new connection may resume an earlier one's session
   */
  public static Tls client(
      String serverName, List<? extends Certificate> trustedCertificates, boolean allowsResumption)
      throws GeneralSecurityException, IOException {
    KeyStore keyStore = KeyStore.getInstance("JKS");
    keyStore.load(null, null);
    for (Certificate certificate : trustedCertificates) {
      keyStore.setCertificateEntry("trusted-" + keyStore.size(), certificate);
    }
    TrustManagerFactory trustManagerFactory =
        TrustManagerFactory.getInstance(TrustManagerFactory.getDefaultAlgorithm());
    trustManagerFactory.init(trustedCertificates.isEmpty() ? null : keyStore);
    return createClient(serverName, trustManagerFactory.getTrustManagers(), allowsResumption);
  }

  /** A client's side that accepts any certificate. {@code serverName} is only sent as SNI. */
  public static Tls insecureClient(String serverName, boolean allowsResumption)
      throws GeneralSecurityException {
    return createClient(
        serverName, new TrustManager[] {new InsecureTrustManager()}, allowsResumption);
  }

  private static Tls createClient(
      String serverName, TrustManager[] trustManagers, boolean allowsResumption)
      throws GeneralSecurityException {
    SecureRandom random = new SecureRandom();
    ContextFactory uncachedFactory =
        () -> {
          SSLContext context = SSLContext.getInstance(PROTOCOL);
          context.init(new KeyManager[0], trustManagers, random);
          return context;
        };
    SSLContext sharedContext = uncachedFactory.getContext();
    // The JDK has no switch for resumption, but a context resumes only its own sessions.
    return new Tls(
        allowsResumption ? () -> sharedContext : uncachedFactory,
        Provider.JDK,
        null,
        serverName,
        false);
  }

  /** Returns a client configuration that also accepts TLS 1.2, with any of the JDK's ciphers. */
  public Tls allowingTls12() {
    return new Tls(contextFactory, provider, identity, serverName, true);
  }

  /** Returns the socket read size that can yield {@code readBytes} of plaintext. */
  public static int recordsBytes(int readBytes) {
    return RECORD_BYTES * Math.min(64, (readBytes - 1) / 16_384 + 1);
  }

  /** The TLS implementation. {@link #newEngine} and {@link #layer} always use the JDK's. */
  public Provider provider() {
    return provider;
  }

  /** A server's key and certificates, for a provider other than the JDK. */
  public KeyStore.PrivateKeyEntry identity() {
    return requireNonNull(identity, "a client has no identity");
  }

  /** An engine for one connection, whose handshake has yet to begin. */
  public SSLEngine newEngine() {
    SSLContext context = getContext();
    // The port only names the session in the client's cache.
    SSLEngine engine =
        serverName == null ? context.createSSLEngine() : context.createSSLEngine(serverName, 1);
    engine.setUseClientMode(serverName != null);
    engine.setSSLParameters(configureParameters(engine.getSSLParameters()));
    return engine;
  }

  /** Wraps {@code connectedSocket} in TLS, and blocks until the handshake completes. */
  public SSLSocket layer(Socket connectedSocket) throws IOException {
    return layer(connectedSocket, List.of());
  }

  /** The same, and offers {@code applicationProtocols} by ALPN. */
  public SSLSocket layer(Socket connectedSocket, List<String> applicationProtocols)
      throws IOException {
    SSLSocket socket =
        (SSLSocket)
            getContext()
                .getSocketFactory()
                .createSocket(connectedSocket, serverName, connectedSocket.getPort(), true);
    socket.setUseClientMode(serverName != null);
    SSLParameters parameters = configureParameters(socket.getSSLParameters());
    parameters.setApplicationProtocols(applicationProtocols.toArray(String[]::new));
    socket.setSSLParameters(parameters);
    socket.startHandshake();
    established(socket.getSession());
    return socket;
  }

  private SSLContext getContext() {
    try {
      return contextFactory.getContext();
    } catch (GeneralSecurityException e) {
      throw new IllegalStateException("cannot create an SSLContext", e);
    }
  }

  private SSLParameters configureParameters(SSLParameters parameters) {
    // Only the ciphers from before TLS 1.3 name their key exchange, ahead of a "WITH".
    Stream<String> tls12Ciphers =
        Stream.of(parameters.getCipherSuites())
            .filter(cipherSuite -> allowsTls12 && cipherSuite.contains("_WITH_"));
    parameters.setProtocols(
        allowsTls12 ? new String[] {PROTOCOL, "TLSv1.2"} : new String[] {PROTOCOL});
    parameters.setCipherSuites(
        Stream.concat(Stream.of(CIPHER), tls12Ciphers).toArray(String[]::new));
    parameters.setEndpointIdentificationAlgorithm(serverName == null ? null : "HTTPS");
    parameters.setServerNames(sniNames);
    return parameters;
  }

  /** Reports a finished handshake, once. */
  public void established(SSLSession session) {
    // The JDK does not say whether a session was resumed, but one that was keeps its values.
    if (session.getValue(ESTABLISHED_KEY) != null) {
      resumedCount.increment();
    } else if (serverName != null) {
      session.putValue(ESTABLISHED_KEY, true);
    }
    if (negotiatedParameters == null) {
      negotiatedParameters = session.getProtocol() + " " + session.getCipherSuite();
    }
  }

  /** How many of a client's handshakes have resumed a session. */
  public long resumedHandshakes() {
    return resumedCount.sum();
  }

  /** The version and the cipher of the first handshake. */
  public Optional<String> negotiated() {
    return Optional.ofNullable(negotiatedParameters);
  }
}
