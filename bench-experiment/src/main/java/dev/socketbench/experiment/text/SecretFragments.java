package dev.socketbench.experiment.text;

import static dev.socketbench.experiment.text.SecretSyntax.HIDDEN;
import static java.nio.charset.StandardCharsets.UTF_8;

import java.util.HashSet;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * Finds known secrets in text that a server or a program wrote. An excerpt may truncate, split or
 * escape a secret, so a token is masked if it contains any distinctive fragment of one.
 */
public final class SecretFragments {
  /** Shorter tokens occur in any text. */
  private static final int MIN_TOKEN_LENGTH = 4;

  private static final int FRAGMENT_LENGTH = 6;

  /** A fragment that has only letters must be longer, or it would match ordinary words. */
  private static final int ALPHABETIC_FRAGMENT_LENGTH = 12;

  private static final Pattern ALPHABETIC = Pattern.compile("[A-Z]?[a-z]+");

  /** Group 1 is a token. The other alternatives are skipped: markers, and escaped whitespace. */
  private static final Pattern TOKEN =
      Pattern.compile(
          "<hidden(?:-\\d+)?>|\\$\\{\\w+}|\\\\[rnt]|((?:[^\\s;,=\"'`<>\\\\]++|\\\\(?![rnt]))++)");

  private static final Pattern WORD = Pattern.compile("[A-Za-z]+|\\d+");

  private final Set<String> fragments = new HashSet<>();
  private final Set<String> ordinaryWords = new HashSet<>();

  /** Adds {@code secretBytes}, both as it is and as a quoted reply shows its bytes. */
  public void addSecret(byte[] secretBytes) {
    StringBuilder escapedSecret = new StringBuilder();
    for (byte byteValue : secretBytes) {
      boolean isPrintable =
          (byteValue >= ' ' && byteValue <= '~') || Character.isWhitespace(byteValue);
      escapedSecret.append(
          isPrintable ? Character.toString(byteValue) : "\\x%02x".formatted(byteValue));
    }
    for (CharSequence text : new CharSequence[] {new String(secretBytes, UTF_8), escapedSecret}) {
      TOKEN
          .matcher(text)
          .results()
          .map(match -> match.group(1))
          .filter(token -> token != null && token.length() >= MIN_TOKEN_LENGTH)
          .forEach(this::addToken);
    }
  }

  private void addToken(String token) {
    if (SecretSyntax.isOrdinaryWord(token)) {
      ordinaryWords.add(token);
    } else if (token.length() < FRAGMENT_LENGTH) {
      fragments.add(token);
    } else {
      for (int startIndex = 0; startIndex + FRAGMENT_LENGTH <= token.length(); startIndex++) {
        String fragment = token.substring(startIndex, startIndex + FRAGMENT_LENGTH);
        if (!ALPHABETIC.matcher(fragment).matches()) {
          fragments.add(fragment);
        } else if (startIndex + ALPHABETIC_FRAGMENT_LENGTH <= token.length()) {
          fragments.add(token.substring(startIndex, startIndex + ALPHABETIC_FRAGMENT_LENGTH));
        }
      }
    }
  }

  /**
   * Replaces each token that reveals a secret with {@code <hidden>}.
   *
   * @param masksOrdinaryWords whether to mask a secret that is also an ordinary word or number
   */
  public String maskSecrets(String text, boolean masksOrdinaryWords) {
    return TOKEN
        .matcher(text)
        .replaceAll(match ->
            match.group(1) != null && revealsSecret(match.group(), masksOrdinaryWords)
                ? HIDDEN
                : Matcher.quoteReplacement(match.group()));
  }

  private boolean revealsSecret(String token, boolean masksOrdinaryWords) {
    for (int startIndex = 0; startIndex < token.length() && !fragments.isEmpty(); startIndex++) {
      int maxEnd = Math.min(token.length(), startIndex + ALPHABETIC_FRAGMENT_LENGTH);
      for (int endIndex = startIndex + MIN_TOKEN_LENGTH; endIndex <= maxEnd; endIndex++) {
        if (fragments.contains(token.substring(startIndex, endIndex))) {
          return true;
        }
      }
    }
    return masksOrdinaryWords
        && WORD.matcher(token).results().anyMatch(word -> ordinaryWords.contains(word.group()));
  }
}
