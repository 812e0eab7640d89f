package dev.socketbench.linux;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.util.ArrayList;
import java.util.List;

/** Creates and enters network namespaces with the util-linux commands. */
public final class NamespaceCommands {
  private NamespaceCommands() {}

  /** Throws an {@code IOException} if any of {@code programs} is not installed. */
  public static void requirePrograms(String purpose, String... programs) throws IOException {
    for (String program : programs) {
      if (SystemCommands.findExecutable(program).isEmpty()) {
        throw new IOException(purpose + " needs " + program + "; install iproute2 and util-linux");
      }
    }
  }

  /**
   * Starts a shell that runs {@code script} in a new namespace, and then blocks on stdin to keep
   * the namespace alive. The shell exits when this JVM terminates for any reason.
   *
   * @param unshareCommand the command that creates the namespace
   */
  public static Process startNamespaceHolder(List<String> unshareCommand, String script)
      throws IOException {
    List<String> command = new ArrayList<>(unshareCommand);
    command.addAll(List.of("/bin/sh", "-c", script + " && echo ready && read -r _"));
    Process holderProcess = new ProcessBuilder(command).redirectErrorStream(true).start();
    String outputLine = holderProcess.inputReader(UTF_8).readLine();
    if (!"ready".equals(outputLine)) {
      holderProcess.destroyForcibly();
      throw new IOException(String.valueOf(outputLine));
    }
    return holderProcess;
  }

  /** Wraps a failure to create a namespace in an exception that includes the remediation. */
  public static IOException createPermissionError(IOException cause) {
    return new IOException(
        "this system does not let this user make network namespaces ("
            + cause.getMessage()
            + "); run under sudo or in a privileged container, or allow them: on Ubuntu 24.04, sudo"
            + " sysctl kernel.apparmor_restrict_unprivileged_userns=0",
        cause);
  }

  /**
   * Returns the command prefix that enters the network namespace of {@code pid}, and also its user
   * namespace if {@code usesUserNamespace} is true.
   */
  public static List<String> buildNsenterPrefix(long pid, boolean usesUserNamespace) {
    return buildCommand(
        List.of(),
        "nsenter",
        "--target " + pid + " --net" + (usesUserNamespace ? " --user --preserve-credentials" : ""));
  }

  /**
   * Concatenates {@code commandPrefix}, the path of {@code program} and the space-separated {@code
   * arguments}.
   */
  public static List<String> buildCommand(
      List<String> commandPrefix, String program, String arguments) {
    List<String> command = new ArrayList<>(commandPrefix);
    command.add(SystemCommands.findExecutable(program).orElse(program));
    command.addAll(List.of(arguments.split(" ", -1)));
    return command;
  }
}
