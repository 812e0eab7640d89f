package dev.socketbench.cli;

import dev.socketbench.experiment.text.BadInputException;
import dev.socketbench.experiment.text.TextUtils;
import dev.socketbench.hang.HangDetector;
import dev.socketbench.hang.HangReport;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(
    name = "hang",
    description = {
      "Finds send/receive deadlocks in running programs, in any language.",
      "Exits with 4 for a deadlock, 3 if one is only suspected or a process cannot be seen, and 0"
          + " otherwise."
    })
final class HangCommand extends DeadlockCommand {
  @Parameters(
      paramLabel = "PID",
      description = "The processes to watch, with their descendants. Default: all.")
  private List<String> pids = List.of();

  @Option(
      names = "--port",
      paramLabel = "PORT",
      description = "Watch only the connections with this port at either end.")
  private Optional<Integer> port = Optional.empty();

  @Option(
      names = "--stall-timeout",
      paramLabel = "TIME",
      description = "How long a connection must stand still to count as hung. Default: 2s.")
  private String stallTimeout = "2s";

  @Option(
      names = "--no-stacks",
      description = "Do not ask JVMs for a thread dump, which pauses them briefly.")
  private boolean noStacks;

  @Override
  public Integer call() throws IOException, InterruptedException {
    Set<Long> processIds = new TreeSet<>();
    for (String pid : pids) {
      if (!pid.matches("[1-9]\\d{0,9}")) {
        throw new BadInputException(
                "use a process id, as ps or jps shows it, and not " + TextUtils.quoteValue(pid))
            .withLocation("PID");
      }
      processIds.add(Long.valueOf(pid));
    }
    if (port.filter(portNumber -> portNumber < 1 || portNumber > 65_535).isPresent()) {
      throw new BadInputException("use a port from 1 to 65535").withLocation("--port");
    }
    Duration stallDuration = parseStallTimeout(stallTimeout);
    requireLinux();
    HangReport report =
        new HangDetector(processIds, port).diagnoseConnections(stallDuration, !noStacks);
    getOut().print(renderReport(report, getTerminal().getStyle()));
    return report.hasProvenDeadlock()
        ? EXIT_DEADLOCK
        : report.isInconclusive() ? Main.EXIT_UNPROVEN : 0;
  }
}
