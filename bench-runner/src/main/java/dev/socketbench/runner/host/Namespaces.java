package dev.socketbench.runner.host;

import static dev.socketbench.linux.NamespaceCommands.buildCommand;
import static java.util.Objects.requireNonNull;

import dev.socketbench.linux.NamespaceCommands;
import dev.socketbench.linux.ProcFs;
import dev.socketbench.linux.SystemCommands;
import java.io.IOException;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;

/**
 * A network namespace for the server and one for the client.
 *
 * <p>They are anonymous. Each is kept alive by a shell that blocks on its standard input, so when
 * this JVM exits for any reason the shells exit and the kernel removes the namespaces. No host
 * interface is modified.
 */
final class Namespaces implements AutoCloseable {
  private final Map<LinkSide, Process> holderProcesses = new EnumMap<>(LinkSide.class);
  private boolean hasUserNamespace;

  private Namespaces() {}

  /** Creates both namespaces. On failure, the exception message gives the cause and the remedy. */
  static Namespaces createNamespaces() throws IOException {
    if (!ProcFs.isLinux()) {
      throw new IOException(
          "an emulated link needs Linux network namespaces; use a Linux VM, or two machines with"
              + " --server-host");
    }
    NamespaceCommands.requirePrograms("an emulated link", "unshare", "nsenter", "ip", "tc");
    Namespaces namespaces = new Namespaces();
    try {
      namespaces.createServerNamespace();
      namespaces.createNamespace(
          LinkSide.CLIENT,
          buildCommand(namespaces.getCommandPrefix(LinkSide.SERVER), "unshare", "--net"));
      return namespaces;
    } catch (IOException e) {
      namespaces.close();
      throw NamespaceCommands.createPermissionError(e);
    }
  }

  private void createServerNamespace() throws IOException {
    try {
      // Root uses no user namespace, in which it could not read the invoking user's files.
      createNamespace(LinkSide.SERVER, buildCommand(List.of(), "unshare", "--net"));
    } catch (IOException permissionError) {
      hasUserNamespace = true;
      createNamespace(
          LinkSide.SERVER, buildCommand(List.of(), "unshare", "--user --map-root-user --net"));
    }
  }

  private void createNamespace(LinkSide side, List<String> commandPrefix) throws IOException {
    holderProcesses.put(side, NamespaceCommands.startNamespaceHolder(commandPrefix, "true"));
  }

  /** Returns the PID by which {@code ip} identifies the namespace of {@code side}. */
  long getHolderPid(LinkSide side) {
    return requireNonNull(holderProcesses.get(side)).pid();
  }

  /** Returns the prefix that runs a command in the namespace of {@code side}. */
  List<String> getCommandPrefix(LinkSide side) {
    return NamespaceCommands.buildNsenterPrefix(getHolderPid(side), hasUserNamespace);
  }

  /**
   * Runs {@code program} in the namespace of {@code side}, with space-separated {@code arguments}.
   */
  void runCommand(LinkSide side, String program, String arguments) throws IOException {
    SystemCommands.runCommand(buildCommand(getCommandPrefix(side), program, arguments));
  }

  /**
   * Assigns the side's address and {@code deviceSettings} to {@code deviceName}, and brings it up.
   */
  void configureDevice(LinkSide side, String deviceName, String deviceSettings) throws IOException {
    runCommand(side, "ip", "address add " + side.getAddress() + "/30 dev " + deviceName);
    runCommand(side, "ip", "link set " + deviceName + deviceSettings + " up");
    runCommand(side, "ip", "link set lo up");
  }

  @Override
  public void close() {
    holderProcesses
        .values()
        .forEach(holderProcess -> holderProcess.destroyForcibly().onExit().join());
  }
}
