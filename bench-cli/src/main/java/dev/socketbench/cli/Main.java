package dev.socketbench.cli;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.socketbench.api.internal.RunInfoFactory;
import dev.socketbench.experiment.text.BadInputException;
import dev.socketbench.experiment.text.SecretSyntax;
import dev.socketbench.experiment.text.TextUtils;
import dev.socketbench.report.compare.GateStatus;
import dev.socketbench.runner.host.TrialFailure;
import java.io.IOException;
import java.io.PrintWriter;
import java.nio.file.InvalidPathException;
import java.util.Locale;
import java.util.stream.Stream;
import picocli.CommandLine;
import picocli.CommandLine.Command;
import picocli.CommandLine.Model.CommandSpec;

/** The entry point. Results go to standard output, and everything else to standard error. */
@Command(
    name = "socketbench",
    description = {
      "Measures blocking sockets against NIO and Netty, and finds deadlocks.",
      "",
      "Examples:",
      "  socketbench study quick                 Which model should I use?",
      "  socketbench http://localhost:8080/      Measure a running server",
      "  socketbench run --server nio,netty      Compare two servers",
      "  socketbench report DIR --format md      Print stored results",
      "  socketbench hang 1234                   Is this process in a deadlock?",
      "  socketbench help run                    List the options of a command",
      ""
    },
    mixinStandardHelpOptions = true,
    scope = CommandLine.ScopeType.INHERIT,
    sortOptions = false,
    abbreviateSynopsis = true,
    versionProvider = Main.VersionProvider.class,
    subcommands = {
      RunCommand.class,
      StudyCommand.class,
      ReportCommand.class,
      CompareCommand.class,
      HangCommand.class,
      SqueezeCommand.class,
      ServeCommand.class,
      AgentCommand.class,
      DoctorCommand.class,
      CalibrateCommand.class,
      CompletionCommand.class,
      CommandLine.HelpCommand.class
    })
public final class Main {
  static final int EXIT_FAILED = 1;
  static final int EXIT_BAD_INPUT = 2;
  static final int EXIT_UNPROVEN = 3;
  private static final int EXIT_INTERRUPTED = 130;

  private final Terminal terminal;

  private Main(Terminal terminal) {
    this.terminal = terminal;
  }

  Terminal getTerminal() {
    return terminal;
  }

  public static void main(String[] args) {
    Locale.setDefault(Locale.ROOT);
    // Otherwise Java on Windows does not escape quotes in a child's argument, which splits the
    // argument.
    System.getProperties().putIfAbsent("jdk.lang.Process.allowAmbiguousCommands", "false");
    PrintWriter err = new PrintWriter(System.err, true, UTF_8);
    Thread mainThread = Thread.currentThread();
    Thread.setDefaultUncaughtExceptionHandler((thread, failure) -> {
      printError(err, CrashFormatter.describeFailure(failure), EXIT_FAILED);
      if (thread.equals(mainThread)) {
        System.exit(EXIT_FAILED);
      }
    });
    System.exit(
        executeCommand(
            new PrintWriter(System.out, true, UTF_8), err, Terminal.detectTerminal(), args));
  }

  static int executeCommand(PrintWriter out, PrintWriter err, Terminal terminal, String... args) {
    int exitCode =
        HelpPage.configureHelp(
                new CommandLine(new Main(terminal)), terminal.getStyle(Terminal.DEFAULT_COLUMNS))
            .setOut(out)
            .setErr(err)
            .setCaseInsensitiveEnumValuesAllowed(true)
            .setExpandAtFiles(false)
            .setParameterExceptionHandler(
                (e, _) -> printError(err, describeParameterError(e), EXIT_BAD_INPUT))
            .setExecutionExceptionHandler((e, _, _) -> reportFailure(err, e))
            .execute(addDefaultCommand(args));
    return out.checkError() && exitCode == 0
        ? printError(err, "cannot write to standard output", EXIT_FAILED)
        : exitCode;
  }

  /** Arguments that start with a URL, or with options that one follows, belong to {@code run}. */
  private static String[] addDefaultCommand(String[] args) {
    if (args.length == 0) {
      return new String[] {"--help"};
    }
    return (RunCommand.isUrl(args[0]) || args[0].startsWith("--"))
            && Stream.of(args).anyMatch(RunCommand::isUrl)
        ? Stream.concat(Stream.of("run"), Stream.of(args)).toArray(String[]::new)
        : args;
  }

  /** Prints the cause of {@code failure}, and returns the exit code. */
  private static int reportFailure(PrintWriter err, Exception failure) {
    String message = String.valueOf(failure.getMessage());
    return switch (failure) {
      case InterruptedException _ -> EXIT_INTERRUPTED;
      case BadInputException _ -> printError(err, message, EXIT_BAD_INPUT);
      case IOException _, TrialFailure _ -> printError(err, message, EXIT_FAILED);
      default -> printError(err, CrashFormatter.describeFailure(failure), EXIT_FAILED);
    };
  }

  private static String describeParameterError(CommandLine.ParameterException e) {
    if (e.getCause() instanceof InvalidPathException cause) {
      return CrashFormatter.describeFailure(cause);
    }
    CommandSpec commandSpec = e.getCommandLine().getCommandSpec();
    String helpHint = "; see " + commandSpec.qualifiedName() + " --help";
    if (!(e instanceof CommandLine.UnmatchedArgumentException unmatchedException)
        || unmatchedException.getUnmatched().isEmpty()) {
      return SecretSyntax.hideSecrets(String.valueOf(e.getMessage())) + helpHint;
    }
    String argument = unmatchedException.getUnmatched().getFirst().split("=", 2)[0];
    if (unmatchedException.isUnknownOption()) {
      String suggestion = TextUtils.formatSuggestion(argument, commandSpec.optionsMap().keySet());
      return "unknown option " + TextUtils.quoteValue(argument) + suggestion + helpHint;
    }
    if (commandSpec.parent() == null
        && argument.matches("localhost|[^/]*[.:].*")
        && !argument.matches(".*\\.ya?ml")) {
      return "unknown command; a URL must start with http:// or https://" + helpHint;
    } else if (commandSpec.parent() == null) {
      return String.valueOf(
          TextUtils.createUnknownNameError("command", argument, commandSpec.subcommands().keySet())
              .getMessage());
    }
    return "unexpected "
        + TextUtils.quoteValue(argument)
        + " (a list has commas and no spaces)"
        + helpHint;
  }

  private static int printError(PrintWriter err, String message, int exitCode) {
    err.println("socketbench: " + TextUtils.toSingleLine(message));
    return exitCode;
  }

  static int toExitCode(GateStatus status) {
    return switch (status) {
      case MET -> 0;
      case FAILED -> EXIT_FAILED;
      case UNPROVEN -> EXIT_UNPROVEN;
    };
  }

  static final class VersionProvider implements CommandLine.IVersionProvider {
    @Override
    public String[] getVersion() {
      return new String[] {"socketbench " + RunInfoFactory.getVersion()};
    }
  }
}
