package dev.socketbench.hang;

import dev.socketbench.experiment.text.TextUtils;
import dev.socketbench.linux.NamespaceCommands;
import dev.socketbench.linux.ProcFs;
import dev.socketbench.linux.ProcessTree;
import dev.socketbench.linux.SystemCommands;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;

/**
 * A private loopback network with small socket buffers.
 *
 * @param holder the shell that holds the namespaces until its stdin is closed
 */
record SqueezeNamespace(Process holder, boolean hasUserNamespace) {
  /**
   * Makes the shell that holds the namespaces terminate their processes when it exits, as it does
   * when this JVM is killed. The UTS namespace identifies those that have left the network one.
   * After SIGTERM from {@link ProcessTree#stop}, which signals them all, it sends no second one.
   */
  private static final String CLEANUP_SCRIPT =
      """
      signal_all() {
        status=1
        for process in /proc/[0-9]*; do
          [ $process = /proc/$$ ] || for task in $process/task/*; do
            if [ $task/ns/net -ef /proc/self/ns/net ] || [ $task/ns/uts -ef /proc/self/ns/uts ]; then
              kill -s $1 ${process#/proc/} && status=0
              break
            fi
          done
        done
        return $status
      }
      terminate_all() {
        [ /proc/self -ef /proc/$$ ] || return
        signal_all $first_signal
        for signal in 0 0 0 0 0 0 0 0 0 0 0 0 0 0 KILL KILL KILL KILL KILL; do
          sleep 0.2
          signal_all $signal || return
        done
      }
      first_signal=TERM
      trap 'first_signal=0; exit' TERM
      trap 'terminate_all 2>/dev/null' EXIT
      """;

  static SqueezeNamespace create(long bufferBytes) throws IOException {
    NamespaceCommands.requirePrograms("squeeze", "setsid", "unshare", "nsenter", "ip", "ss");
    boolean isRoot =
        ProcFs.forCurrentSystem()
            .readField("proc/self/status", "Uid")
            .orElse("")
            .matches("\\d+\\s+0\\s.*");
    String unshareOptions = "--net --uts" + (isRoot ? "" : " --map-current-user --keep-caps");
    // In its own session, the holder survives a SIGKILL to this process group.
    List<String> command =
        NamespaceCommands.buildCommand(List.of("setsid"), "unshare", unshareOptions);
    String ipExecutable =
        TextUtils.quoteForShell(SystemCommands.findExecutable("ip").orElseThrow());
    // Loopback's default MTU of 64 KiB would exceed the buffers.
    String setupScript =
        "%s link set lo up mtu 1500 && for name in rmem wmem; do echo 4096 %d %<d > /proc/sys/net/ipv4/tcp_$name || exit; done"
            .formatted(ipExecutable, bufferBytes);
    try {
      return new SqueezeNamespace(
          NamespaceCommands.startNamespaceHolder(command, CLEANUP_SCRIPT + setupScript), !isRoot);
    } catch (IOException e) {
      throw NamespaceCommands.createPermissionError(e);
    }
  }

  ProcessTree startCommand(List<String> command) throws IOException {
    List<String> arguments =
        new ArrayList<>(NamespaceCommands.buildNsenterPrefix(holder.pid(), hasUserNamespace));
    arguments.addAll(List.of("--uts", "--"));
    arguments.addAll(command);
    return ProcessTree.startInForeground(arguments);
  }
}
