package dev.socketbench.worker.protocol;

import dev.socketbench.experiment.text.BadInputException;
import dev.socketbench.experiment.text.TextFile;
import dev.socketbench.experiment.text.TextUtils;
import java.io.IOException;
import java.io.StringReader;
import java.nio.file.Path;
import java.security.GeneralSecurityException;
import java.security.KeyFactory;
import java.security.PrivateKey;
import java.security.Signature;
import java.security.SignatureException;
import java.security.cert.CertificateExpiredException;
import java.security.cert.CertificateNotYetValidException;
import java.security.cert.X509Certificate;
import java.security.spec.PKCS8EncodedKeySpec;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.bouncycastle.asn1.ASN1Encodable;
import org.bouncycastle.asn1.ASN1Primitive;
import org.bouncycastle.asn1.ASN1Sequence;
import org.bouncycastle.asn1.pkcs.PrivateKeyInfo;
import org.bouncycastle.asn1.sec.SECObjectIdentifiers;
import org.bouncycastle.asn1.x509.AlgorithmIdentifier;
import org.bouncycastle.asn1.x509.SubjectPublicKeyInfo;
import org.bouncycastle.cert.X509CertificateHolder;
import org.bouncycastle.cert.jcajce.JcaX509CertificateConverter;
import org.bouncycastle.openssl.PEMEncryptedKeyPair;
import org.bouncycastle.openssl.PEMKeyPair;
import org.bouncycastle.openssl.PEMParser;
import org.bouncycastle.openssl.X509TrustedCertificateBlock;
import org.bouncycastle.pkcs.PKCS8EncryptedPrivateKeyInfo;
import org.bouncycastle.util.io.pem.PemObject;
import org.jspecify.annotations.Nullable;

/** Reads and validates the user's PEM certificates and private keys. */
public final class PemFiles {
  private static final int MAX_FILE_BYTES = 1 << 20;

  /** Maps each key algorithm that both providers support in TLS 1.3 to a signature algorithm. */
  private static final Map<String, String> SIGNATURE_ALGORITHMS =
      Map.of("RSA", "SHA256withRSA", "EC", "SHA256withECDSA", "EdDSA", "EdDSA");

  private static final List<ASN1Encodable> SUPPORTED_CURVES =
      List.of(
          SECObjectIdentifiers.secp256r1,
          SECObjectIdentifiers.secp384r1,
          SECObjectIdentifiers.secp521r1);

  private PemFiles() {}

  /** Returns a trust configuration for {@code serverName} with the certificates in {@code file}. */
  public static Credentials.Trust readTrust(String serverName, Path file) {
    try {
      return Credentials.Trust.of(serverName, readCertificates(file));
    } catch (GeneralSecurityException e) {
      throw createMalformedPemError(file, e);
    }
  }

  /** Reads a certificate chain and the private key of its leaf. Both paths may be the same file. */
  public static Credentials.Identity readIdentity(Path certificateFile, Path keyFile) {
    List<X509Certificate> certificateChain = readCertificates(certificateFile);
    X509Certificate leafCertificate = certificateChain.getFirst();
    String algorithm = leafCertificate.getPublicKey().getAlgorithm();
    String signatureAlgorithm = SIGNATURE_ALGORITHMS.get(algorithm);
    if (signatureAlgorithm == null) {
      throw createError(
          certificateFile,
          "the certificate has a key of type " + algorithm + "; use RSA, EC or Ed25519");
    }
    AlgorithmIdentifier keyAlgorithmId =
        SubjectPublicKeyInfo.getInstance(leafCertificate.getPublicKey().getEncoded())
            .getAlgorithm();
    if (algorithm.equals("EC") && !SUPPORTED_CURVES.contains(keyAlgorithmId.getParameters())) {
      throw createError(
          certificateFile,
          "its key uses a curve that TLS 1.3 does not support; use P-256, P-384 or P-521");
    }
    PrivateKeyInfo keyInfo = readPrivateKey(keyFile);
    try {
      leafCertificate.checkValidity();
      PrivateKey key =
          KeyFactory.getInstance(algorithm)
              .generatePrivate(new PKCS8EncodedKeySpec(keyInfo.getEncoded()));
      Signature signer = Signature.getInstance(signatureAlgorithm);
      signer.initSign(key);
      byte[] signatureBytes = signer.sign();
      signer.initVerify(leafCertificate.getPublicKey());

      if (!signer.verify(signatureBytes)) {
        throw new SignatureException();
      }
      return Credentials.Identity.of(key, certificateChain);
    } catch (CertificateExpiredException | CertificateNotYetValidException e) {
      throw createError(
          certificateFile,
          "the certificate is valid only from %s to %s"
              .formatted(
                  leafCertificate.getNotBefore().toInstant(),
                  leafCertificate.getNotAfter().toInstant()));
    } catch (GeneralSecurityException | IOException e) {
      throw createError(keyFile, "not the key of the first certificate in " + certificateFile);
    }
  }

  private static List<X509Certificate> readCertificates(Path file) {
    List<X509Certificate> certificates = new ArrayList<>();
    for (Object pemObject : readBlocks(file, "CERTIFICATE")) {
      Object unwrappedObject =
          pemObject instanceof X509TrustedCertificateBlock block
              ? block.getCertificateHolder()
              : pemObject;
      if (unwrappedObject instanceof X509CertificateHolder certificateHolder) {
        try {
          certificates.add(new JcaX509CertificateConverter().getCertificate(certificateHolder));
        } catch (GeneralSecurityException e) {
          throw createMalformedPemError(file, e);
        }
      }
    }
    if (certificates.isEmpty()) {
      throw createError(file, "has no certificate; expected PEM, with BEGIN CERTIFICATE");
    }
    return certificates.stream().distinct().toList();
  }

  private static PrivateKeyInfo readPrivateKey(Path file) {
    for (Object pemObject : readBlocks(file, "PRIVATE KEY")) {
      if (pemObject instanceof PrivateKeyInfo key) {
        return key;
      } else if (pemObject instanceof PEMKeyPair keyPair) {
        return keyPair.getPrivateKeyInfo();
      } else if (pemObject instanceof PEMEncryptedKeyPair
          || pemObject instanceof PKCS8EncryptedPrivateKeyInfo) {
        throw createError(file, "the key is encrypted; decrypt it with openssl pkey");
      }
    }
    throw createError(file, "has no private key; expected PEM, with BEGIN PRIVATE KEY");
  }

  /**
   * Returns the PEM blocks whose label ends with {@code labelSuffix}. Like OpenSSL, it skips all
   * others.
   */
  private static List<Object> readBlocks(Path file, String labelSuffix) {
    byte[] bytes = TextFile.readBytes(file, MAX_FILE_BYTES);
    if (isDer(bytes)) {
      throw createError(
          file,
          "is DER or PKCS #12, not PEM; convert it with openssl x509, openssl pkey or openssl"
              + " pkcs12");
    }
    // PEMParser would skip a block that is indented or does not start on a new line.
    String pemText =
        TextFile.decodeText(bytes, file)
            .replace("-----BEGIN ", "\n-----BEGIN ")
            .replaceAll("(?m)^\\h+", "");
    List<Object> pemObjects = new ArrayList<>();
    try (PEMParser parser =
        new PEMParser(new StringReader(pemText)) {
          @Override
          public @Nullable PemObject readPemObject() throws IOException {
            PemObject block;
            do {
              block = super.readPemObject();
            } while (block != null && !block.getType().endsWith(labelSuffix));
            return block;
          }
        }) {
      for (Object pemObject = parser.readObject();
          pemObject != null;
          pemObject = parser.readObject()) {
        pemObjects.add(pemObject);
      }
    } catch (IOException | IllegalArgumentException | IllegalStateException e) {
      throw createMalformedPemError(file, e);
    }
    return pemObjects;
  }

  private static boolean isDer(byte[] bytes) {
    try {
      return ASN1Primitive.fromByteArray(bytes) instanceof ASN1Sequence;
    } catch (IOException | IllegalArgumentException | IllegalStateException e) {
      return false;
    }
  }

  private static BadInputException createError(Path file, String message) {
    return new BadInputException(message).withLocation(file.toString());
  }

  private static BadInputException createMalformedPemError(Path file, Exception cause) {
    return createError(
        file,
        "a PEM block is damaged, cut off or of a kind that cannot be used: "
            + TextUtils.quoteValue(String.valueOf(cause.getMessage())));
  }
}
