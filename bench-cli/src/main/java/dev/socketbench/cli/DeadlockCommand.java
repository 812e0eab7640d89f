package dev.socketbench.cli;

import dev.socketbench.experiment.plan.Options;
import dev.socketbench.experiment.text.BadInputException;
import dev.socketbench.hang.HangReport;
import dev.socketbench.linux.ProcFs;
import dev.socketbench.report.document.TextStyle;
import java.io.IOException;
import java.time.Duration;
import picocli.CommandLine.Option;

/** Base class of {@code hang} and {@code squeeze}. */
abstract class DeadlockCommand extends Subcommand {
  static final int EXIT_DEADLOCK = 4;

  enum Format {
    TEXT,
    JSON
  }

  @Option(names = "--format", paramLabel = "text|json", description = "Default: text.")
  Format format = Format.TEXT;

  final void requireLinux() {
    if (!ProcFs.isLinux()) {
      throw new BadInputException(
          getSpec().name()
              + " needs Linux; run it with your program in a Linux VM or container, or in WSL 2");
    }
  }

  static Duration parseStallTimeout(String text) {
    return Duration.ofNanos(parseOption(Options.STALL_TIMEOUT, text));
  }

  final String renderReport(HangReport report, TextStyle style) throws IOException {
    return format == Format.JSON ? report.renderJson() : report.renderText(style);
  }
}
