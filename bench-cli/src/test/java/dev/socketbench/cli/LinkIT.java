package dev.socketbench.cli;

import static org.assertj.core.api.Assertions.assertThat;

import dev.socketbench.experiment.trial.HistogramCodec;
import dev.socketbench.experiment.trial.SizeBoundaries;
import java.net.NetworkInterface;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;

/** The emulated network, and the search for the size that deadlocks. */
class LinkIT extends JarTest {
  @InCi
  @Test
  void linkLimitsRateAndIsRemovedWhenRunIsKilled() throws Exception {
    Prerequisites.requireLinkEmulation();
    List<String> initialInterfaces =
        NetworkInterface.networkInterfaces().map(NetworkInterface::getName).toList();
    ChildProcess runProcess =
        startJar(
            "run --out r --server nio,blocking --connections 1 --buffer 8k --link 100mbit --slice"
                + " 50ms --rounds 50 --warmup 0");
    awaitTrials(1);
    List<ProcessHandle> descendants = runProcess.process().descendants().toList();
    assertThat(NetworkInterface.networkInterfaces().map(NetworkInterface::getName))
        .containsExactlyElementsOf(initialInterfaces);
    runProcess.process().destroyForcibly();
    awaitTermination(descendants);
    assertThat(readTrials().get(0).result().getBytesPerSecond())
        .as("no faster than the wire")
        .isBetween(1.0, 12.5e6);
    assertThat(
            HistogramCodec.decodeHistogram(readTrials().get(0).result().getEncodedLatency())
                .getMinValue())
        .as("8 KiB, less the bucket's two frames, take this long even on an idle machine")
        .isGreaterThan(400_000);
    assertThat(readTrials().get(0).result().sessions().slices().exchanges()).hasSize(10);
  }

  @InCi
  @Test
  @EnabledOnOs(value = OS.LINUX, disabledReason = "the size that deadlocks is Linux's")
  void deadlockSearchBracketsThresholdSize() throws Exception {
    runInProcess(
            "run --out ./r --search on --server nio --connections 1 --socket-buffer 8k --buffer"
                + " 16k,128k"
                + SHORT_RUN_OPTIONS)
        .assertExitCode(0);
    SizeBoundaries boundaries = new SizeBoundaries(readTrials());
    assertThat(boundaries.findMinDeadlockSize().getAsLong())
        .isBetween(16_385L, 98_304L)
        .isGreaterThan(boundaries.findMaxFastSize().getAsLong());
    int trialCount = readTrials().size();
    runInProcess("run --resume ./r").assertExitCode(0);
    assertThat(readTrials()).hasSize(trialCount);
  }
}
