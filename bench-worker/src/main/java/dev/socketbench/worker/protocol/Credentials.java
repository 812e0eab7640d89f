package dev.socketbench.worker.protocol;

import dev.socketbench.core.Tls;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.security.GeneralSecurityException;
import java.security.KeyFactory;
import java.security.KeyStore;
import java.security.PrivateKey;
import java.security.cert.Certificate;
import java.security.cert.CertificateFactory;
import java.security.spec.PKCS8EncodedKeySpec;
import java.util.ArrayList;
import java.util.Base64;
import java.util.List;

/** TLS keys and certificates, serialized as Base64-encoded DER for the control channel. */
public final class Credentials {
  private Credentials() {}

  /** A server's private key and its certificate chain, leaf first. */
  public record Identity(String algorithm, String key, List<String> certificates) {
    public static Identity of(PrivateKey key, List<? extends Certificate> certificateChain)
        throws GeneralSecurityException {
      return new Identity(
          key.getAlgorithm(),
          Base64.getEncoder().encodeToString(key.getEncoded()),
          encodeCertificates(certificateChain));
    }

    public Tls toTls(Tls.Provider provider) throws IOException {
      try {
        PrivateKey privateKey =
            KeyFactory.getInstance(algorithm)
                .generatePrivate(new PKCS8EncodedKeySpec(Base64.getDecoder().decode(key)));
        return Tls.server(
            provider,
            new KeyStore.PrivateKeyEntry(
                privateKey, decodeCertificates(certificates).toArray(Certificate[]::new)));
      } catch (GeneralSecurityException e) {
        throw new IOException("cannot set up TLS: " + e.getMessage(), e);
      }
    }

    /** Omits the private key. */
    @Override
    public String toString() {
      return "an " + algorithm + " identity";
    }
  }

  /**
   * The expected server name and the trusted certificates. An empty list selects the system trust
   * store.
   *
   * @param isInsecure whether any certificate is accepted
   */
  public record Trust(
      String serverName, List<String> certificates, boolean allowsTls12, boolean isInsecure) {
    public Trust(String serverName, List<String> certificates, boolean allowsTls12) {
      this(serverName, certificates, allowsTls12, false);
    }

    public Trust(String serverName, List<String> certificates) {
      this(serverName, certificates, false);
    }

    public static Trust of(String serverName, List<? extends Certificate> trustedCertificates)
        throws GeneralSecurityException {
      return new Trust(serverName, encodeCertificates(trustedCertificates));
    }

    public Tls toTls(boolean allowsResumption) throws IOException {
      try {
        Tls tls =
            isInsecure
                ? Tls.insecureClient(serverName, allowsResumption)
                : Tls.client(serverName, decodeCertificates(certificates), allowsResumption);
        return allowsTls12 ? tls.allowingTls12() : tls;
      } catch (GeneralSecurityException e) {
        throw new IOException("cannot set up TLS: " + e.getMessage(), e);
      }
    }
  }

  private static List<String> encodeCertificates(List<? extends Certificate> certificates)
      throws GeneralSecurityException {
    List<String> encodedCertificates = new ArrayList<>();
    for (Certificate certificate : certificates) {
      encodedCertificates.add(Base64.getEncoder().encodeToString(certificate.getEncoded()));
    }
    return encodedCertificates;
  }

  private static List<Certificate> decodeCertificates(List<String> encodedCertificates)
      throws GeneralSecurityException {
    List<Certificate> certificates = new ArrayList<>();
    for (String base64Certificate : encodedCertificates) {
      certificates.add(
          CertificateFactory.getInstance("X.509")
              .generateCertificate(
                  new ByteArrayInputStream(Base64.getDecoder().decode(base64Certificate))));
    }
    return certificates;
  }
}
