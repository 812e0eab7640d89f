package dev.socketbench.report.compare;

import dev.socketbench.experiment.text.BadInputException;
import dev.socketbench.experiment.text.TextFile;
import dev.socketbench.experiment.text.TextUtils;
import java.nio.file.Path;
import java.util.Iterator;
import java.util.regex.Pattern;
import java.util.stream.DoubleStream;

/** Reads a file with a number on each line. A # starts a comment. */
public final class NumberFile {
  private static final int MAX_FILE_BYTES = 64 << 20;

  /** Stricter than Java's parser, which takes NaN, hexadecimal, and 5d for 5. */
  private static final Pattern NUMBER =
      Pattern.compile("[-+]?(\\d++\\.?\\d*+|\\.\\d++)([eE][-+]?\\d++)?");

  /** Squares of anything larger would overflow. */
  private static final double MAX_MAGNITUDE = 1e150;

  private NumberFile() {}

  public static double[] readNumbers(Path file) {
    DoubleStream.Builder numbers = DoubleStream.builder();
    Iterator<String> lines = TextFile.readText(file, MAX_FILE_BYTES).lines().iterator();
    for (int lineNumber = 1; lines.hasNext(); lineNumber++) {
      String text = lines.next().split("#", 2)[0].replace('\u00a0', ' ').strip();
      if (text.isEmpty()) {
        continue;
      }
      if (!NUMBER.matcher(text).matches() || Math.abs(Double.parseDouble(text)) > MAX_MAGNITUDE) {
        throw new BadInputException(
                TextUtils.quoteValue(text)
                    + " is not a number that can be used; give one on each line, such as 1234.5,"
                    + " and none beyond 1e150")
            .withLocation(file + ":" + lineNumber);
      }
      numbers.add(Double.parseDouble(text));
    }
    double[] values = numbers.build().toArray();
    if (values.length < 2) {
      throw new BadInputException(
              "holds "
                  + TextUtils.formatCount(values.length, "number")
                  + ", and a comparison needs at least 2")
          .withLocation(file.toString());
    }
    return values;
  }
}
