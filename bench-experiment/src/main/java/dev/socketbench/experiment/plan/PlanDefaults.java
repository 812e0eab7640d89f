package dev.socketbench.experiment.plan;

import static dev.socketbench.experiment.plan.Axis.BUFFER;
import static dev.socketbench.experiment.plan.Axis.CLIENT;
import static dev.socketbench.experiment.plan.Axis.REQUEST;
import static dev.socketbench.experiment.plan.Axis.RTT;
import static dev.socketbench.experiment.plan.Axis.SERVER;
import static dev.socketbench.experiment.plan.Axis.SERVICE_WAIT;
import static dev.socketbench.experiment.plan.Axis.WORK;
import static dev.socketbench.experiment.plan.Axis.WORKLOAD;
import static dev.socketbench.experiment.plan.Options.DURATION;
import static dev.socketbench.experiment.plan.Options.EXPECT;
import static dev.socketbench.experiment.plan.Options.SEND;
import static dev.socketbench.experiment.plan.Options.TRIAL_TIMEOUT;
import static dev.socketbench.experiment.plan.Options.VERSUS;
import static java.util.concurrent.TimeUnit.SECONDS;

import dev.socketbench.core.ServiceWaits;
import dev.socketbench.core.Transport;
import dev.socketbench.experiment.value.ServerAddress;
import dev.socketbench.experiment.value.WorkloadKind;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.stream.Stream;

/**
 * Resolves the defaults that depend on other settings, and expands {@code all}. It rejects nothing.
 */
final class PlanDefaults {
  /** At this ratio, a final maximum wait adds at most 5% to the trial's duration. */
  private static final int DURATION_TO_MAX_WAIT_RATIO = 20;

  private static final long MAX_WAIT_DEFAULT_NANOS = SECONDS.toNanos(10);

  /** TCP slow start takes up to 10 round trips, which is 5% of these. */
  private static final int ROUND_TRIPS_IN_STREAM = 200;

  private static final long MAX_STREAM_DEFAULT_NANOS = SECONDS.toNanos(60);

  /** Unlike the usual default servers, none of these runs a request on an event loop. */
  private static final List<String> WORK_SERVERS =
      List.of("blocking", "nio+pool:200", "nio+virtual");

  private PlanDefaults() {}

  /** A default that is applied earlier takes precedence over a later one. */
  static Plan applyDefaults(Plan inputPlan, List<String> modelIds) {
    Plan plan =
        applyDefaultDuration(inputPlan).withDerivedDefaults(PlanDefaults::deriveProtocolDefaults);
    List<String> declaredNames = ServerTargets.of(plan).listDeclaredNames();
    if (!declaredNames.isEmpty()) {
      plan = plan.withDefaults(SERVER, declaredNames);
    }
    if (plan.getValues().hasSetting(Options.CONNECT)) {
      // There is one server, so the clients are compared.
      plan = plan.withDefault(VERSUS, CLIENT.getName());
    }
    return plan.withDerivedDefaults(PlanDefaults::deriveWorkDefaults)
        .mapAxisValues(SERVER, modelNames -> expandAllKeyword(modelNames, modelIds))
        .mapAxisValues(CLIENT, modelNames -> expandAllKeyword(modelNames, modelIds));
  }

  /** Lengthens the default duration for mixes of waits, and for TCP slow start in streams. */
  private static Plan applyDefaultDuration(Plan plan) {
    long maxWaitNanos = 0;
    long streamRttNanos = 0;
    for (Sweep sweep : plan.listSweeps()) {
      for (ServiceWaits serviceWaits : sweep.values().listValues(SERVICE_WAIT)) {
        maxWaitNanos =
            Math.max(maxWaitNanos, serviceWaits.isMixed() ? serviceWaits.longestNanos() : 0);
      }
      if (sweep.values().containsValue(WORKLOAD, WorkloadKind.STREAM)) {
        streamRttNanos = Math.max(streamRttNanos, Collections.max(sweep.values().listValues(RTT)));
      }
    }
    long maxStreamNanos =
        Math.min(MAX_STREAM_DEFAULT_NANOS, plan.getValues().get(TRIAL_TIMEOUT) / 2);
    long durationNanos =
        Math.max(
            Math.min(ROUND_TRIPS_IN_STREAM * streamRttNanos, maxStreamNanos),
            Math.min(DURATION_TO_MAX_WAIT_RATIO * maxWaitNanos, MAX_WAIT_DEFAULT_NANOS));
    return durationNanos > DURATION.getDefaults().getFirst()
        ? plan.withDefault(DURATION, durationNanos)
        : plan;
  }

  private static SettingValues deriveProtocolDefaults(SettingValues values) {
    WorkloadKind workloadKind = inferWorkload(values);
    SettingValues defaults = new SettingValues();
    if (workloadKind.usesExternalProtocol()) {
      defaults.set(WORKLOAD, List.of(workloadKind));
      defaults.set(CLIENT, List.of(Axis.FASTEST));
      defaults.set(BUFFER, List.of(BUFFER.parse("64k")));
      // One running server has nothing to be compared with, so its run is as short as wrk's.
      boolean isSingleAddress =
          values.listValues(SERVER).size() == 1 && ServerAddress.isAddressName(values.get(SERVER));
      defaults.set(DURATION, List.of(DURATION.parse(isSingleAddress ? "1s" : "2s")));
    }
    if (values.hasSetting(Options.UNIX_SOCKET)) {
      defaults.set(Axis.TRANSPORT, List.of(Transport.UNIX));
    }
    RequestMix mix = values.get(Axis.MIX);
    if (!mix.isEmpty()) {
      // Without weighted requests, each value of --connections would measure the same traffic.
      return mix.countWeightedRequests() == 0
          ? defaults.set(Axis.CONNECTIONS, List.of(1L))
          : defaults;
    }
    return workloadKind == WorkloadKind.HTTP ? defaults.set(REQUEST, List.of("GET /")) : defaults;
  }

  private static WorkloadKind inferWorkload(SettingValues values) {
    if (values.hasSetting(WORKLOAD)) {
      return values.get(WORKLOAD);
    } else if (!values.isDefault(REQUEST)
        || !values.isDefault(Axis.MIX)
        || values.anyMatch(SERVER, ServerAddress::isHttp)) {
      return WorkloadKind.HTTP;
    }
    return values.hasSetting(SEND) || values.hasSetting(EXPECT)
        ? WorkloadKind.RAW
        : values.get(WORKLOAD);
  }

  private static SettingValues deriveWorkDefaults(SettingValues values) {
    SettingValues defaults = new SettingValues();
    return values.isDefault(WORK) ? defaults : defaults.set(SERVER, WORK_SERVERS);
  }

  /**
   * Replaces {@code all} with the models that {@code modelNames} does not list. Outside macOS,
   * kqueue would be skipped, which would fail a gate on all models.
   */
  private static List<String> expandAllKeyword(List<String> modelNames, List<String> modelIds) {
    List<String> otherModels = new ArrayList<>(modelIds);
    otherModels.removeAll(modelNames);
    if (!System.getProperty("os.name").startsWith("Mac")) {
      otherModels.remove("netty-kqueue");
    }
    return modelNames.stream()
        .flatMap(name -> name.equals("all") ? otherModels.stream() : Stream.of(name))
        .toList();
  }
}
