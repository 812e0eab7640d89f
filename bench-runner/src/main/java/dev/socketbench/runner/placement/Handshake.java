package dev.socketbench.runner.placement;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.Closeable;
import java.io.IOException;
import java.security.GeneralSecurityException;
import java.security.SecureRandom;
import java.util.HexFormat;
import javax.crypto.Mac;
import javax.crypto.spec.SecretKeySpec;

/**
 * The three lines that open every connection to an agent:
 *
 * <pre>
 * agent:        socketbench-agent NONCE
 * coordinator:  PROOF BUILD RUN ROLE
 * agent:        ok, or the reason for a refusal
 * </pre>
 *
 * <p>The proof is an HMAC of the nonce under the token, so the token itself never travels.
 */
final class Handshake {
  static final String GREETING = "socketbench-agent ";
  static final String ACCEPTED_RESPONSE = "ok";

  /** The role of a connection that carries one worker's control channel. */
  static final String WORKER_ROLE = "worker";

  /**
   * The role of a connection that reserves the agent for a run, even while no worker is running.
   */
  static final String RESERVATION_ROLE = "hold";

  private static final SecureRandom RANDOM = new SecureRandom();

  private Handshake() {}

  static String generateRandomHex() {
    byte[] randomBytes = new byte[16];
    RANDOM.nextBytes(randomBytes);
    return HexFormat.of().formatHex(randomBytes);
  }

  static String computeProof(String token, String nonce) {
    try {
      var mac = Mac.getInstance("HmacSHA256");
      mac.init(new SecretKeySpec(token.getBytes(UTF_8), mac.getAlgorithm()));
      return HexFormat.of().formatHex(mac.doFinal(nonce.getBytes(UTF_8)));
    } catch (GeneralSecurityException e) {
      throw new IllegalStateException("every JVM has HmacSHA256", e);
    }
  }

  static void closeSocketQuietly(Closeable socket) {
    try {
      socket.close();
    } catch (IOException e) {
      // A failed close needs no recovery.
    }
  }
}
