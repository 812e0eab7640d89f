package dev.socketbench.cli;

import static dev.socketbench.experiment.plan.Axis.LINK;
import static dev.socketbench.experiment.plan.Axis.RTT;

import dev.socketbench.api.internal.RunInfoFactory;
import dev.socketbench.core.IoModel;
import dev.socketbench.core.Transport;
import dev.socketbench.core.Tuning;
import dev.socketbench.experiment.plan.Axis;
import dev.socketbench.experiment.plan.Cell;
import dev.socketbench.experiment.text.TextUtils;
import dev.socketbench.experiment.text.Units;
import dev.socketbench.experiment.trial.Environment;
import dev.socketbench.linux.CpuTopology;
import dev.socketbench.linux.ProcFs;
import dev.socketbench.report.document.Block;
import dev.socketbench.report.document.Document;
import dev.socketbench.report.document.Table;
import dev.socketbench.runner.host.CpuPlan;
import dev.socketbench.runner.host.LocalHost;
import dev.socketbench.runner.host.WorkerCommand;
import dev.socketbench.runner.placement.HostCheck;
import dev.socketbench.support.TemporaryDirectories;
import dev.socketbench.worker.protocol.Message;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/** Builds the sections that {@code doctor} prints. */
final class DoctorReport {
  private static final long MAX_STUDY_CONNECTIONS = 16_000;

  private final List<Block> blocks = new ArrayList<>();

  Document toDocument() {
    String headline = "socketbench " + RunInfoFactory.getVersion() + " can start its workers.";
    return new Document("doctor", headline, List.of(), blocks);
  }

  /** Adds the models, limits and warnings of one worker's host. */
  void addWorkerSection(String workerName, HostCheck.HostReport hostReport) {
    Map<String, String> properties = hostReport.environment().facts();
    Message.HostInfo hostInfo = hostReport.capabilities();
    blocks.add(
        new Block.Heading(
            "%s: Java %s, %s".formatted(workerName, properties.get("java"), properties.get("os"))));
    List<List<String>> modelRows =
        IoModel.all().stream().map(model -> createModelRow(model, hostInfo)).toList();
    blocks.add(
        Table.of("", List.of("Model", "Runs", "Description, or why it cannot run"), 1, modelRows));
    String idleRoundTripTime = properties.get(Environment.IDLE_ROUND_TRIP);
    if (idleRoundTripTime != null) {
      addParagraph(
          "It reaches the server: idle round trip %s, MTU %s."
              .formatted(idleRoundTripTime, properties.getOrDefault("mtu", "unknown")));
    }
    List<List<String>> limitRows =
        listLimits(properties).stream().map(limit -> limit.toRow(properties)).toList();
    blocks.add(Table.of("", List.of("Limit", "Value", "Advice"), 1, limitRows));
    String cpuQuota = hostInfo.environment().get("cpuQuota");
    if (cpuQuota != null) {
      addParagraph(
          "A quota allows %s CPUs, shared by the server and the client if both run here. Throttled trials are marked. To avoid throttling, use a cpuset instead, or a quota of at least 2 CPUs."
              .formatted(cpuQuota));
    }
    if (hostInfo.timerResolutionNanos() >= Environment.COARSE_TIMER_NANOS) {
      addParagraph(
          "The timer moves in steps of %s, so --service-wait, --rate and --slo can be off by up to that much."
              .formatted(Units.formatNanos((double) hostInfo.timerResolutionNanos())));
    }
  }

  private void addParagraph(String text) {
    blocks.add(new Block.Paragraph(text));
  }

  private static List<String> createModelRow(IoModel model, Message.HostInfo hostInfo) {
    String unavailableReason =
        hostInfo.unavailableReasons().get(Message.HostInfo.formatKey(model.id(), Transport.TCP));
    boolean supportsUnixSockets =
        !hostInfo
            .unavailableReasons()
            .containsKey(Message.HostInfo.formatKey(model.id(), Transport.UNIX));
    return unavailableReason != null
        ? List.of(model.id(), "no", unavailableReason)
        : List.of(model.id(), supportsUnixSockets ? "tcp, unix" : "tcp", model.description());
  }

  private record Limit(String name, long recommendedValue, String remediation) {
    List<String> toRow(Map<String, String> properties) {
      String value = properties.get(name);
      if (value == null) {
        return List.of(name, Table.MISSING, "This system does not report it.");
      }
      return List.of(
          name,
          value,
          Long.parseLong(value) >= recommendedValue ? "Enough for every study." : remediation);
    }
  }

  private static List<Limit> listLimits(Map<String, String> properties) {
    String backlogLimitName =
        properties.containsKey("kern.ipc.somaxconn") ? "kern.ipc.somaxconn" : "net.core.somaxconn";
    return List.of(
        new Limit(
            "openFileLimit",
            MAX_STUDY_CONNECTIONS + 1024,
            "Each connection needs a file descriptor. For study scale, run: ulimit -n 20000"),
        new Limit(
            "threadLimit",
            2 * MAX_STUDY_CONNECTIONS,
            "A blocking model needs a thread per connection. Raise the lowest of ulimit -u,"
                + " TasksMax, kernel.pid_max and kernel.threads-max."),
        new Limit(
            backlogLimitName,
            Tuning.DEFAULT_BACKLOG,
            "It caps the listen backlog. A full backlog delays a connect by 1 s. To raise it: sysctl %s=4096"
                .formatted(backlogLimitName)),
        createBufferLimit("net.core.wmem_max"),
        createBufferLimit("net.core.rmem_max"));
  }

  private static Limit createBufferLimit(String name) {
    return new Limit(
        name, 1 << 20, "It caps --socket-buffer. To raise it: sysctl " + name + "=4194304");
  }

  /**
   * Adds the features and warnings of this machine, followed by {@code noiseDescription} if it was
   * measured.
   */
  void addLocalSection(LocalHost host, String javaHome, Optional<String> noiseDescription) {
    CpuPlan cpuPlan = host.getCpuPlan();
    String pinningDescription =
        "yes, up to " + TextUtils.formatCount(cpuPlan.getMaxCpusPerSide(), "CPU") + " per side";
    List<String> features =
        List.of(
            "Pinning (--cores): "
                + cpuPlan.findPinningError().map("no: "::concat).orElse(pinningDescription),
            "Emulated link (--link): " + describeEmulation(host, LINK, "1gbit"),
            "Delay and loss (--rtt, --loss): " + describeEmulation(host, RTT, "1ms"),
            "Kernel queues in deadlock evidence: "
                + (ProcFs.forCurrentSystem().readResidentBytes().isPresent()
                    ? "yes"
                    : "no: they need Linux"));
    List<String> warnings = listLocalWarnings(javaHome, cpuPlan);
    noiseDescription.ifPresent(warnings::add);
    blocks.add(new Block.Heading("For runs on this machine only"));
    blocks.add(new Block.BulletList(features));
    blocks.add(new Block.BulletList(warnings));
  }

  private static <T> String describeEmulation(LocalHost host, Axis<T> axis, String value) {
    Cell cell = Cell.DEFAULT.with(axis, axis.parse(value));
    return host.findLinkSkipReason(cell).map("no: "::concat).orElse("yes");
  }

  private static List<String> listLocalWarnings(String javaHome, CpuPlan cpuPlan) {
    List<String> warnings = new ArrayList<>();
    CpuTopology topology = new CpuTopology(ProcFs.forCurrentSystem());
    if (topology.isHeterogeneous()) {
      warnings.add(
          "The CPUs are of different kinds: %s. --cores auto uses %s per side, all of one kind where possible. A higher --cores may mix kinds."
              .formatted(
                  topology.describeCpuClasses().orElseThrow(), cpuPlan.getDefaultCpusPerSide()));
    }
    WorkerCommand.findLocalCollector(javaHome)
        .ifPresent(collector ->
            warnings.add(
                "The environment sets -XX:+%s, so workers use that collector instead of G1. To change it, unset JAVA_TOOL_OPTIONS, JDK_JAVA_OPTIONS and _JAVA_OPTIONS."
                    .formatted(collector)));
    if (!TemporaryDirectories.canLoadLibrariesFrom(TemporaryDirectories.getDefaultDirectory())) {
      warnings.add(
          "The temporary directory cannot be written, or is mounted noexec. "
              + TemporaryDirectories.findLibraryDirectory()
                  .map(directory -> "Native libraries go to " + directory + " instead.")
                  .orElse(
                      "No other directory works either, so native transports, --rtt, --loss and"
                          + " exact CPU times are unavailable. Set java.io.tmpdir."));
    }
    return warnings;
  }
}
