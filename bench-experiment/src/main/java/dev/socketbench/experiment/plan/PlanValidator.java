package dev.socketbench.experiment.plan;

import static dev.socketbench.experiment.plan.Axis.BUFFER;
import static dev.socketbench.experiment.plan.Axis.CONNECTIONS;
import static dev.socketbench.experiment.plan.Axis.CORES;
import static dev.socketbench.experiment.plan.Axis.PIPELINE;
import static dev.socketbench.experiment.plan.Axis.REPLY;
import static dev.socketbench.experiment.plan.Axis.SERVER;
import static dev.socketbench.experiment.plan.Axis.TLS;
import static dev.socketbench.experiment.plan.Axis.WORKLOAD;
import static dev.socketbench.experiment.plan.Options.BYTES;
import static dev.socketbench.experiment.plan.Options.EXPECT;
import static dev.socketbench.experiment.plan.Options.HEADER;
import static dev.socketbench.experiment.plan.Options.PROGRAM;
import static dev.socketbench.experiment.plan.Options.SEND;

import dev.socketbench.core.ReplySizes;
import dev.socketbench.experiment.text.BadInputException;
import dev.socketbench.experiment.text.TextUtils;
import dev.socketbench.experiment.text.Units;
import dev.socketbench.experiment.value.Program;
import dev.socketbench.experiment.value.ServerAddress;
import dev.socketbench.experiment.value.TlsChoice;
import dev.socketbench.experiment.value.WorkloadKind;
import java.util.Collections;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.stream.Stream;

/** Rejects an invalid plan, or one that exceeds a limit, before the run starts. */
public final class PlanValidator {
  private static final int MAX_CLIENT_HOSTS = 64;
  private static final long MAX_HEADER_BYTES = 64 * 1024;

  /** The server keeps the replies to a whole pipeline in one array. */
  private static final long MAX_REPLY_BYTES = 1 << 30;

  /**
   * The connections that one trial of the connect workload opens at most. Each then holds a port in
   * TIME_WAIT, and connecting slows sharply once half of the ephemeral range is in use towards one
   * destination. It is also below the listen backlog, which a burst therefore cannot overflow.
   */
  public static final int MAX_RECONNECTS = 4000;

  /** Each wire needs an emulator process for the whole run. */
  private static final int MAX_WIRES = 64;

  private PlanValidator() {}

  /**
   * Resolves the defaults of {@code inputPlan}, validates the result and returns it.
   *
   * @param modelIds the ids of the models on the class path
   * @param memoryBytes this machine's memory, which is ignored if any host is remote
   */
  public static Plan validatePlan(Plan inputPlan, List<String> modelIds, long memoryBytes) {
    Plan plan = PlanDefaults.applyDefaults(inputPlan, modelIds);
    ServerTargets serverTargets = ServerTargets.of(plan);
    Hosts hosts = Hosts.of(plan);
    RestoredPlan.checkComplete(plan);
    plan.listSweeps()
        .forEach(sweep -> new SweepValidator(sweep).validateSweep(serverTargets, hosts, modelIds));
    checkUnusedSettings(plan, serverTargets);
    checkRunSettings(plan.getValues());
    TemplateChecker.WITHOUT_FILES.checkPlan(plan);
    // The later checks create every cell.
    checkTrialCount(plan);
    checkWireCount(plan);
    for (Sweep sweep : plan.listSweeps()) {
      streamLargestCells(sweep).forEach(cell -> checkCell(cell, sweep.values()));
    }
    if (!hosts.hasRemoteHost()) {
      checkMemory(plan, memoryBytes, 1);
    }
    return plan;
  }

  /** Rejects settings of the whole run that none of its sweeps uses. */
  private static void checkUnusedSettings(Plan plan, ServerTargets serverTargets) {
    SettingValues values = plan.getValues();
    List<SettingValues> sweepValuesList = plan.listSweeps().stream().map(Sweep::values).toList();
    if (sweepValuesList.stream()
        .noneMatch(sweepValues -> sweepValues.containsValue(WORKLOAD, WorkloadKind.HTTP))) {
      String reason = "applies only to --workload http";
      values.requireDefaults(
          reason, HEADER, Options.BODY, Options.EXPECT_STATUS, Options.EXPECT_BODY);
    }
    if (sweepValuesList.stream()
        .noneMatch(sweepValues -> sweepValues.containsValue(WORKLOAD, WorkloadKind.RAW))) {
      values.requireDefaults("applies only to --workload raw", SEND, EXPECT);
    }
    if (!values.hasSetting(PROGRAM)) {
      values.requireDefaults("applies only with --program", Options.READY);
    }
    if (sweepValuesList.stream()
        .noneMatch(sweepValues -> usesExternalTls(sweepValues, serverTargets))) {
      values.requireDefaults(
          "applies only to https://, or to a program or an address with --tls jdk; leave it out",
          Options.TRUST,
          Options.INSECURE);
    } else if (values.get(Options.INSECURE)) {
      values.requireDefaults("has no effect with --insecure; leave one out", Options.TRUST);
    }
  }

  private static boolean usesExternalTls(SettingValues sweepValues, ServerTargets serverTargets) {
    boolean hasExternalServer =
        !serverTargets.declaredServers().isEmpty()
            || sweepValues.anyMatch(SERVER, ServerAddress::isAddressName);
    return sweepValues.anyMatch(SERVER, ServerAddress::isHttps)
        || (hasExternalServer && sweepValues.containsValue(TLS, TlsChoice.JDK));
  }

  private static void checkRunSettings(SettingValues values) {
    Set<String> reservedNames =
        new HashSet<>(Set.of("all", Axis.SAME, ServerAddress.CONNECT_SERVER_NAME));
    for (Program program : values.listValues(PROGRAM)) {
      if (!reservedNames.add(program.name())) {
        throw values.createValidationError(
            PROGRAM, "the name " + program.name() + " is taken; choose another");
      }
    }
    if (String.join("", values.formatValues(HEADER)).length() > MAX_HEADER_BYTES) {
      throw values.createValidationError(HEADER, "the headers are longer than the limit of 64 KiB");
    }
    if (values.listValues(Options.CLIENT_HOSTS).size() > MAX_CLIENT_HOSTS) {
      throw values.createValidationError(
          Options.CLIENT_HOSTS, "the limit is " + MAX_CLIENT_HOSTS + " hosts");
    }
  }

  private static void checkTrialCount(Plan plan) {
    double trialCount = 0;
    for (Sweep sweep : plan.listSweeps()) {
      trialCount += sweep.estimateTrialsPerRound() * sweep.getRoundCount();
    }
    if (trialCount > Plan.MAX_TRIALS) {
      throw new BadInputException(
          "the plan has %s trials, and the limit is %s; use fewer --rounds or fewer values"
              .formatted(Units.formatDecimal(trialCount), Units.formatCount(Plan.MAX_TRIALS)));
    }
  }

  /**
   * Rejects a plan that needs too much of {@code memoryBytes}, with its sockets divided among
   * {@code hostCount} hosts.
   */
  public static void checkMemory(Plan plan, long memoryBytes, int hostCount) {
    for (Sweep sweep : plan.listSweeps()) {
      checkReplies(sweep.values(), memoryBytes);
      streamLargestCells(sweep)
          .forEach(cell -> checkBuffers(cell, sweep.values(), memoryBytes, hostCount));
    }
  }

  /** Returns the cells of {@code sweep}, with the maximum buffer size if it is a search. */
  private static Stream<Cell> streamLargestCells(Sweep sweep) {
    return sweep
        .streamCells()
        .map(cell -> sweep.isSearch() ? cell.with(BUFFER, sweep.getMaxBufferBytes()) : cell);
  }

  private static void checkWireCount(Plan plan) {
    long wireCount =
        plan.streamCells()
            .filter(cell -> cell.getLink().requiresWire())
            .map(cell -> List.of(cell.getLink(), cell.get(CORES)))
            .distinct()
            .count();
    if (wireCount > MAX_WIRES) {
      throw new BadInputException(
          "--link, --rtt, --loss and --cores combine into %s emulated networks, and the limit is %s; use fewer values"
              .formatted(Units.formatCount(wireCount), MAX_WIRES));
    }
  }

  private static void checkReplies(SettingValues values, long memoryBytes) {
    long replyBytes =
        Collections.max(values.listValues(PIPELINE))
            * values.listValues(REPLY).stream().mapToLong(ReplySizes::largest).max().orElseThrow();
    // They are kept on the heap and off it.
    long maxBytes = Math.min(MAX_REPLY_BYTES, memoryBytes / 8);
    if (replyBytes > maxBytes) {
      throw values.createValidationError(
          REPLY,
          "with --pipeline, one connection could have %s of replies outstanding, and the limit is %s"
              .formatted(
                  Units.formatApproximateSize((double) replyBytes),
                  Units.formatApproximateSize((double) maxBytes)));
    }
  }

  private static void checkBuffers(
      Cell cell, SettingValues values, long memoryBytes, int hostCount) {
    int socketCount = (cell.getSocketCount() + hostCount - 1) / hostCount;
    long bufferBytes = Math.max(cell.getBufferBytes(), cell.getServerBufferBytes());
    // A buffer for each socket and two for the payload, and a start time for each request in
    // flight.
    long requiredBytes =
        (socketCount + 2) * bufferBytes
            + cell.getConnectionCount() * cell.get(PIPELINE) * Long.BYTES / hostCount;
    if (requiredBytes > memoryBytes / 4) {
      throw values.createValidationError(
          BUFFER,
          "%s x %s needs %s on each side, and the limit is %s (a quarter of memory); use fewer --connections or a smaller --buffer"
              .formatted(
                  TextUtils.formatCount(socketCount, "connection"),
                  Units.formatSize(bufferBytes),
                  Units.formatApproximateSize((double) requiredBytes),
                  Units.formatApproximateSize(memoryBytes / 4.0)));
    }
  }

  private static void checkCell(Cell cell, SettingValues values) {
    if (cell.get(WORKLOAD) == WorkloadKind.WRITE_WRITE_READ && cell.getBufferBytes() < 2) {
      throw values.createValidationError(
          BUFFER, "write-write-read needs 2 bytes or more, one for each write");
    }
    if (cell.getWorkload().reconnects()) {
      if (values.hasSetting(BYTES) && cell.getExchangeBytes() == 0) {
        throw values.createValidationError(
            BYTES, "connections with 0 exchanges send nothing; use --duration");
      }
      long exchangeCount =
          values.hasSetting(BYTES) ? computeExchangeCount(values.get(BYTES), cell) : 1;
      if (exchangeCount * cell.getConnectionCount() > MAX_RECONNECTS) {
        throw values.createValidationError(
            values.hasSetting(BYTES) ? BYTES : CONNECTIONS,
            "a connect trial would open %s, and the limit is %s so that ports do not run out"
                .formatted(
                    TextUtils.formatCount(exchangeCount * cell.getConnectionCount(), "connection"),
                    Units.formatCount(MAX_RECONNECTS)));
      }
    }
  }

  /** Returns the minimum number of exchanges that transfer at least {@code totalBytes}. */
  public static long computeExchangeCount(long totalBytes, Cell cell) {
    return (totalBytes + cell.getExchangeBytes() - 1) / cell.getExchangeBytes();
  }
}
