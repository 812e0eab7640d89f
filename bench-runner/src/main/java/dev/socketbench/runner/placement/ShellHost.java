package dev.socketbench.runner.placement;

import static dev.socketbench.experiment.plan.Axis.JAVA;
import static java.util.stream.Collectors.joining;

import dev.socketbench.experiment.plan.Cell;
import dev.socketbench.experiment.text.TextUtils;
import dev.socketbench.experiment.trial.Outcome;
import dev.socketbench.experiment.value.HostSpec;
import dev.socketbench.linux.SystemCommands;
import dev.socketbench.runner.host.JavaRuntime;
import dev.socketbench.runner.host.RemoteHost;
import dev.socketbench.runner.host.TrialFailure;
import dev.socketbench.runner.host.Worker;
import dev.socketbench.runner.host.WorkerCommand;
import dev.socketbench.runner.host.WorkerJvm;
import dev.socketbench.worker.protocol.ClassPath;
import dev.socketbench.worker.protocol.UserClassPath;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/** A host with a POSIX shell and Java, reached through ssh or a prefix such as docker exec. */
final class ShellHost implements RemoteHost {

  private static final long UPLOAD_TIMEOUT_SECONDS = 300;

  /**
   * Sets $d to the jar cache directory. Under /tmp it must be owned by this user, or other users
   * could substitute a jar.
   */
  private static final String FIND_CACHE_SCRIPT =
      "d=\"${XDG_CACHE_HOME:-$HOME/.cache}/socketbench\"; mkdir -p \"$d\" 2>/dev/null && [ -w"
          + " \"$d\" ] || { d=\"${TMPDIR:-/tmp}/socketbench-$(id -u)\"; mkdir -p -m 700 \"$d\" && ["
          + " -O \"$d\" ] && [ ! -L \"$d\" ] || exit 1; }; ";

  /** Prints the remote path and the checksum of the jar whose hash is the parameter. */
  private static final String CHECK_JAR_SCRIPT =
      FIND_CACHE_SCRIPT
          + """
          j="$d/%s.jar"; echo; echo jar="$j"; \
          echo sum=$(cat "$j" 2>/dev/null | { sha256sum || shasum -a 256; } 2>/dev/null)\
          """;

  /** Stores stdin as a jar, given its size and its hash, but only if all of it arrives. */
  private static final String UPLOAD_JAR_SCRIPT =
      FIND_CACHE_SCRIPT
          + """
          t="$d/part.$$"; cat > "$t" && [ $(wc -c < "$t") -eq %s ] && mv "$t" "$d/%s.jar" \
          || { rm -f "$t"; exit 1; }\
          """;

  private final HostSpec hostSpec;
  private final List<String> jvmOptions;

  /**
   * Each checked java executable, with the collector that the host's environment selects for it.
   */
  private final Map<String, Optional<String>> collectorsByExecutable = new HashMap<>();

  private final Optional<UserClassPath> userClassPath;

  /** The remote class path, or empty until the jars are installed. */
  private String classPath = "";

  private Optional<String> address = Optional.empty();
  private Optional<String> coordinatorAddress = Optional.empty();

  /**
   * Creates a host from an ssh or exec {@code hostSpec}. Nothing is contacted until a worker
   * starts.
   */
  ShellHost(HostSpec hostSpec, List<String> jvmOptions, Optional<UserClassPath> userClassPath) {
    this.hostSpec = hostSpec;
    this.jvmOptions = new ArrayList<>(jvmOptions);
    this.userClassPath = userClassPath;
  }

  @Override
  public Worker startWorker(String side, Cell cell) throws TrialFailure, InterruptedException {
    String javaHome = WorkerJvm.of(side, cell, jvmOptions).javaHome();
    String javaExecutable =
        javaHome.equals(Cell.DEFAULT.get(JAVA)) ? "java" : javaHome + "/bin/java";
    if (!collectorsByExecutable.containsKey(javaExecutable)) {
      collectorsByExecutable.put(javaExecutable, checkJava(javaExecutable));
    }
    if (classPath.isEmpty()) {
      String workerClassPath = installJars(ClassPath.listEntries());
      if (userClassPath.isPresent()) {
        jvmOptions.add(UserClassPath.toJvmOption(installJars(userClassPath.get().entries())));
      }
      classPath = workerClassPath;
    }
    List<String> options = WorkerJvm.of(side, cell, jvmOptions).options();
    List<String> command =
        WorkerCommand.of(
            javaExecutable, classPath, options, collectorsByExecutable.get(javaExecutable));
    String script =
        command.stream().map(TextUtils::quoteForShell).collect(joining(" ", "exec ", ""));
    return Worker.startProcess(side, hostSpec.toString(), buildShellCommand(script));
  }

  private Optional<String> checkJava(String javaExecutable)
      throws TrialFailure, InterruptedException {
    String script =
        "echo; echo \"from=${SSH_CONNECTION%%%% *}\"; %s %s 2>&1; exit 0"
            .formatted(
                TextUtils.quoteForShell(javaExecutable),
                String.join(" ", JavaRuntime.PROBE_ARGUMENTS));
    String errorHint =
        hostSpec instanceof HostSpec.Ssh
            ? "ssh must log in without a prompt, so set up a key and accept the host's key"
            : "the exec: prefix must be able to run sh, and forward standard input";
    String output =
        runCommand(buildShellCommand(script), Optional.empty(), "is unreachable; " + errorHint);
    JavaRuntime runtime = JavaRuntime.parse(output);
    if (runtime.version().isEmpty()) {
      throw createFailure(
          "has no Java that runs as %s; install Java %s or later there, or give --java a home directory that every host has"
              .formatted(TextUtils.quoteValue(javaExecutable), JavaRuntime.MIN_VERSION));
    }
    Optional<String> versionError = runtime.findVersionError();
    if (versionError.isPresent()) {
      throw createFailure(versionError.get() + " (--java and --server-java select the JDK)");
    }
    if (hostSpec instanceof HostSpec.Ssh sshSpec) {
      coordinatorAddress = parseField(output, "from=");
      String errorMessage = "has an ssh configuration that cannot be read";
      address =
          parseField(
              runCommand(buildSshCommand(sshSpec, "-G"), Optional.empty(), errorMessage),
              "hostname ");
    }
    return runtime.collector();
  }

  private static Optional<String> parseField(String output, String prefix) {
    return output
        .lines()
        .filter(line -> line.startsWith(prefix))
        .map(line -> line.substring(prefix.length()).strip())
        .filter(value -> !value.isEmpty())
        .findFirst();
  }

  /**
   * Uploads each jar that is missing or corrupt on the host, and returns the remote class path. A
   * jar is renamed to its final name only after the upload completes.
   */
  private String installJars(List<Path> classPathEntries)
      throws TrialFailure, InterruptedException {
    List<String> remotePaths = new ArrayList<>();
    String errorMessage =
        "cannot store the jar; it needs a writable ~/.cache or /tmp, and standard input (-i for"
            + " docker and kubectl)";
    try {
      for (Path jar : Jars.resolveJars(classPathEntries)) {
        String hash = Jars.computeHash(jar);
        String checkScript = CHECK_JAR_SCRIPT.formatted(hash);
        String output = runCommand(buildShellCommand(checkScript), Optional.empty(), errorMessage);
        if (parseField(output, "sum=" + hash).isEmpty()) {
          String uploadScript = UPLOAD_JAR_SCRIPT.formatted(Files.size(jar), hash);
          runCommand(buildShellCommand(uploadScript), Optional.of(jar), errorMessage);
        }
        remotePaths.add(parseField(output, "jar=").orElseThrow(() -> createFailure(errorMessage)));
      }
    } catch (IOException e) {
      throw createFailure("cannot be sent the class path: " + e.getMessage());
    }
    return String.join(":", remotePaths);
  }

  private List<String> buildShellCommand(String script) {
    List<String> command = new ArrayList<>();
    if (hostSpec instanceof HostSpec.Ssh sshSpec) {
      command.addAll(buildSshCommand(sshSpec, "-T"));
      // ssh joins its arguments and passes them to the login shell, so they need a second quoting.
      command.add("exec sh -c " + TextUtils.quoteForShell(script));
    } else {
      command.addAll(((HostSpec.Exec) hostSpec).splitArguments());
      command.addAll(List.of("sh", "-c", script));
    }
    return command;
  }

  private static List<String> buildSshCommand(HostSpec.Ssh sshSpec, String modeOption) {
    // A run starts dozens of workers, so password prompts are disabled.
    List<String> arguments =
        new ArrayList<>(
            List.of("ssh", modeOption, "-o", "BatchMode=yes", "-o", "ConnectTimeout=15"));
    // The user's RemoteCommand and port forwardings for this host would interfere with workers.
    arguments.addAll(List.of("-o", "RemoteCommand=none", "-o", "ClearAllForwardings=yes"));
    sshSpec.port().ifPresent(port -> arguments.addAll(List.of("-p", String.valueOf(port))));
    arguments.addAll(List.of("--", sshSpec.user() + sshSpec.host()));
    return arguments;
  }

  private String runCommand(List<String> command, Optional<Path> inputFile, String errorMessage)
      throws TrialFailure, InterruptedException {
    try {
      return SystemCommands.runCommand(
          command,
          inputFile,
          Duration.ofSeconds(inputFile.isPresent() ? UPLOAD_TIMEOUT_SECONDS : 45));
    } catch (IOException e) {
      if (Thread.interrupted()) {
        throw new InterruptedException();
      }
      throw createFailure(errorMessage + " (" + e.getMessage() + ")");
    }
  }

  private TrialFailure createFailure(String errorMessage) {
    return new TrialFailure(Outcome.ERROR, hostSpec + " " + errorMessage);
  }

  @Override
  public Optional<String> getAddress() {
    return address;
  }

  @Override
  public Optional<String> getCoordinatorAddress() {
    return coordinatorAddress;
  }
}
