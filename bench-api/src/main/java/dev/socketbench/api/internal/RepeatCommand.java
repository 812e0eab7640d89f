package dev.socketbench.api.internal;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.joining;

import dev.socketbench.core.IoModel;
import dev.socketbench.experiment.plan.Axis;
import dev.socketbench.experiment.plan.Plan;
import dev.socketbench.experiment.store.ResultDirectory;
import dev.socketbench.experiment.text.TextUtils;
import dev.socketbench.worker.protocol.ClassPath;
import java.io.File;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;

/** Writes the line that repeats a run, for a POSIX shell in the directory where the run began. */
final class RepeatCommand {
  private static final String BUILT_IN_MODEL_REGEX =
      "dev\\.socketbench\\.(blocking|nio|async|netty|uring)\\..*";

  private RepeatCommand() {}

  /**
   * Returns the path of the copy in {@code outputDirectory}, or {@code planFile} if that path
   * exists.
   */
  static String formatPlanFile(Path planFile, Path outputDirectory) {
    Path planFileCopy = outputDirectory.resolve(ResultDirectory.PLAN_FILE);
    return relativizePath(Files.exists(planFileCopy) ? planFile : planFileCopy);
  }

  static String of(Plan plan, Stream<String> arguments) {
    return arguments
        .map(RepeatCommand::quoteArgument)
        .collect(joining(" ", buildLauncherCommand(plan) + " ", ""));
  }

  private static String buildLauncherCommand(Plan plan) {
    if (IoModel.all().stream()
        .filter(model -> !model.getClass().getName().matches(BUILT_IN_MODEL_REGEX))
        .noneMatch(model ->
            plan.streamCells()
                .anyMatch(cell ->
                    List.of(cell.get(Axis.SERVER), cell.get(Axis.CLIENT)).contains(model.id())))) {
      return "socketbench";
    }
    // A caller of the Java API need not have the commands on its class path.
    String jarPrefix =
        RepeatCommand.class.getResource("/dev/socketbench/cli/Main.class") != null
            ? ""
            : "\"${SOCKETBENCH_JAR:?set it to the path of socketbench.jar}\":";
    String classPath =
        ClassPath.listEntries().stream()
            .map(RepeatCommand::relativizePath)
            .collect(joining(File.pathSeparator));
    return "java -cp " + jarPrefix + quoteArgument(classPath) + " dev.socketbench.cli.Main";
  }

  /**
   * Makes a path under the working directory relative, so that published results do not reveal it.
   */
  private static String relativizePath(Path path) {
    Path workingDirectory = Path.of("").toAbsolutePath();
    String pathText =
        (path.startsWith(workingDirectory) ? workingDirectory.relativize(path) : path).toString();
    return pathText.matches("|[-@].*") ? "./" + pathText : pathText;
  }

  /**
   * Reports cannot contain control characters, so an argument that has one is built with printf.
   */
  private static String quoteArgument(String argument) {
    if (TextUtils.toSingleLine(argument).equals(argument)) {
      return TextUtils.quoteForShell(argument);
    }
    StringBuilder escapedArgument = new StringBuilder();
    for (byte byteValue : argument.getBytes(UTF_8)) {
      escapedArgument.append(
          byteValue < ' ' || byteValue > '~' || byteValue == '\\'
              ? "\\0%03o".formatted(byteValue)
              : Character.toString(byteValue));
    }
    return "\"$(printf %b " + TextUtils.quoteForShell(escapedArgument.toString()) + ")\"";
  }
}
