package dev.socketbench.worker;

import static java.util.stream.Collectors.joining;

import com.sun.management.OperatingSystemMXBean;
import com.sun.management.UnixOperatingSystemMXBean;
import dev.socketbench.core.IoModel;
import dev.socketbench.core.TlsModel;
import dev.socketbench.core.Transport;
import dev.socketbench.experiment.text.Units;
import dev.socketbench.experiment.trial.Environment;
import dev.socketbench.experiment.trial.Outcome;
import dev.socketbench.linux.ControlGroup;
import dev.socketbench.linux.CpuTopology;
import dev.socketbench.linux.ProcFs;
import dev.socketbench.linux.ThreadLimit;
import dev.socketbench.linux.WallClock;
import dev.socketbench.worker.protocol.ChildJvm;
import dev.socketbench.worker.protocol.Message;
import java.lang.management.ManagementFactory;
import java.lang.management.MemoryManagerMXBean;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;

/**
 * Collects properties of this JVM and host. Results may be published, so it omits host names, user
 * names and paths.
 */
final class HostInfoCollector {
  private static final List<String> SYSCTLS =
      List.of("net.core.wmem_max", "net.core.rmem_max", "net.ipv4.tcp_congestion_control");

  private HostInfoCollector() {}

  /** Called only for runs that use TLS, because the check may load a native library. */
  static Message checkTls(Message.CheckTls request) {
    return TlsModel.whyNot(
            ModelRegistry.findModel(request.model()).orElseThrow(), request.provider())
        .<Message>map(reason ->
            new Message.Failed(Outcome.SKIPPED, request.model() + " cannot run: " + reason))
        .orElse(new Message.Done());
  }

  static Message.HostInfo collectHostInfo(List<String> modelIds) {
    ProcFs procFs = ProcFs.forCurrentSystem();
    var operatingSystem = ManagementFactory.getPlatformMXBean(OperatingSystemMXBean.class);
    Map<String, String> properties = new LinkedHashMap<>();
    properties.put(
        "os",
        operatingSystem.getName()
            + " "
            + operatingSystem.getVersion().replaceFirst("[-+].*", "")
            + " "
            + operatingSystem.getArch());
    procFs.readCpuModel().ifPresent(model -> properties.put("cpu", model));
    properties.put("usableCpus", String.valueOf(Runtime.getRuntime().availableProcessors()));
    new CpuTopology(procFs)
        .describeCpuClasses()
        .ifPresent(cpuDescription -> properties.put("cpus", cpuDescription));
    ControlGroup.CURRENT
        .readCpuQuota()
        .ifPresent(quota -> properties.put("cpuQuota", Units.formatDecimal(quota)));
    properties.put(
        "memory", Units.formatApproximateSize((double) operatingSystem.getTotalMemorySize()));
    properties.put(
        "java", System.getProperty("java.version") + " " + System.getProperty("java.vendor"));
    properties.put(
        "collector",
        ManagementFactory.getGarbageCollectorMXBeans().stream()
            .map(MemoryManagerMXBean::getName)
            .collect(joining(", ")));
    properties.put(
        "maxHeap", Units.formatApproximateSize((double) Runtime.getRuntime().maxMemory()));
    // The class archive is omitted, so that runs with and without it are comparable.
    properties.put(
        "jvmArguments",
        JvmArgumentRedactor.redactArguments(
            ManagementFactory.getRuntimeMXBean().getInputArguments().stream()
                .filter(argument -> !ChildJvm.isArchiveOption(argument))
                .toList()));
    // Rounded to milliseconds, so that workers on one machine report the same value.
    long timerResolutionNanos = WallClock.measureTimerResolutionNanos();
    properties.put(
        "timerStep",
        timerResolutionNanos < Environment.COARSE_TIMER_NANOS
            ? "under 1 ms"
            : Math.round(timerResolutionNanos / 1e6) + " ms");
    long fileLimit =
        operatingSystem instanceof UnixOperatingSystemMXBean unixSystem
            ? unixSystem.getMaxFileDescriptorCount()
            : 0;
    if (fileLimit > 0) {
      properties.put("openFileLimit", String.valueOf(fileLimit));
    }
    Optional<Long> threadLimit = ThreadLimit.of(procFs).map(ThreadLimit::maxThreads);
    threadLimit.ifPresent(limit -> properties.put("threadLimit", String.valueOf(limit)));
    Optional<String> backlogLimit = procFs.readBacklogLimit();
    backlogLimit.ifPresent(limit ->
        properties.put(ProcFs.isLinux() ? "net.core.somaxconn" : "kern.ipc.somaxconn", limit));
    SYSCTLS.forEach(sysctlName ->
        procFs.readSysctl(sysctlName).ifPresent(value -> properties.put(sysctlName, value)));

    Map<String, String> unavailableReasons = new LinkedHashMap<>();
    for (String modelId : modelIds) {
      Optional<IoModel> model = ModelRegistry.findModel(modelId);
      model.ifPresent(ioModel -> properties.putAll(new TreeMap<>(ioModel.facts())));
      for (Transport transport : Transport.values()) {
        (model.isPresent()
                ? model.get().whyUnavailable(transport)
                : Optional.of("it is not on this host's class path"))
            .ifPresent(reason ->
                unavailableReasons.put(Message.HostInfo.formatKey(modelId, transport), reason));
      }
    }
    return new Message.HostInfo(
        properties,
        fileLimit > 0 ? fileLimit : Long.MAX_VALUE,
        threadLimit.orElse(Long.MAX_VALUE),
        operatingSystem.getTotalMemorySize(),
        Runtime.getRuntime().maxMemory(),
        timerResolutionNanos,
        backlogLimit.map(Long::parseLong).orElse(Long.MAX_VALUE),
        unavailableReasons);
  }
}
