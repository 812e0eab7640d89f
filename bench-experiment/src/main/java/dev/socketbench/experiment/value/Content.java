package dev.socketbench.experiment.value;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;

import dev.socketbench.experiment.text.BadInputException;
import dev.socketbench.experiment.text.TextFile;
import dev.socketbench.experiment.text.TextUtils;
import dev.socketbench.experiment.text.Units;
import java.nio.file.Path;
import java.util.regex.MatchResult;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * Bytes specified as inline text or as {@code @FILE}. {@code toString} returns the option value.
 *
 * @param escaped whether a backslash in {@code text} starts an escape sequence
 */
public record Content(String text, boolean escaped) {
  public static final int MAX_FILE_BYTES = 64 << 20;

  /** Inline text is stored in the plan. */
  private static final int MAX_TEXT_BYTES = 512 * 1024;

  private static final Pattern ESCAPE = Pattern.compile("\\\\(x\\p{XDigit}{2}|.?)");

  /** Parses {@code text} without escape sequences, as JSON bodies require. */
  public static Content parseLiteral(String text) {
    return new Content(text, false).validateLength();
  }

  /** Parses {@code text} with escape sequences. CR and LF are escaped, to be safe in a shell. */
  public static Content parseEscaped(String text) {
    return new Content(text.replace("\r", "\\r").replace("\n", "\\n"), true).validateLength();
  }

  /** Does not read {@code @FILE}, because a stored result must open without that file. */
  private Content validateLength() {
    if (!text.startsWith("@") && readBytes().length > MAX_TEXT_BYTES) {
      throw new BadInputException(
          "longer than the limit of " + Units.formatSize(MAX_TEXT_BYTES) + "; use @FILE");
    }
    return this;
  }

  /** Returns the decoded text, or the content of {@code @FILE}. */
  public byte[] readBytes() {
    if (text.startsWith("@")) {
      return TextFile.readBytes(Path.of(text.substring(1)), MAX_FILE_BYTES);
    }
    // With a character for each byte, \xNN can stand for a byte that is not valid UTF-8.
    String latin1Text = new String(text.getBytes(UTF_8), ISO_8859_1);
    return (escaped ? ESCAPE.matcher(latin1Text).replaceAll(Content::decodeEscape) : latin1Text)
        .getBytes(ISO_8859_1);
  }

  private static String decodeEscape(MatchResult escapeMatch) {
    String escapeCode = escapeMatch.group(1);
    int escapeIndex = escapeCode.length() == 1 ? "rnt\\".indexOf(escapeCode) : -1;
    if (escapeIndex < 0 && escapeCode.length() < 3) {
      throw new BadInputException(
          TextUtils.quoteValue(escapeMatch.group())
              + " is not an escape; use \\r, \\n, \\t, \\\\ or \\xNN");
    }
    int codePoint =
        escapeIndex >= 0
            ? "\r\n\t\\".charAt(escapeIndex)
            : Integer.parseInt(escapeCode.substring(1), 16);
    return Matcher.quoteReplacement(Character.toString(codePoint));
  }

  @Override
  public String toString() {
    return text;
  }
}
