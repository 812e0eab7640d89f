package dev.socketbench.runner.profile;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.apache.commons.text.StringEscapeUtils.escapeHtml4;

import dev.socketbench.experiment.plan.Axis;
import dev.socketbench.experiment.plan.Case;
import dev.socketbench.experiment.plan.Cell;
import dev.socketbench.experiment.plan.Redactor;
import dev.socketbench.experiment.store.Profile;
import dev.socketbench.experiment.store.ResultDirectory;
import dev.socketbench.experiment.text.TextFile;
import dev.socketbench.experiment.text.TextUtils;
import dev.socketbench.worker.protocol.Message;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.StringReader;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import one.convert.Arguments;
import one.convert.FlameGraph;
import org.apache.commons.text.StringSubstitutor;
import org.jspecify.annotations.Nullable;

/**
 * Writes a run's flame graphs to its result directory. Add each case's contenders in order: the
 * first is the baseline.
 */
public final class FlameGraphWriter {
  private static final String CPU_TIME = "CPU time";

  private final ResultDirectory resultDirectory;
  private final List<Profile> profiles = new ArrayList<>();
  private @Nullable CellProfile baselineProfile;

  private record CellProfile(
      Case benchmarkCase, Cell cell, StackSamples samples, long exchanges, String file) {
    String formatName() {
      Axis<?> comparisonAxis = benchmarkCase.sweep().getComparedAxis();
      return comparisonAxis.equals(Axis.SERVER)
          ? comparisonAxis.formatCellValue(cell)
          : comparisonAxis.describeCellValue(cell);
    }

    double computeCostPerExchange() {
      return samples.getTotalCount() / exchanges;
    }
  }

  public FlameGraphWriter(ResultDirectory resultDirectory) {
    this.resultDirectory = resultDirectory;
  }

  /** Records that {@code cell} has no graph, because of {@code message}. */
  public void addFailure(Case benchmarkCase, Cell cell, String message) {
    profiles.add(Profile.ofFailure(benchmarkCase.sweep().name(), cell, message));
  }

  public void addProfile(
      Case benchmarkCase, Cell cell, Message.ProfileStacks stacks, long exchangeCount)
      throws IOException {
    boolean isAllocationProfile = stacks.event().equals(Profile.ALLOCATION_EVENT);
    StackSamples allSamples = StackSamples.parse(stacks.collapsedStacks());
    String baseName = (profiles.size() + 1) + "-" + cell.get(Axis.SERVER).replaceAll("\\W", "-");
    String fileName = baseName + ".html";
    StackSamples samples = isAllocationProfile ? allSamples.withoutHarness() : allSamples;
    CellProfile currentProfile =
        new CellProfile(benchmarkCase, cell, samples, exchangeCount, fileName);
    String sweepName = benchmarkCase.sweep().name();
    if (baselineProfile == null || !baselineProfile.benchmarkCase().equals(benchmarkCase)) {
      baselineProfile = currentProfile;
    }
    if (samples.getTotalCount() == 0) {
      String message =
          (isAllocationProfile
                  ? "nothing was allocated in %s (the profiler takes a sample every 16 KiB)"
                  : "the profiler took no sample in %s")
              .formatted(TextUtils.formatCount(exchangeCount, "request"));
      profiles.add(
          new Profile(sweepName, cell, stacks.event(), exchangeCount, null, null, message));
      return;
    }

    String metricName = isAllocationProfile ? "bytes allocated" : CPU_TIME;
    writePage(
        fileName,
        createGraph(samples.formatCollapsedStacks(1)),
        "flame-graph",
        Map.of("title", cell + ": " + metricName, "measure", metricName, "event", stacks.event()));
    String differenceFile = null;
    if (!baselineProfile.equals(currentProfile) && baselineProfile.samples().getTotalCount() > 0) {
      differenceFile = baseName + "-difference.html";
      writeDifference(differenceFile, baselineProfile, currentProfile, metricName);
    }
    profiles.add(
        new Profile(
            sweepName, cell, stacks.event(), exchangeCount, fileName, differenceFile, null));
  }

  private void writeDifference(
      String fileName, CellProfile firstProfile, CellProfile secondProfile, String metricName)
      throws IOException {
    // A differential graph shows only one profile's frames, so use the one with the higher cost.
    boolean secondCostsMore =
        secondProfile.computeCostPerExchange() > firstProfile.computeCostPerExchange();
    CellProfile higherCostProfile = secondCostsMore ? secondProfile : firstProfile;
    CellProfile lowerCostProfile = secondCostsMore ? firstProfile : secondProfile;
    double scaleFactor = (double) higherCostProfile.exchanges() / lowerCostProfile.exchanges();
    FlameGraph graph =
        createGraph(
            higherCostProfile
                .samples()
                .alignStacksWith(lowerCostProfile.samples())
                .formatCollapsedStacks(1));
    graph.diff(
        createGraph(
            lowerCostProfile
                .samples()
                .alignStacksWith(higherCostProfile.samples())
                .formatCollapsedStacks(scaleFactor)));
    String title =
        "%s relative to %s: %s per request"
            .formatted(higherCostProfile.formatName(), lowerCostProfile.formatName(), metricName);
    Map<String, String> templateValues =
        Map.of(
            "title", title,
            "cell", higherCostProfile.cell().toString(),
            "more", metricName.equals(CPU_TIME) ? "spends more time" : "allocates more",
            "costlier", higherCostProfile.formatName(),
            "costlierFile", higherCostProfile.file(),
            "cheaper", lowerCostProfile.formatName(),
            "cheaperFile", lowerCostProfile.file());
    writePage(fileName, graph, "difference", templateValues);
  }

  private static FlameGraph createGraph(String collapsedStacks) throws IOException {
    Arguments arguments = new Arguments();
    arguments.title = "";
    arguments.output = "html";
    FlameGraph graph = new FlameGraph(arguments);
    graph.parseCollapsed(new StringReader(collapsedStacks));
    return graph;
  }

  /**
   * Writes async-profiler's HTML page, and replaces its empty heading with a title, a legend and
   * links.
   */
  private void writePage(
      String fileName, FlameGraph graph, String templateName, Map<String, String> templateValues)
      throws IOException {
    ByteArrayOutputStream htmlOutput = new ByteArrayOutputStream();
    graph.dump(htmlOutput);
    String template =
        TextFile.readResource(FlameGraphWriter.class, "heading.html")
            + TextFile.readResource(FlameGraphWriter.class, templateName + ".html");
    Redactor redactor = resultDirectory.getRedactor();
    StringSubstitutor substitutor =
        new StringSubstitutor(placeholder -> {
          String value = redactor.redactLabel(templateValues.getOrDefault(placeholder, ""));
          return escapeHtml4(TextUtils.escapeControls(value));
        });
    String heading = substitutor.setDisableSubstitutionInValues(true).replace(template);
    resultDirectory.writeFlameGraph(
        fileName, htmlOutput.toString(UTF_8).replace("<h1></h1>", heading).getBytes(UTF_8));
  }

  public List<Profile> getProfiles() {
    return List.copyOf(profiles);
  }
}
