package dev.socketbench.worker.protocol;

import static java.util.stream.Collectors.joining;

import dev.socketbench.core.IoModel;
import dev.socketbench.experiment.plan.Axis;
import dev.socketbench.experiment.plan.Options;
import dev.socketbench.experiment.plan.Plan;
import dev.socketbench.experiment.text.BadInputException;
import dev.socketbench.experiment.text.TextUtils;
import java.io.File;
import java.net.MalformedURLException;
import java.net.URL;
import java.net.URLClassLoader;
import java.nio.file.Files;
import java.nio.file.InvalidPathException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.ServiceConfigurationError;
import java.util.ServiceLoader;
import java.util.stream.Stream;

/**
 * The jars and directories of {@code --class-path}. A worker receives them on its command line,
 * never in a control message, so that a remote peer cannot choose the code that an agent's workers
 * load.
 */
public record UserClassPath(List<Path> entries) {
  private static final String CLASS_PATH_PROPERTY = "socketbench.classPath";

  /** Returns the class path if {@code plan} sets {@code --class-path} or {@code --work}. */
  public static Optional<UserClassPath> of(Plan plan) {
    Optional<String> configuredPath = plan.getValues().findValue(Options.CLASS_PATH);
    boolean hasWorkClass =
        plan.listSweeps().stream()
            .anyMatch(
                sweep -> !sweep.values().listValues(Axis.WORK).equals(Axis.WORK.getDefaults()));
    try {
      return configuredPath
          .or(() -> hasWorkClass ? Optional.of("") : Optional.empty())
          .map(UserClassPath::parse);
    } catch (BadInputException | InvalidPathException e) {
      throw plan.getValues()
          .createValidationError(Options.CLASS_PATH, String.valueOf(e.getMessage()));
    }
  }

  /** The class path that this worker was started with. */
  public static Optional<UserClassPath> ofThisWorker() {
    return Optional.ofNullable(System.getProperty(CLASS_PATH_PROPERTY)).map(UserClassPath::parse);
  }

  /**
   * Returns the JVM option that passes {@code classPath}, which uses the worker host's path
   * separator.
   */
  public static String toJvmOption(String classPath) {
    return "-D" + CLASS_PATH_PROPERTY + "=" + classPath;
  }

  /** Returns the JVM option that passes these entries to a local worker. */
  public String toJvmOption() {
    return toJvmOption(entries.stream().map(Path::toString).collect(joining(File.pathSeparator)));
  }

  /** Whether {@code option} is a {@link #toJvmOption} with at least one entry. */
  public static boolean isNonEmptyJvmOption(String option) {
    return option.startsWith(toJvmOption("")) && !option.equals(toJvmOption(""));
  }

  private static UserClassPath parse(String classPathText) {
    List<Path> entries = new ArrayList<>();
    for (String entry : classPathText.split(File.pathSeparator, -1)) {
      if (entry.equals("*") || entry.endsWith("/*") || entry.endsWith(File.separator + "*")) {
        entries.addAll(expandWildcard(entry));
      } else if (!Files.exists(Path.of(entry))) {
        throw new BadInputException(
            "%s does not exist; give jars and directories, with '%s' between them"
                .formatted(TextUtils.quoteValue(entry), File.pathSeparator));
      } else if (!entry.isEmpty()) {
        entries.add(Path.of(entry));
      }
    }
    return new UserClassPath(
        entries.stream().map(entry -> entry.toAbsolutePath().normalize()).toList());
  }

  private static List<Path> expandWildcard(String wildcard) {
    File[] jars =
        new File(wildcard.substring(0, wildcard.length() - 1) + ".")
            .listFiles((_, name) -> name.toLowerCase(Locale.ROOT).endsWith(".jar"));
    if (jars == null || jars.length == 0) {
      throw new BadInputException(TextUtils.quoteValue(wildcard) + " matches no jar");
    }
    return Stream.of(jars).map(File::toPath).sorted().toList();
  }

  /**
   * Loads the built-in and the user's models. The latter need socketbench's classes in a parent
   * loader.
   */
  public List<IoModel> loadModels() {
    ClassLoader loader =
        new URLClassLoader(toUrls(), Thread.currentThread().getContextClassLoader());
    try {
      return ServiceLoader.load(IoModel.class, loader).stream()
          .map(ServiceLoader.Provider::get)
          .toList();
    } catch (ServiceConfigurationError | LinkageError e) {
      throw new BadInputException("has a model that cannot be loaded: " + e)
          .withLocation(Options.CLASS_PATH.getOptionName());
    }
  }

  /** The entries, for a {@link URLClassLoader}. */
  public URL[] toUrls() {
    URL[] urls = new URL[entries.size()];
    try {
      for (int i = 0; i < urls.length; i++) {
        urls[i] = entries.get(i).toUri().toURL();
      }
    } catch (MalformedURLException e) {
      throw new IllegalStateException("every file has a URL", e);
    }
    return urls;
  }
}
