package dev.socketbench.experiment.plan;

import static dev.socketbench.experiment.plan.Axis.ARRIVALS;
import static dev.socketbench.experiment.plan.Axis.BUFFER;
import static dev.socketbench.experiment.plan.Axis.CLIENT;
import static dev.socketbench.experiment.plan.Axis.CORES;
import static dev.socketbench.experiment.plan.Axis.LINK;
import static dev.socketbench.experiment.plan.Axis.LOSS;
import static dev.socketbench.experiment.plan.Axis.RATE;
import static dev.socketbench.experiment.plan.Axis.REPLY;
import static dev.socketbench.experiment.plan.Axis.REQUEST;
import static dev.socketbench.experiment.plan.Axis.RTT;
import static dev.socketbench.experiment.plan.Axis.SERVER;
import static dev.socketbench.experiment.plan.Axis.SERVER_JAVA;
import static dev.socketbench.experiment.plan.Axis.SERVER_JVM;
import static dev.socketbench.experiment.plan.Axis.SERVICE_POOL;
import static dev.socketbench.experiment.plan.Axis.SERVICE_WAIT;
import static dev.socketbench.experiment.plan.Axis.TLS;
import static dev.socketbench.experiment.plan.Axis.TLS_RESUMPTION;
import static dev.socketbench.experiment.plan.Axis.WORK;
import static dev.socketbench.experiment.plan.Axis.WORKLOAD;
import static dev.socketbench.experiment.plan.Options.BYTES;
import static dev.socketbench.experiment.plan.Options.DURATION;
import static dev.socketbench.experiment.plan.Options.EXPECT;
import static dev.socketbench.experiment.plan.Options.PROGRAM;
import static dev.socketbench.experiment.plan.Options.REQUIRE;
import static dev.socketbench.experiment.plan.Options.SEARCH;
import static dev.socketbench.experiment.plan.Options.SEND;
import static dev.socketbench.experiment.plan.Options.SLO;
import static dev.socketbench.experiment.plan.Options.STALL_TIMEOUT;
import static dev.socketbench.experiment.plan.Options.TRIAL_TIMEOUT;
import static dev.socketbench.experiment.plan.Options.VERSUS;

import dev.socketbench.core.Arrivals;
import dev.socketbench.core.Transport;
import dev.socketbench.experiment.text.BadInputException;
import dev.socketbench.experiment.text.TextUtils;
import dev.socketbench.experiment.text.Units;
import dev.socketbench.experiment.value.HostSpec;
import dev.socketbench.experiment.value.RequestSyntax;
import dev.socketbench.experiment.value.ServerAddress;
import dev.socketbench.experiment.value.ServerTarget;
import dev.socketbench.experiment.value.TlsChoice;
import dev.socketbench.experiment.value.WorkloadKind;
import dev.socketbench.support.HandOff;
import java.util.Collections;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.OptionalLong;
import java.util.Set;
import java.util.stream.Stream;

/** Rejects the invalid combinations of settings in one sweep, whose defaults are resolved. */
final class SweepValidator {
  /** Every contender has two JVMs alive at once. */
  private static final int MAX_CONTENDERS = 32;

  /** The stall timeout must exceed the wait for a reply or a TCP retransmission. */
  private static final int MIN_STALL_TIMEOUT_RTTS = 5;

  private final Sweep sweep;
  private final SettingValues settingValues;
  private final Axis<?> comparedAxis;
  private final WorkloadKind workloadKind;

  SweepValidator(Sweep sweep) {
    this.sweep = sweep;
    settingValues = sweep.values();
    comparedAxis = sweep.getComparedAxis();
    workloadKind = settingValues.get(WORKLOAD);
  }

  void validateSweep(ServerTargets serverTargets, Hosts hosts, List<String> modelIds) {
    if (settingValues.isDefault(Axis.MIX)) {
      checkProtocol();
    } else {
      checkMix();
    }
    if (workloadKind.usesExternalProtocol()) {
      settingValues.requireDefaults(
          "does not apply to http and raw, where the request sets the message size; leave it out",
          BYTES,
          SEARCH);
    }
    checkAutoConnections();
    checkUnixSocket(hosts);
    if (hosts.clientsOnly()) {
      checkConnectOption();
    }
    checkServers(serverTargets, modelIds);
    checkHosts(hosts);
    checkService();
    if (settingValues.hasSetting(SLO)) {
      checkSlo();
    } else if (!settingValues.isDefault(ARRIVALS)) {
      checkArrivals();
    }
    checkComparison();
    checkTimeouts();
  }

  private void rejectSetting(Setting<?> setting, String message) {
    throw settingValues.createValidationError(setting, message);
  }

  private void checkProtocol() {
    boolean hasRequest = !settingValues.isDefault(REQUEST);
    if (settingValues.anyMatch(WORKLOAD, WorkloadKind::usesExternalProtocol)
        && settingValues.anyMatch(WORKLOAD, otherWorkload -> otherWorkload != workloadKind)) {
      rejectSetting(WORKLOAD, "http and raw each need a sweep of their own");
    } else if (workloadKind != WorkloadKind.HTTP
        && (hasRequest || settingValues.anyMatch(SERVER, ServerAddress::isHttp))) {
      rejectSetting(
          hasRequest ? REQUEST : SERVER,
          "asks for HTTP, so it cannot go with --workload %s"
              .formatted(WORKLOAD.format(workloadKind)));
    } else if (workloadKind == WorkloadKind.HTTP
        && settingValues.containsValue(REQUEST, RequestSyntax.NONE)) {
      rejectSetting(REQUEST, "the http workload needs a request, such as 'GET /'");
    } else if (workloadKind == WorkloadKind.RAW
        && !(settingValues.hasSetting(SEND) && settingValues.hasSetting(EXPECT))) {
      rejectSetting(
          settingValues.hasSetting(SEND) ? SEND : EXPECT,
          "the raw workload needs both --send and --expect");
    }
  }

  private void checkMix() {
    if (settingValues.anyMatch(WORKLOAD, workload -> workload != WorkloadKind.HTTP)) {
      rejectSetting(Axis.MIX, "asks for HTTP, so it cannot go with another --workload");
    }
    settingValues.requireDefaults("cannot go with --mix; add the request to the mix", REQUEST);
    if (settingValues.get(Axis.MIX).countWeightedRequests() == 0) {
      String reason = "applies to the weighted requests of a mix, and this one has none";
      settingValues.requireDefaults(reason, RATE, SLO);
      if (settingValues.anyMatch(Axis.CONNECTIONS, connectionCount -> connectionCount != 1)) {
        rejectSetting(Axis.CONNECTIONS, reason);
      }
    }
  }

  private void checkAutoConnections() {
    if (sweep.hasAutoConnections()
        && (!workloadKind.usesExternalProtocol()
            || comparedAxis.equals(Axis.CONNECTIONS)
            || settingValues.listValues(Axis.CONNECTIONS).size() > 1)) {
      rejectSetting(
          Axis.CONNECTIONS,
          "auto applies only to http and raw, and cannot be listed or compared; give numbers");
    }
  }

  private void checkUnixSocket(Hosts hosts) {
    if (!settingValues.hasSetting(Options.UNIX_SOCKET)) {
      return;
    } else if (settingValues.anyMatch(SERVER, name -> !ServerAddress.isHttp(name))) {
      rejectSetting(
          Options.UNIX_SOCKET, "needs a URL for each server, such as http://localhost/items");
    } else if (hosts.hasRemoteHost()
        || settingValues.containsValue(Axis.TRANSPORT, Transport.TCP)) {
      rejectSetting(Options.UNIX_SOCKET, "cannot go with a remote host or --transport tcp");
    }
  }

  /** Rejects settings that would skip every cell, since {@code --connect} has only one server. */
  private void checkConnectOption() {
    String reason = "cannot apply to someone else's echo server (--connect); leave it out";
    for (Axis<?> axis : Axis.ALL) {
      boolean isClientSetting =
          workloadKind.usesExternalProtocol() && ServerTargets.PROTOCOL_AXES.contains(axis);
      if (axis.hasTrait(Axis.Trait.REQUIRES_MODEL_SERVER) && axis != SERVER && !isClientSetting) {
        settingValues.requireDefaults(reason, axis);
      }
    }
    settingValues.requireDefaults(
        reason,
        Options.SERVER_HOST,
        Options.SERVER_ADDRESS,
        Options.DATA_PORTS,
        PROGRAM,
        Options.PROFILE);
    if (settingValues.containsValue(TLS, TlsChoice.OPENSSL)) {
      rejectSetting(TLS, "openssl chooses our own server's provider; with --connect use jdk");
    } else if (!settingValues
        .listValues(SERVER)
        .equals(List.of(ServerAddress.CONNECT_SERVER_NAME))) {
      rejectSetting(SERVER, reason);
    } else if (comparedAxis.equals(SERVER)) {
      rejectSetting(VERSUS, "--connect has one server; compare something else, such as client");
    } else if (settingValues.containsValue(CLIENT, Axis.SAME)) {
      rejectSetting(
          CLIENT, "same needs one of our server models, and --connect has none; name a model");
    }
  }

  private void checkServers(ServerTargets serverTargets, List<String> modelIds) {
    Set<String> serverNames = new LinkedHashSet<>(modelIds);
    serverNames.addAll(serverTargets.listDeclaredNames());
    for (String name : settingValues.listValues(SERVER)) {
      if (resolveServer(serverTargets, name) instanceof ServerTarget.Model) {
        continue;
      }
      serverNames.add(name);
      if (settingValues.containsValue(CLIENT, Axis.SAME)) {
        rejectSetting(
            CLIENT,
            "same needs one of our server models, and cannot match %s; name a model"
                .formatted(name));
      } else if (List.of(SERVER_JVM, SERVER_JAVA).contains(comparedAxis)) {
        rejectSetting(
            VERSUS,
            "%s has no effect on %s; give one --program for each value instead"
                .formatted(comparedAxis.getOptionName(), name));
      }
    }
    checkModels(SERVER, serverNames.stream(), "all");
    checkModels(CLIENT, Stream.concat(modelIds.stream(), Stream.of(Axis.FASTEST)), Axis.SAME);
  }

  private ServerTarget resolveServer(ServerTargets serverTargets, String name) {
    try {
      return serverTargets.resolveServer(name);
    } catch (BadInputException e) {
      throw settingValues.createValidationError(SERVER, String.valueOf(e.getMessage()));
    }
  }

  private void checkModels(Axis<String> axis, Stream<String> modelIds, String keyword) {
    List<String> knownNames = Stream.concat(modelIds, Stream.of(keyword)).toList();
    for (String name : settingValues.listValues(axis)) {
      String modelId = axis.equals(SERVER) ? HandOff.getBaseModelId(name) : name;
      if (knownNames.contains(name) || (knownNames.contains(modelId) && !modelId.equals(keyword))) {
        continue;
      }
      if (modelId.contains("+") || modelId.equals(keyword)) {
        rejectSetting(
            axis,
            "%s is not accepted; a server can be MODEL+virtual or MODEL+pool:N, with up to %s threads, as in nio+pool:200"
                .formatted(TextUtils.quoteValue(name), Units.formatCount(HandOff.MAX_THREADS)));
      }
      rejectSetting(
          axis,
          String.valueOf(
              TextUtils.createUnknownNameError("model", modelId, knownNames).getMessage()));
    }
  }

  private void checkHosts(Hosts hosts) {
    if (!hosts.hasRemoteHost()) {
      settingValues.requireDefaults(
          "applies only with --server-host or --client-hosts", Options.SERVER_ADDRESS);
      return;
    }
    String reason = "cannot be emulated between hosts, which use the real network; leave it out";
    settingValues.requireDefaults(reason, LINK, RTT, LOSS);
    if (settingValues.anyMatch(CORES, cores -> cores.findCount().isPresent())) {
      rejectSetting(
          CORES,
          "does not apply across hosts, where each side uses all of its host's CPUs; leave it out");
    }
    if (hosts.server() instanceof HostSpec.Agent) {
      reason =
          "an agent does not accept commands, code or JVM settings from the network; use an ssh://"
              + " host";
      settingValues.requireDefaults(
          reason, PROGRAM, WORK, Options.CLASS_PATH, SERVER_JVM, SERVER_JAVA);
    }
    if (hosts.listWorkerHosts().stream().anyMatch(HostSpec.Agent.class::isInstance)) {
      reason =
          "an agent does not accept this from the network; pass it to socketbench agent instead";
      settingValues.requireDefaults(reason, Axis.JAVA, Options.JVM_OPTION);
    }
  }

  private void checkService() {
    boolean canReconnect =
        settingValues.containsValue(WORKLOAD, WorkloadKind.CONNECT)
            || workloadKind.usesExternalProtocol();
    boolean usesTls =
        settingValues.anyMatch(TLS, tlsChoice -> tlsChoice != TlsChoice.OFF)
            || settingValues.anyMatch(SERVER, ServerAddress::isHttps);
    if (!settingValues.isDefault(REPLY)
        && !settingValues.containsValue(WORKLOAD, WorkloadKind.RPC)) {
      rejectSetting(REPLY, "applies only to --workload rpc");
    } else if (settingValues.containsValue(TLS_RESUMPTION, true) && !(canReconnect && usesTls)) {
      rejectSetting(TLS_RESUMPTION, "applies only to --workload connect, http or raw, with TLS");
    } else if (settingValues.anyMatch(SERVICE_POOL, OptionalLong::isPresent)
        && settingValues.isDefault(SERVICE_WAIT)) {
      rejectSetting(SERVICE_POOL, "limits only --service-wait; give that too, or leave this out");
    }
  }

  private void checkSlo() {
    if (settingValues.anyMatch(RATE, OptionalLong::isPresent)) {
      rejectSetting(SLO, "chooses the rates itself; leave --rate out");
    } else if (settingValues.hasSetting(BYTES)) {
      rejectSetting(SLO, "tries each rate for --duration; leave --bytes out");
    } else if (sweep.isSearch()) {
      rejectSetting(SLO, "cannot go with --search; give each its own sweep");
    } else if (settingValues.containsValue(WORKLOAD, WorkloadKind.STREAM)) {
      rejectSetting(SLO, "the stream workload has no replies, and so no latency");
    } else if (settingValues.containsValue(WORKLOAD, WorkloadKind.CONNECT)) {
      rejectSetting(SLO, "the connect workload would run out of ports; use --rate");
    }
  }

  private void checkArrivals() {
    OptionalLong minRate =
        settingValues.listValues(RATE).stream().flatMapToLong(OptionalLong::stream).min();
    if (minRate.isEmpty()) {
      rejectSetting(ARRIVALS, "applies only with --rate or --slo");
    }
    long ratePerSecond = minRate.getAsLong();
    int burstSize =
        settingValues.listValues(ARRIVALS).stream().mapToInt(Arrivals::burst).max().orElseThrow();
    double periodNanos = 1e9 * burstSize / ratePerSecond;
    if (burstSize > 1
        && !settingValues.hasSetting(BYTES)
        && periodNanos > settingValues.get(DURATION)) {
      rejectSetting(
          ARRIVALS,
          "at --rate %s, a burst of %s comes only every %s; use a --duration at least that long"
              .formatted(
                  ratePerSecond, Units.formatCount(burstSize), Units.formatNanos(periodNanos)));
    }
  }

  private void checkComparison() {
    int contenderCount = settingValues.listValues(comparedAxis).size();
    if (settingValues.hasSetting(REQUIRE) && sweep.isSearch()) {
      rejectSetting(REQUIRE, "cannot be used with --search");
    } else if (settingValues.hasSetting(REQUIRE) && contenderCount < 2) {
      String optionName = comparedAxis.getOptionName();
      rejectSetting(
          REQUIRE,
          "needs a baseline and a contender; give %s two values or more".formatted(optionName));
    } else if (comparedAxis.equals(WORKLOAD)
        && settingValues.containsValue(WORKLOAD, WorkloadKind.CONNECT)
        && settingValues.anyMatch(WORKLOAD, otherWorkload -> otherWorkload != workloadKind)) {
      rejectSetting(
          VERSUS,
          "connect is measured in connections and the other workloads in bytes, so they cannot be"
              + " compared; choose another option to compare");
    } else if (sweep.isSearch() && comparedAxis.equals(BUFFER)) {
      rejectSetting(
          SEARCH, "chooses the message sizes itself, so it cannot go with --versus buffer");
    } else if (contenderCount > MAX_CONTENDERS) {
      rejectSetting(
          comparedAxis,
          "the option being compared may have %s values at most".formatted(MAX_CONTENDERS));
    }
  }

  private void checkTimeouts() {
    long minStallNanos = MIN_STALL_TIMEOUT_RTTS * Collections.max(settingValues.listValues(RTT));
    if (minStallNanos > settingValues.get(STALL_TIMEOUT)) {
      rejectSetting(
          RTT,
          "needs a --stall-timeout of at least %s".formatted(STALL_TIMEOUT.format(minStallNanos)));
    } else if (!settingValues.hasSetting(BYTES)
        && settingValues.get(DURATION) >= settingValues.get(TRIAL_TIMEOUT)) {
      String timeoutText = TRIAL_TIMEOUT.format(settingValues.get(TRIAL_TIMEOUT));
      rejectSetting(
          DURATION, "must be shorter than --trial-timeout, which is %s".formatted(timeoutText));
    }
  }
}
