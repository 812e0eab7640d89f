package dev.socketbench.cli;

import picocli.AutoComplete;
import picocli.CommandLine.Command;

@Command(
    name = "completion",
    description = {
      "Prints a tab-completion script for bash and zsh.",
      "",
      "To use it, add this line to ~/.bashrc or ~/.zshrc:",
      "  source <(socketbench completion)",
      ""
    })
final class CompletionCommand extends Subcommand {
  @Override
  public Integer call() {
    getOut().print(AutoComplete.bash(getSpec().root().name(), getSpec().root().commandLine()));
    return 0;
  }
}
