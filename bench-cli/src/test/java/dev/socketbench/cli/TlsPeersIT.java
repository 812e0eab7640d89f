package dev.socketbench.cli;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.socketbench.worker.protocol.Credentials;
import dev.socketbench.worker.protocol.PemFiles;
import java.util.List;
import java.util.function.BiFunction;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Our TLS with OpenSSL's, on certificates that its tool makes. */
class TlsPeersIT extends JarTest {
  private void generateCertificate(String certificateName, String keyAlgorithm) throws Exception {
    Prerequisites.requireProgram("openssl");
    startShell(
            "openssl req -x509 -newkey $2 -nodes -keyout $1.key -out $1.crt -days 1 -subj /CN=test"
                + " -addext subjectAltName=IP:127.0.0.1",
            certificateName,
            keyAlgorithm)
        .assertExitCode(0);
  }

  @InCi
  @ParameterizedTest
  @CsvSource({"blocking, jdk", "nio, jdk", "async, jdk", "netty, openssl"})
  void opensslClientInteroperatesWithServe(String modelId, String provider) throws Exception {
    Prerequisites.requireProgram("socat");
    generateCertificate("own", "rsa:2048");
    ChildProcess serverProcess =
        startJar(
            "serve --port 0 --certificate own.crt --key own.key --model "
                + modelId
                + " --tls "
                + provider);
    String port = serverProcess.awaitOutput("listening on 127.0.0.1:(\\d+)\n");

    startShell(
            "head -c 300000 /dev/urandom > sent && socat -t 30 -"
                + " OPENSSL:127.0.0.1:$1,cafile=own.crt < sent | cmp - sent",
            port)
        .assertExitCode(0);
    serverProcess.process().destroy();
    assertThat(serverProcess.assertExitCode(143).readStderr()).isEmpty();
  }

  @InCi
  @Test
  void clientsConnectToSocatOnlyWithTrustedCertificate() throws Exception {
    Prerequisites.requireProgram("socat");
    generateCertificate("own", "rsa:2048");
    String port =
        startShell(
                "exec socat -d -d"
                    + " OPENSSL-LISTEN:0,bind=127.0.0.1,fork,cert=own.crt,key=own.key,verify=0 PIPE"
                    + " 2>&1")
            .awaitOutput("listening on .*:(\\d+)\n");
    String commandLine =
        "run --connections 2 --buffer 5000 --tls jdk --connect 127.0.0.1:"
            + port
            + SHORT_RUN_OPTIONS;

    runInProcess(commandLine + " --out ./r --trust ./own.crt --client blocking,nio,netty")
        .assertExitCode(0);
    assertThat(readTrials())
        .hasSize(3)
        .allMatch(trial ->
            trial.result().isOk() && trial.result().connections().tls().startsWith("TLSv1.3"));
    assertThat(runInProcess(commandLine + " --out ./untrusted").assertExitCode(1).err())
        .contains("its certificate is not trusted", "--trust");
    runInProcess(commandLine + " --insecure --out ./insecure --client blocking,nio,netty")
        .assertExitCode(0);
  }

  @Test
  void invalidCertificateOrKeyIsRejectedWithCause() throws Exception {
    generateCertificate("own", "ed25519");
    generateCertificate("other", "ed25519");
    startShell(
            "openssl pkey -in own.key -aes128 -passout pass:secret -out locked.key && head -n 3"
                + " own.crt > cut.crt && cat own.key own.crt | sed 's/^/  /; s/$/\\r"
                + "/' > pasted.pem")
        .assertExitCode(0);
    BiFunction<String, String, Credentials.Identity> identityReader =
        (chainFile, keyFile) ->
            PemFiles.readIdentity(tempDirectory.resolve(chainFile), tempDirectory.resolve(keyFile));

    assertThat(identityReader.apply("pasted.pem", "pasted.pem"))
        .isEqualTo(identityReader.apply("own.crt", "own.key"));
    assertThatThrownBy(() -> identityReader.apply("own.crt", "other.key"))
        .hasMessageContaining("other.key: not the key of the first certificate");
    assertThatThrownBy(() -> identityReader.apply("own.crt", "locked.key"))
        .hasMessageContaining("locked.key: the key is encrypted");
    assertThatThrownBy(() -> identityReader.apply("own.key", "own.crt"))
        .hasMessageContaining("own.key: has no certificate");
    assertThatThrownBy(() -> identityReader.apply("cut.crt", "own.key"))
        .hasMessageContaining("cut.crt: a PEM block is damaged");
  }

  @Test
  void pemParsingMatchesOpenSslOrReportsCause() throws Exception {
    generateCertificate("own", "ed25519");
    generateCertificate("other", "ed25519");
    generateCertificate("koblitz", "ec -pkeyopt ec_paramgen_curve:secp256k1");
    startShell(
            """
            set -e
            cat own.crt other.crt > chain.pem
            printf %s "$(cat own.crt)" "$(cat other.crt)" "$(cat own.key)" > joined.pem
            openssl genpkey -genparam -algorithm DH -pkeyopt group:ffdhe2048 | cat - chain.pem own.key > dh.pem
            cat own.crt chain.pem other.crt own.key > repeated.pem
            openssl x509 -in own.crt -trustout | cat - other.crt own.key > trusted.pem
            openssl x509 -in own.crt -outform der -out crt.der
            openssl pkey -in own.key -outform der -out key.der
            openssl pkcs12 -export -in own.crt -inkey own.key -passout pass: -out own.p12
            """)
        .assertExitCode(0);
    BiFunction<String, String, Credentials.Identity> identityReader =
        (chainFile, keyFile) ->
            PemFiles.readIdentity(tempDirectory.resolve(chainFile), tempDirectory.resolve(keyFile));

    assertThat(identityReader.apply("chain.pem", "own.key").certificates()).hasSize(2);
    for (String fileName : List.of("joined.pem", "dh.pem", "repeated.pem", "trusted.pem")) {
      assertThat(identityReader.apply(fileName, fileName))
          .as(fileName)
          .isEqualTo(identityReader.apply("chain.pem", "own.key"));
    }
    assertThatThrownBy(() -> identityReader.apply("crt.der", "own.key"))
        .hasMessageContaining("crt.der: is DER");
    assertThatThrownBy(() -> identityReader.apply("own.crt", "key.der"))
        .hasMessageContaining("key.der: is DER");
    assertThatThrownBy(() -> identityReader.apply("own.p12", "own.p12"))
        .hasMessageContaining("PKCS #12");
    assertThatThrownBy(() -> identityReader.apply("koblitz.crt", "koblitz.key"))
        .hasMessageContaining("koblitz.crt: its key uses a curve");
  }
}
