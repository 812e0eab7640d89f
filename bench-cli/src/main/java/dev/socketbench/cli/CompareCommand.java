package dev.socketbench.cli;

import static java.util.stream.Collectors.joining;

import dev.socketbench.experiment.plan.Options;
import dev.socketbench.experiment.store.Results;
import dev.socketbench.experiment.text.BadInputException;
import dev.socketbench.experiment.text.Json;
import dev.socketbench.experiment.text.TextUtils;
import dev.socketbench.experiment.text.Units;
import dev.socketbench.report.analysis.Analysis;
import dev.socketbench.report.compare.GateResult;
import dev.socketbench.report.compare.NumberDifference;
import dev.socketbench.report.compare.NumberFile;
import dev.socketbench.report.compare.Requirement;
import dev.socketbench.report.compare.RunDifference;
import dev.socketbench.report.document.MarkdownRenderer;
import dev.socketbench.report.document.TextRenderer;
import java.io.IOException;
import java.math.BigDecimal;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Collections;
import java.util.List;
import java.util.Objects;
import java.util.OptionalDouble;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;
import tools.jackson.databind.node.ObjectNode;

@Command(
    name = "compare",
    description = "Compares two result directories, or two files of numbers.")
final class CompareCommand extends Subcommand {

  private enum Format {
    TEXT,
    MD,
    JSON
  }

  @Parameters(
      index = "0",
      paramLabel = "A",
      description = "The baseline: a result directory, or a file with one number per line.")
  private Path baselinePath = Path.of("");

  @Parameters(
      index = "1",
      arity = "0..1",
      paramLabel = "B",
      description =
          "The results to compare with A. Without B, --require compares the servers within A.")
  private @Nullable Path candidatePath;

  @Option(names = "--format", paramLabel = "text|md|json", description = "Default: text.")
  private Format format = Format.TEXT;

  @Option(
      names = "--confidence",
      paramLabel = "PERCENT",
      description = "The confidence level. Default: 95.")
  private String confidence = "95";

  @Option(
      names = "--fail-on-regression",
      paramLabel = "PERCENT",
      description =
          "Exit 1 if B's throughput, CPU or p99 is proven worse than A's and the gap exceeds this,"
              + " such as 10%%, or if a result in B is missing or faulty. Exit 3 if the evidence is"
              + " not valid.")
  private @Nullable String regressionTolerance;

  @Option(
      names = "--require",
      paramLabel = "PERCENT",
      description =
          "Exit 0 if throughput, CPU and p99 are all proven no more than this much worse. Exit 1 if"
              + " one is proven worse than that or a result is faulty, and 3 if the evidence is not"
              + " enough.")
  private @Nullable String requiredTolerance;

  @Option(
      names = "--different-replies",
      paramLabel = "on|off",
      description = "Judge servers even if their replies differ in status or size.")
  private String differentReplies = "off";

  @Option(
      names = "--lower-is-better",
      description =
          "For files of numbers that are times or costs. Without it, higher counts as better.")
  private boolean lowerIsBetter;

  @Override
  public Integer call() throws IOException {
    double confidenceLevel = parsePercentage("--confidence", confidence, 50);
    OptionalDouble regressionLimit = parseTolerance("--fail-on-regression", regressionTolerance, 0);
    OptionalDouble requiredLimit = parseTolerance("--require", requiredTolerance, 1);
    boolean allowsDifferentReplies = Options.DIFFERENT_REPLIES.parse(differentReplies);
    if (lowerIsBetter && Files.isDirectory(baselinePath)) {
      throw new BadInputException("is for files of numbers; omit it for result directories")
          .withLocation("--lower-is-better");
    }
    GateResult requirement = null;
    GateResult difference = null;
    if (candidatePath == null) {
      if (requiredLimit.isEmpty() || regressionLimit.isPresent()) {
        throw new BadInputException("B is missing; only --require accepts one result directory");
      }
      Analysis analysis = Analysis.of(readResults(baselinePath));
      requirement =
          Requirement.ofSingleRun(
              analysis, requiredLimit.getAsDouble(), confidenceLevel, allowsDifferentReplies);
    } else if (Files.isDirectory(baselinePath) != Files.isDirectory(candidatePath)
        && Files.exists(baselinePath)
        && Files.exists(candidatePath)) {
      throw new BadInputException(
          "give two result directories or two files of numbers, not one of each");
    } else if (Files.isDirectory(baselinePath) || Files.isDirectory(candidatePath)) {
      Results baseline = readResults(baselinePath);
      Results candidate = readResults(candidatePath);
      if (requiredLimit.isPresent()) {
        requirement =
            Requirement.ofTwoRuns(
                baseline,
                candidate,
                requiredLimit.getAsDouble(),
                confidenceLevel,
                allowsDifferentReplies);
      }
      if (requiredLimit.isEmpty() || regressionLimit.isPresent()) {
        difference =
            new RunDifference(
                baseline, candidate, confidenceLevel, regressionLimit, allowsDifferentReplies);
      }
    } else {
      double[] baseline = NumberFile.readNumbers(baselinePath);
      double[] candidate = NumberFile.readNumbers(candidatePath);
      NumberDifference numberDifference =
          new NumberDifference(
              baseline, candidate, confidenceLevel, regressionLimit, lowerIsBetter);
      if (requiredLimit.isPresent()) {
        requirement = numberDifference.evaluateRequirement(requiredLimit.getAsDouble());
      }
      difference = numberDifference;
    }
    List<GateResult> gateResults =
        Stream.of(requirement, difference).filter(Objects::nonNull).toList();
    getOut()
        .print(
            format == Format.JSON
                ? renderJson(requirement, difference)
                : gateResults.stream().map(this::renderDocument).collect(joining("\n")));
    return Main.toExitCode(
        Collections.max(gateResults.stream().map(GateResult::getStatus).toList()));
  }

  private static String renderJson(
      @Nullable GateResult requirement, @Nullable GateResult difference) {
    ObjectNode json = Json.MAPPER.createObjectNode();
    if (requirement != null) {
      json.set("requirement", Json.MAPPER.valueToTree(requirement.toJson()));
    }
    if (difference != null) {
      json.setAll(Json.MAPPER.<ObjectNode>valueToTree(difference.toJson()));
    }
    return json.toPrettyString() + "\n";
  }

  private String renderDocument(GateResult result) {
    return format == Format.MD
        ? MarkdownRenderer.renderDocument(result.toDocument())
        : TextRenderer.renderDocument(result.toDocument(), getTerminal().getStyle());
  }

  private static OptionalDouble parseTolerance(
      String optionName, @Nullable String text, int minPercent) {
    return text == null
        ? OptionalDouble.empty()
        : OptionalDouble.of(parsePercentage(optionName, text, minPercent));
  }

  private Results readResults(Path resultDirectory) {
    Results results = Results.read(resultDirectory);
    results
        .truncationWarning()
        .ifPresent(warning -> printWarning("warning: " + resultDirectory + ": " + warning));
    return results;
  }

  /**
   * Parses {@code text} as a percentage of at least {@code minPercent}, and returns it as a
   * fraction. A value between 0 and 1 without "%", such as 0.1, is rejected as ambiguous.
   */
  private static double parsePercentage(String optionName, String text, int minPercent) {
    double percent =
        Units.parsePercent(TextUtils.stripWhitespace(text))
            .map(BigDecimal::doubleValue)
            .orElse(-1.0);
    if (percent < minPercent || (percent > 0 && percent < 1 && !text.contains("%"))) {
      throw new BadInputException(
              "%s is not accepted; use a percentage from %d%% to below 100%%"
                  .formatted(TextUtils.quoteValue(text), minPercent))
          .withLocation(optionName);
    }
    return percent / 100;
  }
}
