package dev.socketbench.cli;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;

/**
 * Simulates hosts with network namespaces. Each has a veth pair to a router namespace, where the
 * coordinator runs. Child processes keep the namespaces alive until the test ends.
 */
final class VirtualNetwork {
  private static final boolean IS_ROOT = System.getProperty("user.name").equals("root");

  private final JarTest jarTest;
  private final List<String> routerPrefix;
  private final List<List<String>> hostPrefixes = new ArrayList<>();

  VirtualNetwork(JarTest jarTest, int hostCount) throws Exception {
    Prerequisites.requireLinkEmulation();
    this.jarTest = jarTest;
    routerPrefix =
        buildNsenterPrefix(
            createNamespace(
                IS_ROOT
                    ? List.of("unshare", "--net")
                    : List.of("unshare", "--user", "--map-root-user", "--net")));
    runScript(routerPrefix, "ip link set lo up; echo 1 > /proc/sys/net/ipv4/ip_forward");
    for (int i = 0; i < hostCount; i++) {
      long namespacePid = createNamespace(appendArguments(routerPrefix, "unshare", "--net"));
      hostPrefixes.add(buildNsenterPrefix(namespacePid));
      runScript(
          routerPrefix,
          "ip link add h%1$d type veth peer name wire netns %2$d; ip address add 198.19.%1$d.1/24 dev h%1$d; ip link set h%1$d up"
              .formatted(i, namespacePid));
      runScript(
          hostPrefixes.get(i),
          "ip link set lo up; ip address add %s/24 dev wire; ip link set wire up; ip route add default via 198.19.%d.1"
              .formatted(getHostAddress(i), i));
    }
  }

  static String getHostAddress(int hostIndex) {
    return "198.19." + hostIndex + ".2";
  }

  List<String> getRouterPrefix() {
    return routerPrefix;
  }

  List<String> getHostPrefix(int hostIndex) {
    return hostPrefixes.get(hostIndex);
  }

  private long createNamespace(List<String> unshareCommand) throws IOException {
    return Long.parseLong(
        jarTest
            .startProcess(appendArguments(unshareCommand, "sh", "-c", "echo $$; read -r _"))
            .awaitOutput("(\\d+)\n"));
  }

  private static List<String> buildNsenterPrefix(long namespacePid) {
    List<String> nsenterCommand =
        List.of("nsenter", "--target", String.valueOf(namespacePid), "--net");
    return IS_ROOT
        ? nsenterCommand
        : appendArguments(nsenterCommand, "--user", "--preserve-credentials");
  }

  private static List<String> appendArguments(List<String> commandPrefix, String... arguments) {
    return Stream.concat(commandPrefix.stream(), Stream.of(arguments)).toList();
  }

  void runScript(List<String> commandPrefix, String script) throws Exception {
    jarTest
        .startProcess(
            appendArguments(commandPrefix, "sh", "-ec", "PATH=$PATH:/usr/sbin:/sbin; " + script))
        .assertExitCode(0);
  }

  /**
   * Starts sshd on every host, and adds an ssh wrapper to the PATH with the aliases lab0, lab1 and
   * so on.
   */
  List<JarTest.ChildProcess> startSsh() throws Exception {
    String sshdPath = Prerequisites.requireProgram("sshd");
    if (IS_ROOT && !Files.isDirectory(Path.of("/run/sshd"))) {
      Prerequisites.skipOrFailTest("sshd needs the directory /run/sshd when root starts it", true);
    }
    Path tempDirectory = jarTest.tempDirectory;
    jarTest
        .startShell(
            "ssh-keygen -q -t ed25519 -N '' -f host-key && ssh-keygen -q -t ed25519 -N '' -f key &&"
                + " echo \"* $(cat host-key.pub)\" > known-hosts")
        .assertExitCode(0);
    Files.writeString(
        tempDirectory.resolve("sshd.conf"),
        """
        HostKey %1$s/host-key
        AuthorizedKeysFile %1$s/key.pub
        PidFile none
        StrictModes no
        SetEnv PATH=%2$s:/usr/bin:/bin "XDG_CACHE_HOME=%1$s/a cache" "JAVA_TOOL_OPTIONS=%3$s"
        """
            .formatted(
                tempDirectory,
                Path.of(JarTest.JAVA_EXECUTABLE).getParent(),
                FastStart.OPTIONS_WITHOUT_ARCHIVE));
    StringBuilder config =
        new StringBuilder(
            "IdentityFile %1$s/key\nUserKnownHostsFile %1$s/known-hosts\nUser %2$s\nPort 2222\nRemoteCommand tmux attach\n"
                .formatted(tempDirectory, System.getProperty("user.name")));
    // In the user namespace sshd would see uid 0, so a nested namespace restores the real uid.
    String userMappingPrefix =
        IS_ROOT
            ? ""
            : "unshare --user --map-user="
                + Files.getAttribute(tempDirectory, "unix:uid")
                + " --map-group="
                + Files.getAttribute(tempDirectory, "unix:gid");
    List<JarTest.ChildProcess> daemons = new ArrayList<>();
    for (int i = 0; i < hostPrefixes.size(); i++) {
      config.append("Host lab%d\n  HostName %s\n".formatted(i, getHostAddress(i)));
      daemons.add(
          jarTest.startProcess(
              appendArguments(
                  hostPrefixes.get(i),
                  "sh",
                  "-c",
                  "exec "
                      + userMappingPrefix
                      + " "
                      + sshdPath
                      + " -D -e -p 2222 -f sshd.conf 2>&1")));
      assertThat(daemons.get(i).awaitOutput("Server listening on .* port (\\d+)"))
          .isEqualTo("2222");
    }
    Files.writeString(tempDirectory.resolve("ssh.conf"), config);
    Path sshScript =
        Files.writeString(
            Files.createDirectory(tempDirectory.resolve("bin")).resolve("ssh"),
            "#!/bin/sh\nexec %s -F %s/ssh.conf \"$@\"\n"
                .formatted(Prerequisites.requireProgram("ssh"), tempDirectory));
    assertThat(sshScript.toFile().setExecutable(true)).isTrue();
    jarTest.environment.put("PATH", sshScript.getParent() + ":" + System.getenv("PATH"));
    return daemons;
  }
}
