package dev.socketbench.worker.protocol;

import java.io.IOException;
import java.io.StringWriter;
import java.math.BigInteger;
import java.security.GeneralSecurityException;
import java.security.KeyPair;
import java.security.KeyPairGenerator;
import java.security.cert.X509Certificate;
import java.security.spec.ECGenParameterSpec;
import java.time.Duration;
import java.time.Instant;
import java.util.Base64;
import java.util.Date;
import java.util.List;
import org.bouncycastle.asn1.x500.X500Name;
import org.bouncycastle.asn1.x509.Extension;
import org.bouncycastle.asn1.x509.GeneralName;
import org.bouncycastle.asn1.x509.GeneralNames;
import org.bouncycastle.cert.X509CertificateHolder;
import org.bouncycastle.cert.jcajce.JcaX509CertificateConverter;
import org.bouncycastle.cert.jcajce.JcaX509v3CertificateBuilder;
import org.bouncycastle.operator.OperatorCreationException;
import org.bouncycastle.operator.jcajce.JcaContentSignerBuilder;
import org.bouncycastle.util.io.pem.PemObject;
import org.bouncycastle.util.io.pem.PemWriter;

/**
 * A self-signed P-256 certificate for one run or one server. Its private key is never written to
 * disk.
 */
public record SelfSignedCertificate(Credentials.Identity identity, Credentials.Trust trust) {
  private static final String HOST_NAME = "localhost";

  /** Much longer than any clock skew between hosts or any run. */
  private static final Duration VALIDITY_PERIOD = Duration.ofDays(365);

  @SuppressWarnings("JavaUtilDate") // The library takes no other.
  public static SelfSignedCertificate generateCertificate() {
    try {
      KeyPairGenerator generator = KeyPairGenerator.getInstance("EC");
      generator.initialize(new ECGenParameterSpec("secp256r1"));
      KeyPair keyPair = generator.generateKeyPair();
      X500Name subject = new X500Name("CN=socketbench");
      Instant now = Instant.now();
      GeneralName[] alternativeNames = {
        new GeneralName(GeneralName.dNSName, HOST_NAME),
        new GeneralName(GeneralName.iPAddress, "127.0.0.1"),
        new GeneralName(GeneralName.iPAddress, "::1")
      };
      X509CertificateHolder certificateHolder =
          new JcaX509v3CertificateBuilder(
                  subject,
                  BigInteger.valueOf(now.toEpochMilli()),
                  Date.from(now.minus(VALIDITY_PERIOD)),
                  Date.from(now.plus(VALIDITY_PERIOD)),
                  subject,
                  keyPair.getPublic())
              .addExtension(
                  Extension.subjectAlternativeName, false, new GeneralNames(alternativeNames))
              .build(new JcaContentSignerBuilder("SHA256withECDSA").build(keyPair.getPrivate()));
      List<X509Certificate> certificateChain =
          List.of(new JcaX509CertificateConverter().getCertificate(certificateHolder));
      return new SelfSignedCertificate(
          Credentials.Identity.of(keyPair.getPrivate(), certificateChain),
          Credentials.Trust.of(HOST_NAME, certificateChain));
    } catch (GeneralSecurityException | OperatorCreationException | IOException e) {
      throw new IllegalStateException("this JDK cannot make a P-256 certificate", e);
    }
  }

  /** The certificate in PEM, for a client to trust. */
  public String toPem() throws IOException {
    StringWriter stringWriter = new StringWriter();
    try (PemWriter pemWriter = new PemWriter(stringWriter)) {
      pemWriter.writeObject(
          new PemObject("CERTIFICATE", Base64.getDecoder().decode(trust.certificates().get(0))));
    }
    return stringWriter.toString();
  }
}
