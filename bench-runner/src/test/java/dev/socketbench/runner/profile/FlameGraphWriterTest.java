package dev.socketbench.runner.profile;

import static org.assertj.core.api.Assertions.assertThat;

import dev.socketbench.experiment.plan.Case;
import dev.socketbench.experiment.plan.Plan;
import dev.socketbench.experiment.plan.PlanFile;
import dev.socketbench.experiment.store.Profile;
import dev.socketbench.experiment.store.ResultDirectory;
import dev.socketbench.experiment.store.RunInfo;
import dev.socketbench.worker.protocol.Message;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class FlameGraphWriterTest {
  @Test
  void harnessOnlyAllocationIsReportedAsNoAllocation(@TempDir Path outputDirectory)
      throws IOException {
    Plan plan = PlanFile.parse("{server: [nio, netty], connections: 1, buffer: 1k}", "plan");
    Case benchmarkCase = plan.listSweeps().get(0).listCases().get(0);
    try (ResultDirectory resultDirectory =
        ResultDirectory.create(
            outputDirectory,
            new RunInfo("1", "now", null, "", 1, plan, List.of(), List.of(), List.of()))) {
      FlameGraphWriter writer = new FlameGraphWriter(resultDirectory);
      writer.addProfile(
          benchmarkCase,
          benchmarkCase.cells().get(0),
          new Message.ProfileStacks(
              Profile.ALLOCATION_EVENT, "dev/socketbench/worker/Meter.read;long[] 16384\n"),
          1000);
      writer.addProfile(
          benchmarkCase,
          benchmarkCase.cells().get(1),
          new Message.ProfileStacks(Profile.ALLOCATION_EVENT, "Handler.read;byte[] 16384\n"),
          1000);

      assertThat(writer.getProfiles().get(0).message())
          .startsWith("nothing was allocated in 1,000 requests");
      assertThat(writer.getProfiles())
          .extracting(Profile::file)
          .containsExactly(null, "2-netty.html");
      assertThat(writer.getProfiles()).extracting(Profile::differenceFile).containsOnlyNulls();
    }
  }

  @Test
  void differencePageHasLegendAndLinks(@TempDir Path outputDirectory) throws IOException {
    Plan plan =
        PlanFile.parse(
            "{server: [nio, blocking], connections: 1, buffer: 1k, server-jvm: '-Da=<b>${title}'}",
            "plan");
    Case benchmarkCase = plan.listSweeps().get(0).listCases().get(0);
    try (ResultDirectory resultDirectory =
        ResultDirectory.create(
            outputDirectory,
            new RunInfo("1", "now", null, "", 1, plan, List.of(), List.of(), List.of()))) {
      FlameGraphWriter writer = new FlameGraphWriter(resultDirectory);
      writer.addProfile(
          benchmarkCase,
          benchmarkCase.cells().get(0),
          new Message.ProfileStacks(Profile.TIMER_EVENT, "read 5\n"),
          10);
      writer.addProfile(
          benchmarkCase,
          benchmarkCase.cells().get(1),
          new Message.ProfileStacks(Profile.TIMER_EVENT, "read 9\n"),
          10);
    }
    String pageHtml =
        Files.readString(outputDirectory.resolve("profiles/2-blocking-difference.html"));
    assertThat(pageHtml)
        .contains(
            "<h1>blocking relative to nio: CPU time per request</h1>",
            "Red</b>: blocking spends more time here than nio.",
            "href=\"../report.html#flame-graphs\"",
            "href=\"1-nio.html\"",
            "href=\"2-blocking.html\"",
            "-Da=&lt;b&gt;${title}");
  }
}
