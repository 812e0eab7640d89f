package dev.socketbench.cli;

import static dev.socketbench.experiment.plan.Axis.LINK;
import static org.assertj.core.api.Assertions.assertThat;

import dev.socketbench.experiment.plan.Cell;
import dev.socketbench.linux.SystemCommands;
import dev.socketbench.runner.host.LocalHost;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import org.junit.jupiter.api.Assumptions;

/** Skips a test that this machine cannot run, with the reason. In CI it fails instead. */
final class Prerequisites {
  static final boolean IS_CI = "true".equals(System.getenv("CI"));

  private Prerequisites() {}

  static void skipOrFailTest(String reason, boolean isExpectedInCi) {
    assertThat(isExpectedInCi && IS_CI).as("CI must be able to run this: " + reason).isFalse();
    Assumptions.abort(reason);
  }

  static String requireProgram(String programName) {
    Optional<String> executable = SystemCommands.findExecutable(programName);
    if (executable.isEmpty()) {
      skipOrFailTest(programName + " is not installed", true);
    }
    return executable.orElseThrow();
  }

  static void requireLinkEmulation() {
    try (LocalHost localHost = new LocalHost(List.of(), 0)) {
      localHost
          .findLinkSkipReason(Cell.DEFAULT.with(LINK, LINK.parse("1gbit")))
          .ifPresent(reason -> skipOrFailTest(reason, true));
    }
  }

  /** Not every container has the device. */
  static void requireWireEmulation() {
    requireLinkEmulation();
    if (!Files.isWritable(Path.of("/dev/net/tun"))) {
      skipOrFailTest("/dev/net/tun cannot be written", false);
    }
  }
}
