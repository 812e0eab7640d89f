package dev.socketbench.cli;

import static dev.socketbench.experiment.plan.Axis.JAVA;
import static java.util.Comparator.comparingInt;

import dev.socketbench.experiment.plan.Options;
import dev.socketbench.experiment.plan.Setting;
import dev.socketbench.experiment.plan.SettingValues;
import dev.socketbench.experiment.text.TextUtils;
import dev.socketbench.experiment.trial.Environment;
import dev.socketbench.runner.host.TrialFailure;
import dev.socketbench.runner.host.Worker;
import dev.socketbench.runner.host.WorkerCommand;
import dev.socketbench.runner.placement.Agent;
import java.io.IOException;
import java.io.PrintWriter;
import java.net.Inet4Address;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.NetworkInterface;
import java.net.SocketException;
import java.util.List;
import java.util.Optional;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

@Command(
    name = "agent",
    description = {
      "Lets another machine start workers here, without SSH.",
      "The other machine needs a token. The agent uses SOCKETBENCH_TOKEN, or else makes one and"
          + " prints it. Traffic is not encrypted."
    },
    modelTransformer = AgentCommand.WorkerOptions.class)
final class AgentCommand extends ListeningCommand {
  static final class WorkerOptions extends SettingOptions {
    @Override
    List<Setting<?>> getSettings() {
      return List.of(JAVA, Options.JVM_OPTION);
    }
  }

  @Option(
      names = "--port",
      paramLabel = "N",
      description = "The port to listen on; 0 picks a free one. Default: 7099.")
  private int port = 7099;

  @Override
  public Integer call() throws IOException, InterruptedException, TrialFailure {
    SettingValues optionValues = SettingOptions.readOptionValues(getSpec());
    if (optionValues.listValues(JAVA).size() > 1) {
      throw optionValues.createValidationError(JAVA, "an agent takes one JDK");
    }
    WorkerCommand.checkJava(optionValues, JAVA);
    InetSocketAddress address = resolveBindAddress(port);
    List<String> workerCommand =
        WorkerCommand.buildLocalCommand(
            optionValues.get(JAVA), optionValues.listValues(Options.JVM_OPTION));
    // Start a worker once, so that an invalid JVM option fails here and not on the coordinator.
    try (Worker worker = Worker.startProcess("worker", Environment.LOCAL, workerCommand)) {
      worker.queryCapabilities(List.of());
    }
    String token = Agent.findEnvironmentToken().orElseGet(Agent::generateToken);
    try (Agent agent = new Agent(address, token, workerCommand, getErr()::println)) {
      printInstructions(address.getAddress(), agent.getPort(), token);
      agent.serveConnections();
    } catch (IOException e) {
      throw createBindException(address, e);
    }
    return 0;
  }

  private void printInstructions(InetAddress bindAddress, int boundPort, String token)
      throws SocketException {
    InetAddress publicAddress =
        bindAddress.isAnyLocalAddress()
            ? findExternalAddress().orElse(InetAddress.getLoopbackAddress())
            : bindAddress;
    String url = TextUtils.quoteForShell("agent://" + toHostPort(publicAddress, boundPort));
    PrintWriter out = getOut();
    out.println("listening on " + toHostPort(bindAddress, boundPort));
    out.println("On the other machine, with the same jar, run:");
    out.printf(
        "  %s=%s java -jar socketbench.jar run --server-host %s%n",
        Agent.TOKEN_VARIABLE, TextUtils.quoteForShell(token), url);
    if (bindAddress.isLoopbackAddress()) {
      out.println(
          "Only this machine can connect. To accept other machines, start the agent with --bind "
              + findExternalAddress().map(InetAddress::getHostAddress).orElse("0.0.0.0"));
    }
  }

  /** Returns the first IPv4 address that is neither loopback nor link-local, by interface index. */
  private static Optional<InetAddress> findExternalAddress() throws SocketException {
    return NetworkInterface.networkInterfaces()
        .sorted(comparingInt(NetworkInterface::getIndex))
        .flatMap(NetworkInterface::inetAddresses)
        .filter(address ->
            address instanceof Inet4Address
                && !address.isLoopbackAddress()
                && !address.isLinkLocalAddress())
        .findFirst();
  }
}
