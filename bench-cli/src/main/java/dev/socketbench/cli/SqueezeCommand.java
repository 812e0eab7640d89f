package dev.socketbench.cli;

import dev.socketbench.experiment.plan.Axis;
import dev.socketbench.experiment.text.BadInputException;
import dev.socketbench.experiment.text.SecretSyntax;
import dev.socketbench.experiment.text.TextUtils;
import dev.socketbench.hang.HangReport;
import dev.socketbench.hang.Squeeze;
import dev.socketbench.linux.SystemCommands;
import dev.socketbench.report.document.TextStyle;
import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import picocli.CommandLine;
import picocli.CommandLine.Command;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(
    name = "squeeze",
    modelTransformer = SqueezeCommand.StopAtPositionalTransformer.class,
    customSynopsis = "socketbench squeeze [OPTIONS] -- COMMAND...",
    description = {
      "Runs a command with small socket buffers, and stops it if it deadlocks.",
      "The command gets a private loopback network, so it must start its own servers. Exits with 4"
          + " for a deadlock, and otherwise with the command's exit code."
    })
final class SqueezeCommand extends DeadlockCommand {
  private static final long MIN_BUFFER_BYTES = 4 << 10;
  private static final long MAX_BUFFER_BYTES = 64 << 20;

  @Parameters(
      paramLabel = "COMMAND",
      arity = "1..*",
      description = "The program and its arguments.")
  private List<String> command = List.of();

  @Option(
      names = "--socket-buffer",
      paramLabel = "SIZE",
      description = "The size of each send and receive buffer, from 4k to 64m. Default: 16k.")
  private String socketBufferSize = "16k";

  @Option(
      names = "--stall-timeout",
      paramLabel = "TIME",
      description = "How long a connection must stand still to count as hung. Default: 5s.")
  private String stallTimeout = "5s";

  @Option(
      names = "--out",
      paramLabel = "FILE",
      description = "Write the report to this file, apart from the command's output.")
  private Optional<Path> reportFile = Optional.empty();

  /** Passes all arguments after the program name to the program, with or without "--". */
  static final class StopAtPositionalTransformer implements CommandLine.IModelTransformer {
    @Override
    public CommandSpec transform(CommandSpec spec) {
      spec.parser().stopAtPositional(true);
      return spec;
    }
  }

  @Override
  public Integer call() throws IOException, InterruptedException {
    Squeeze squeeze =
        new Squeeze(parseBufferBytes(), parseStallTimeout(stallTimeout), this::printWarning);
    requireLinux();
    String program = command.getFirst();
    if (program.contains("/")
        ? !new File(program).isFile() || !new File(program).canExecute()
        : SystemCommands.findExecutable(program).isEmpty()) {
      throw new BadInputException(
          "cannot run "
              + TextUtils.quoteValue(program)
              + ": there is no such program, or it is not executable");
    }
    // Java puts this character in place of bytes that the locale cannot decode.
    if (command.stream().anyMatch(argument -> argument.contains("\uFFFD"))) {
      throw new BadInputException(
          "an argument has characters that this locale cannot pass on; set LC_ALL=C.UTF-8");
    }
    // Detects an invalid path before the command runs, and truncates an earlier report.
    writeReport("");
    // On a signal the JVM waits here until the command has been stopped.
    try (var _ = new InterruptOnShutdown()) {
      Squeeze.Result result;
      try {
        result = squeeze.run(command);
      } catch (IOException e) {
        throw new BadInputException(SecretSyntax.hideSecrets(String.valueOf(e.getMessage())));
      }
      HangReport report = result.report();
      writeReport(renderReport(report, TextStyle.PLAIN));
      // Without a deadlock, stdout has only the command's output, unless --format is json and --out
      // is absent.
      if (reportFile.isEmpty() && (report.hasProvenDeadlock() || format == Format.JSON)) {
        getOut().print(renderReport(report, getTerminal().getStyle()));
      } else {
        getErr().append(report.renderText(TextStyle.PLAIN)).flush();
      }
      return report.hasProvenDeadlock() ? EXIT_DEADLOCK : result.exitCode();
    }
  }

  private long parseBufferBytes() {
    try {
      long bufferBytes = Axis.SOCKET_BUFFER.parse(socketBufferSize).orElse(0);
      if (bufferBytes >= MIN_BUFFER_BYTES && bufferBytes <= MAX_BUFFER_BYTES) {
        return bufferBytes;
      }
    } catch (BadInputException e) {
      // The parser's message describes the range of run, which differs from this command's.
    }
    throw new BadInputException(
            TextUtils.quoteValue(socketBufferSize) + " is not accepted; use a size from 4k to 64m")
        .withLocation("--socket-buffer");
  }

  private void writeReport(String reportText) {
    try {
      if (reportFile.isPresent()) {
        Files.writeString(reportFile.get(), reportText);
      }
    } catch (IOException e) {
      throw BadInputException.of(reportFile.orElseThrow(), e).withLocation("--out");
    }
  }
}
