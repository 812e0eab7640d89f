package dev.socketbench.cli;

import static java.util.Objects.requireNonNull;

import dev.socketbench.experiment.plan.Setting;
import dev.socketbench.experiment.text.BadInputException;
import java.io.PrintWriter;
import java.util.concurrent.Callable;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Spec;

/** Base class of all subcommands, with access to stdout, stderr and the terminal. */
abstract class Subcommand implements Callable<Integer> {
  @Spec private @Nullable CommandSpec spec;

  final CommandSpec getSpec() {
    return requireNonNull(spec);
  }

  final Terminal getTerminal() {
    return ((Main) getSpec().root().userObject()).getTerminal();
  }

  final PrintWriter getOut() {
    return getSpec().commandLine().getOut();
  }

  final PrintWriter getErr() {
    return getSpec().commandLine().getErr();
  }

  /** Prints {@code message} to stderr, after the program's name. */
  final void printWarning(String message) {
    getErr().println("socketbench: " + message);
  }

  /** Parses {@code text}, and names the option of {@code setting} in an error. */
  static <T> T parseOption(Setting<T> setting, String text) {
    try {
      return setting.parse(text);
    } catch (BadInputException e) {
      throw e.withLocation(setting.getOptionName());
    }
  }
}
