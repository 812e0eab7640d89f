package dev.socketbench.api;

import dev.socketbench.api.internal.PlanRun;
import dev.socketbench.api.internal.PlanSource;
import dev.socketbench.experiment.plan.Axis;
import dev.socketbench.experiment.plan.Options;
import dev.socketbench.experiment.plan.Plan;
import dev.socketbench.experiment.plan.Setting;
import dev.socketbench.experiment.plan.SettingValues;
import dev.socketbench.experiment.store.Results;
import dev.socketbench.experiment.text.TextUtils;
import dev.socketbench.runner.host.TrialFailure;
import dev.socketbench.study.Study;
import java.io.IOException;
import java.nio.file.Path;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.stream.Stream;

/**
 * A plan to measure, with the options that override it. Running it starts worker JVMs on this JVM's
 * class path. It never exits this JVM, and prints nothing.
 *
 * <p>Bad input throws an {@link IllegalArgumentException} with the message that the command line
 * gives. An instance is not safe for use by several threads at once.
 */
public final class Socketbench {
  private final PlanSource planSource;
  private Map<Setting<?>, List<String>> options = Map.of();

  private Socketbench(PlanSource planSource) {
    this.planSource = planSource;
  }

  /** The defaults of {@code socketbench run}. */
  public static Socketbench plan() {
    return new Socketbench(PlanSource.of(Plan.of(new SettingValues()), "run"));
  }

  /** The plan in a YAML file. */
  public static Socketbench plan(Path file) {
    return new Socketbench(PlanSource.ofFile(file));
  }

  /** A built-in study, such as {@code quick}. */
  public static Socketbench study(String name) {
    return new Socketbench(PlanSource.ofStudy(Study.getByName(name), false));
  }

  /**
   * Sets the plan key {@code key} to {@code value}, in command-line syntax, replacing earlier
   * values.
   */
  public Socketbench set(String key, String value) {
    return putOption(getSetting(key), List.of(), value);
  }

  /** Appends {@code value} to the values of {@code key}, like repeating a command-line option. */
  public Socketbench add(String key, String value) {
    Setting<?> setting = getSetting(key);
    return putOption(setting, options.getOrDefault(setting, List.of()), value);
  }

  /**
   * Runs the plan, and stores its trials and {@code report.html} in {@code outputDirectory}, which
   * must not contain results. A failed trial is part of the result: see {@link Result#failures}.
   *
   * @throws IOException if the directory cannot be written, or workers cannot be started
   * @throws InterruptedException after the workers have stopped. Completed trials are stored, for
   *     {@link Result#open} and {@link #resume}.
   */
  public Result run(Path outputDirectory) throws IOException, InterruptedException {
    return executeRun(
        PlanRun.start(planSource, parseOptions(options), outputDirectory), outputDirectory);
  }

  /**
   * Resumes the run in {@code outputDirectory} with its stored plan. It throws as {@link #run}
   * does.
   */
  public static Result resume(Path outputDirectory) throws IOException, InterruptedException {
    return resume(outputDirectory, List.of());
  }

  /** Resumes a run with {@code secretHeaders}, each in the form {@code Name: value}. */
  public static Result resume(Path outputDirectory, List<String> secretHeaders)
      throws IOException, InterruptedException {
    return resume(
        outputDirectory, secretHeaders.isEmpty() ? Map.of() : Map.of("header", secretHeaders));
  }

  /**
   * Resumes a run with {@code hiddenValues}: the redacted values by plan key, in the plan's order.
   */
  public static Result resume(Path outputDirectory, Map<String, List<String>> hiddenValues)
      throws IOException, InterruptedException {
    SettingValues secrets = new SettingValues();
    hiddenValues.forEach((key, valueTexts) -> secrets.parseOption(getSetting(key), valueTexts));
    return executeRun(
        PlanRun.resumeRun(Results.readVerbatim(outputDirectory), outputDirectory, secrets),
        outputDirectory);
  }

  private static Result executeRun(PlanRun planRun, Path outputDirectory)
      throws IOException, InterruptedException {
    try {
      return new Result(outputDirectory, planRun.runToCompletion());
    } catch (TrialFailure e) {
      throw new IOException(e.getMessage(), e);
    }
  }

  private Socketbench putOption(Setting<?> setting, List<String> previousValues, String value) {
    Map<Setting<?>, List<String>> newOptions = new LinkedHashMap<>(options);
    newOptions.put(setting, Stream.concat(previousValues.stream(), Stream.of(value)).toList());
    // Parse eagerly, so that the call that passed an invalid value throws.
    var _ = parseOptions(newOptions);
    options = newOptions;
    return this;
  }

  private static SettingValues parseOptions(Map<Setting<?>, List<String>> options) {
    SettingValues values = new SettingValues();
    options.forEach(values::parseOption);
    return values;
  }

  private static Setting<?> getSetting(String key) {
    List<String> settingNames = Options.ALL.stream().map(Setting::getName).toList();
    String lowerCaseKey = key.toLowerCase(Locale.ROOT);
    int settingIndex =
        settingNames.indexOf(
            lowerCaseKey.equals("threads") ? Axis.CONNECTIONS.getName() : lowerCaseKey);
    if (settingIndex < 0) {
      throw TextUtils.createUnknownNameError("key", key, settingNames);
    }
    return Options.ALL.get(settingIndex);
  }
}
