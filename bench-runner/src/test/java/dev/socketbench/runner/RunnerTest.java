package dev.socketbench.runner;

import static dev.socketbench.experiment.plan.Axis.CLIENT;
import static dev.socketbench.experiment.plan.Axis.RATE;
import static dev.socketbench.experiment.plan.Axis.SERVER;
import static dev.socketbench.experiment.plan.Axis.TLS;
import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.within;

import dev.socketbench.experiment.plan.Axis;
import dev.socketbench.experiment.plan.Options;
import dev.socketbench.experiment.plan.Plan;
import dev.socketbench.experiment.plan.PlanFile;
import dev.socketbench.experiment.store.ResultDirectory;
import dev.socketbench.experiment.store.Results;
import dev.socketbench.experiment.store.RunInfo;
import dev.socketbench.experiment.text.Json;
import dev.socketbench.experiment.trial.Capacity;
import dev.socketbench.experiment.trial.Environment;
import dev.socketbench.experiment.trial.HistogramCodec;
import dev.socketbench.experiment.trial.Measurement;
import dev.socketbench.experiment.trial.Outcome;
import dev.socketbench.experiment.trial.Trial;
import dev.socketbench.experiment.trial.WarningType;
import dev.socketbench.experiment.value.SliceLength;
import dev.socketbench.runner.placement.Placement;
import dev.socketbench.worker.protocol.Message;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Instant;
import java.time.InstantSource;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.locks.LockSupport;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;
import tools.jackson.databind.ObjectMapper;
import tools.jackson.databind.node.ObjectNode;

/** Whole runs on real sockets, with workers in this JVM. */
class RunnerTest {
  private static final String TWO_SERVER_SETTINGS =
      "server: [blocking, nio], client: nio, connections: 2, buffer: 64, ";

  /** An explicit slice length applies regardless of the machine's speed. */
  private static final String SLICED_SETTINGS =
      TWO_SERVER_SETTINGS + "slice: 20ms, duration: 500ms, ";

  /**
   * At the initial rate a probe has one request. A single request cannot fall behind the rate, so
   * that probe meets the SLO even on a busy machine.
   */
  private static final String CAPACITY_SETTINGS =
      "server: [blocking, nio], client: nio, connections: 1, buffer: 64, slo: p50=10s, duration:"
          + " 15ms, service-wait: 20ms";

  @TempDir Path outputDirectory;
  private final InProcessWorkers workers = new InProcessWorkers();
  private final List<Trial> trials = new ArrayList<>();
  private StoppingRule stoppingRule = (_, _, _) -> List.of();
  private InstantSource clock = InstantSource.system();

  private void runPlan(String settings) throws Exception {
    Plan plan =
        PlanFile.parse("{" + settings + "}", "plan")
            .withDefault(Options.SLICE, SliceLength.AUTO)
            .withDefault(Options.WARMUP, 0L)
            .withDefaultRounds(1);
    runPlan(
        ResultDirectory.create(
            outputDirectory,
            new RunInfo("1", "now", null, "", 1, plan, List.of(), List.of(), List.of())));
  }

  private void runPlan(ResultDirectory resultDirectory) throws Exception {
    try (resultDirectory;
        Placement placement = new Placement(resultDirectory.getResults().run().plan(), workers)) {
      new Runner(resultDirectory.getResults(), placement, stoppingRule, clock)
          .run(
              resultDirectory,
              trial -> {
                resultDirectory.appendTrial(trial);
                trials.add(trial);
              },
              (_, _) -> {});
    }
  }

  private List<String> listOutcomes(Axis<?> axis) {
    return trials.stream()
        .map(trial -> axis.formatCellValue(trial.cell()) + " " + trial.result().getOutcome())
        .toList();
  }

  @Test
  void contendersAlternateAndTrialsStoreSlices() throws Exception {
    runPlan(SLICED_SETTINGS + "rounds: 2");

    assertThat(Results.read(outputDirectory).trials())
        .hasSize(4)
        .allSatisfy(trial -> {
          Measurement result = trial.result();
          assertThat(result.sessions().slices().exchanges()).hasSize(24);
          assertThat(Arrays.stream(result.sessions().slices().exchanges()).sum())
              .isEqualTo(result.getExchangeCount());
          assertThat(HistogramCodec.decodeHistogram(result.getEncodedLatency()).getTotalCount())
              .as("the lead-in is left out")
              .isEqualTo(result.getExchangeCount());
          assertThat(Arrays.stream(result.sessions().slices().elapsedMicros()).sum())
              .isCloseTo(result.getElapsedNanos() / 1000, within(24L));
          assertThat(result.sessions().untimed().leadInNanos()).isPositive();
        });
    long[] firstStartMicros = trials.get(0).result().sessions().slices().startMicros();
    long[] secondStartMicros = trials.get(1).result().sessions().slices().startMicros();
    assertThat(firstStartMicros[0]).isLessThan(secondStartMicros[23]);
    assertThat(secondStartMicros[0]).isLessThan(firstStartMicros[23]);
    assertThat(workers.startedSides)
        .as("fresh servers in each round, and one client")
        .containsExactlyInAnyOrder("server", "server", "server", "server", "client");
  }

  /**
   * Makes the nio server report compilation in its first {@code sessionCount} timed sessions, and
   * no JIT activity anywhere else. Resident growth is the index of the timed session, from 1.
   */
  private void simulateCompilation(int sessionCount) {
    AtomicBoolean isTimedSession = new AtomicBoolean();
    AtomicInteger sessionIndex = new AtomicInteger();
    workers.interceptor =
        (side, cell, request) -> {
          if (request instanceof Message.Listen listenRequest) {
            isTimedSession.set(
                listenRequest.cell().getConnectionCount() == 2); // The warm-up uses 8 connections.
          }
          // The real JIT of the test JVM is rarely idle, so each pause would reach its timeout.
          return request instanceof Message.AwaitJit
              ? Optional.of(new Message.Done())
              : Optional.empty();
        };
    ObjectMapper jsonMapper = Json.MAPPER;
    workers.replyRewriter =
        (cell, reply) -> {
          ObjectNode replyNode = jsonMapper.valueToTree(reply);
          if (!(replyNode.get("usage") instanceof ObjectNode usageNode)) {
            return reply;
          }
          usageNode.put("jitMillis", 0);
          if (reply instanceof Message.ClientMeasurement && !isTimedSession.get()) {
            // Ends the warm-up at any machine speed.
            replyNode.withObject("traffic").put("exchanges", 20_000);
          }
          // On a slow machine, the real durations would exhaust the time limit for repeats.
          for (var windowNode : replyNode.path("windows")) {
            ((ObjectNode) windowNode).put("elapsedNanos", 10_000_000);
          }
          if (reply instanceof Message.ServerMeasurement
              && isTimedSession.get()
              && cell.get(SERVER).equals("nio")) {
            usageNode.put("residentGrowthBytes", sessionIndex.incrementAndGet());
            usageNode.put("jitMillis", sessionIndex.get() <= sessionCount ? 1_000_000 : 0);
          }
          return jsonMapper.convertValue(replyNode, reply.getClass());
        };
  }

  @ParameterizedTest
  @CsvSource({
    "10ms, 400ms,  2,  2,  2, false",
    "off,  400ms,  2,  0,  2, false",
    "10ms, 400ms, 99, 12, 12, true",
    "10ms,     0,  2,  0,  0, true"
  })
  void sessionWithCompilationIsRepeatedForAllItsContenders(
      String sliceLength,
      String warmUpDuration,
      int compilingSessionCount,
      int expectedBlockingRepeats,
      int expectedNioRepeats,
      boolean expectedWarning)
      throws Exception {
    simulateCompilation(compilingSessionCount);
    runPlan(
        TWO_SERVER_SETTINGS
            + "duration: 20ms, slice: "
            + sliceLength
            + ", warmup: "
            + warmUpDuration);

    List<Measurement> results =
        Results.read(outputDirectory).trials().stream().map(Trial::result).toList();
    assertThat(results)
        .extracting(result -> result.sessions().untimed().repeatedSessions())
        .containsExactly(expectedBlockingRepeats, expectedNioRepeats);
    assertThat(results)
        .extracting(result -> result.hasWarning(WarningType.COMPILING))
        .containsExactly(false, expectedWarning);
    assertThat(results.get(1).server().memory().residentGrowthBytes()).isEqualTo(1);
  }

  @Test
  void capacitySearchStoresOneTrialWithAllProbes() throws Exception {
    runPlan(CAPACITY_SETTINGS);
    assertThat(Results.read(outputDirectory).trials())
        .hasSize(2)
        .allSatisfy(trial -> {
          Capacity capacity = trial.result().capacity();
          assertThat(trial.result().isOk()).isTrue();
          assertThat(trial.cell().get(RATE)).isEmpty();
          assertThat(capacity.perSecond()).as("the capacity").isPositive();
          assertThat(capacity.findLowestFailedProbe()).as("a rate above the capacity").isPresent();
          assertThat(capacity.probes()).filteredOn(Capacity.Probe::met).hasSizeGreaterThan(1);
        });
  }

  @Test
  void sharedClientRestartsAfterCrashInProbe() throws Exception {
    AtomicBoolean wasKilled = new AtomicBoolean();
    workers.interceptor =
        (side, cell, request) -> {
          if (isProbe(request) && !wasKilled.getAndSet(true)) {
            throw new IOException("killed");
          }
          return Optional.empty();
        };
    runPlan(CAPACITY_SETTINGS);
    assertThat(trials)
        .extracting(trial -> trial.result().getOutcome())
        .containsExactly(Outcome.ERROR, Outcome.OK);
    assertThat(trials).allMatch(trial -> trial.cell().get(RATE).isEmpty());
    assertThat(trials.get(1).result().capacity().perSecond()).isPositive();
  }

  @Test
  void interruptedSearchStoresNoCapacity() {
    Thread coordinatorThread = Thread.currentThread();
    workers.interceptor =
        (side, cell, request) -> {
          if (isProbe(request)) {
            coordinatorThread.interrupt();
          }
          return Optional.empty();
        };
    assertThatThrownBy(() -> runPlan(CAPACITY_SETTINGS)).isInstanceOf(InterruptedException.class);
    assertThat(Results.read(outputDirectory).trials()).isEmpty();
  }

  private static boolean isProbe(Message request) {
    return request instanceof Message.Connect connectRequest
        && connectRequest.cell().get(RATE).isPresent();
  }

  @ParameterizedTest
  @ValueSource(ints = {-3600, 3600})
  void startTimeIsAdjustedForWorkerClockOffset(int clockOffsetSeconds) throws Exception {
    workers.hostName = "ssh://far";
    clock = () -> Instant.now().minusSeconds(clockOffsetSeconds);
    List<Long> secondsUntilStart = new CopyOnWriteArrayList<>();
    workers.interceptor =
        (side, cell, request) -> {
          if (request instanceof Message.RunSchedule scheduleRequest) {
            long startDelaySeconds =
                scheduleRequest.startEpochNanos() / 1_000_000_000 - Instant.now().getEpochSecond();
            secondsUntilStart.add(startDelaySeconds);
            if (startDelaySeconds > 60) {
              throw new IOException("would wait for an hour");
            }
          }
          return Optional.empty();
        };
    runPlan(TWO_SERVER_SETTINGS + "slice: 10ms, duration: 60ms");
    assertThat(secondsUntilStart)
        .hasSize(3)
        .allMatch(startDelaySeconds -> Math.abs(startDelaySeconds) < 60);
    assertThat(trials)
        .hasSize(2)
        .allSatisfy(trial ->
            assertThat(trial.result().sessions().slices().startMicros()[0])
                .as("counted from the start of the run, on our clock")
                .isBetween(0L, 600_000_000L));
  }

  @Test
  void tlsRunStoresCipherAndCalibrationButNoKey() throws Exception {
    runPlan(
        TWO_SERVER_SETTINGS
            + "tls: [jdk, openssl], workload: rpc, reply: 300, service-cpu: 10us, bytes: 640, idle:"
            + " 1");

    assertThat(listOutcomes(TLS))
        .containsExactlyInAnyOrder("jdk ok", "jdk ok", "openssl skipped", "openssl skipped");
    assertThat(trials)
        .filteredOn(trial -> trial.result().isOk())
        .allSatisfy(trial -> {
          assertThat(trial.result().connections().tls())
              .isEqualTo("TLSv1.3 TLS_AES_128_GCM_SHA256");
          assertThat(trial.result().getBytes()).isEqualTo(2 * 640);
          assertThat(trial.result().traffic().replyBytes()).isEqualTo(2 * 10 * 300);
        });
    assertThat(Files.readString(outputDirectory.resolve("run.json")))
        .containsOnlyOnce(Environment.WORK_STEPS_PER_MICROSECOND)
        .doesNotContainIgnoringCase("key");
  }

  @Test
  void unslicedContendersUseSeparateClients() throws Exception {
    runPlan(TWO_SERVER_SETTINGS + "slice: off, duration: 20ms");

    assertThat(trials)
        .hasSize(2)
        .allMatch(trial -> trial.result().isOk() && trial.result().sessions().slices() == null);
    assertThat(workers.startedSides)
        .containsExactlyInAnyOrder("server", "server", "client", "client");
  }

  @Test
  void slowExchangesDisableSlicing() throws Exception {
    runPlan(TWO_SERVER_SETTINGS + "service-wait: 40ms, duration: 250ms");

    assertThat(trials)
        .hasSize(2)
        .allMatch(trial -> trial.result().isOk() && trial.result().sessions().slices() == null);
    assertThat(trials)
        .allMatch(trial -> trial.result().getElapsedNanos() > MILLISECONDS.toNanos(125));
  }

  @Test
  void fixedByteCountExcludesLeadIn() throws Exception {
    runPlan("server: blocking, connections: 50, idle: 10, buffer: 64, bytes: 640");

    assertThat(trials.get(0).result().getExchangeCount()).isEqualTo(500);
    assertThat(trials.get(0).result().sessions().untimed().leadInNanos()).isPositive();
  }

  @Test
  void serverCrashFailsOneTrialAndRestartsWorker() throws Exception {
    AtomicBoolean wasKilled = new AtomicBoolean();
    workers.interceptor =
        (side, cell, request) -> {
          if (side.equals("server")
              && cell.get(SERVER).equals("nio")
              && request instanceof Message.RunSchedule
              && !wasKilled.getAndSet(true)) {
            throw new IOException("killed");
          }
          return Optional.empty();
        };
    runPlan(
        TWO_SERVER_SETTINGS.replace("buffer: 64", "buffer: [64, 128]")
            + "slice: 10ms, duration: 60ms");

    assertThat(listOutcomes(SERVER))
        .containsExactlyInAnyOrder("blocking ok", "blocking ok", "nio ok", "nio error");
    assertThat(trials)
        .extracting(trial -> trial.result().getMessage())
        .contains("server: the worker died");
  }

  @Test
  void serverCountsAllRequestsWhenScheduleIsDelayed() throws Exception {
    workers.interceptor =
        (side, cell, request) -> {
          if (side.equals("server") && request instanceof Message.RunSchedule) {
            LockSupport.parkNanos(200_000_000);
          }
          return Optional.empty();
        };
    runPlan(TWO_SERVER_SETTINGS + "service-wait: 1ms, service-pool: 1, rate: 200, duration: 50ms");

    assertThat(trials)
        .hasSize(2)
        .allSatisfy(trial ->
            assertThat(trial.result().queueStats().servicePool().turns())
                .isPositive()
                .isEqualTo(trial.result().getExchangeCount()));
  }

  @Test
  void sharedClientRestartsAfterCrash() throws Exception {
    AtomicBoolean wasKilled = new AtomicBoolean();
    workers.interceptor =
        (side, cell, request) -> {
          if (side.equals("client")
              && request instanceof Message.RunSchedule
              && !wasKilled.getAndSet(true)) {
            throw new IOException("killed");
          }
          return Optional.empty();
        };
    runPlan(
        TWO_SERVER_SETTINGS.replace("buffer: 64", "buffer: [64, 128]")
            + "slice: 10ms, duration: 60ms");

    assertThat(listOutcomes(SERVER))
        .containsExactlyInAnyOrder("blocking error", "nio error", "blocking ok", "nio ok");
  }

  @Test
  void interruptStoresCompletedSessionsAndResumeRepeatsRound() throws Exception {
    Thread coordinatorThread = Thread.currentThread();
    AtomicInteger listenCount = new AtomicInteger();

    workers.interceptor =
        (side, cell, request) -> {
          if (request instanceof Message.Listen && listenCount.incrementAndGet() == 3) {
            coordinatorThread.interrupt();
          }
          return Optional.empty();
        };
    assertThatThrownBy(() -> runPlan(SLICED_SETTINGS)).isInstanceOf(InterruptedException.class);
    assertThat(Results.read(outputDirectory).trials())
        .hasSize(2)
        .allMatch(
            trial -> trial.result().isOk() && trial.result().hasWarning(WarningType.CUT_SHORT));

    runPlan(ResultDirectory.openForResume(outputDirectory));

    assertThat(Results.read(outputDirectory).trials())
        .extracting(trial -> trial.round() + " " + trial.result().hasWarning(WarningType.CUT_SHORT))
        .containsExactly("1 true", "1 true", "2 false", "2 false");
  }

  @Test
  void suspendedSessionIsDiscardedAndRepeated() throws Exception {
    AtomicBoolean wasSuspended = new AtomicBoolean();
    AtomicBoolean clockJumpPending = new AtomicBoolean();
    // The workers use the real clock, so only the suspension detector's next reading jumps.
    clock =
        () ->
            Instant.now()
                .plusSeconds(
                    Thread.currentThread().getName().endsWith("suspensions")
                            && clockJumpPending.getAndSet(false)
                        ? 3600
                        : 0);
    workers.interceptor =
        (side, cell, request) -> {
          if (request instanceof Message.CollectUsage && !wasSuspended.getAndSet(true)) {
            clockJumpPending.set(true);
            for (int i = 0; i < 20 || clockJumpPending.get(); i++) {
              LockSupport.parkNanos(10_000_000);
            }
          }
          return Optional.empty();
        };
    runPlan(SLICED_SETTINGS + "rounds: 1");

    assertThat(trials)
        .hasSize(2)
        .allSatisfy(trial -> {
          assertThat(trial.result().sessions().slices().exchanges()).hasSize(24);
          assertThat(trial.result().warnings())
              .filteredOn(warning -> warning.code().equals("suspended"))
              .singleElement()
              .matches(warning -> warning.getMetric("exchanges") > 0);
        });
  }

  @Test
  void resumeRepeatsFailedRound() throws Exception {
    workers.interceptor =
        (side, cell, request) ->
            Optional.<Message>of(new Message.Failed(Outcome.ERROR, "reset"))
                .filter(_ -> request instanceof Message.CollectUsage);
    runPlan(TWO_SERVER_SETTINGS + "duration: 20ms");
    workers.interceptor = (side, cell, request) -> Optional.empty();
    runPlan(ResultDirectory.openForResume(outputDirectory));
    runPlan(ResultDirectory.openForResume(outputDirectory));

    assertThat(trials)
        .extracting(trial -> trial.round() + " " + trial.result().getOutcome())
        .containsExactly("1 error", "1 error", "2 ok", "2 ok");
  }

  @Test
  void resumeRetriesPersistentFailureOnlyOnce() throws Exception {
    workers.interceptor =
        (side, cell, request) ->
            Optional.<Message>of(new Message.Failed(Outcome.ERROR, "reset"))
                .filter(_ -> request instanceof Message.CollectUsage);
    runPlan(TWO_SERVER_SETTINGS + "duration: 20ms");
    runPlan(ResultDirectory.openForResume(outputDirectory));
    runPlan(ResultDirectory.openForResume(outputDirectory));

    assertThat(trials).extracting(Trial::round).containsExactly(1, 1, 2, 2);
  }

  @Test
  void openLoopFairnessRequiresEnoughExchanges() throws Exception {
    runPlan(
        "server: nio, client: nio, buffer: 64, connections: [4, 200], rate: 400, duration: 500ms");

    assertThat(trials)
        .hasSize(2)
        .allSatisfy(trial -> {
          if (trial.cell().getConnectionCount() == 200) {
            assertThat(trial.result().connections().fairness()).isNull();
          } else {
            assertThat(trial.result().connections().fairness()).isGreaterThan(0.98);
          }
        });
  }

  @Test
  void release1RunResumesWithoutSlicing() throws Exception {
    Files.writeString(
        outputDirectory.resolve("run.json"),
        """
        {"schemaVersion": 1, "seed": 1, "plan": {"server": ["blocking", "nio"], "connections": ["1"],
         "buffer": ["64"], "duration": "250ms", "rounds": "1", "warmup": "0"}}\
        """);
    Files.createFile(outputDirectory.resolve("trials.jsonl"));

    runPlan(ResultDirectory.openForResume(outputDirectory));

    assertThat(trials)
        .hasSize(2)
        .allMatch(trial -> trial.result().isOk() && trial.result().sessions().slices() == null);
  }

  @Test
  void warmUpDurationAndFailureAreStored() throws Exception {
    workers.interceptor =
        (side, cell, request) ->
            request instanceof Message.Listen && cell.get(SERVER).equals("blocking")
                ? Optional.of(Message.Failed.ofExhaustedResource("threads"))
                : Optional.empty();
    runPlan(TWO_SERVER_SETTINGS + "duration: 10ms, warmup: 8ms");

    assertThat(listOutcomes(SERVER)).containsExactly("blocking exhausted", "nio ok");
    assertThat(trials.get(0).result().getMessage()).endsWith("(in the warm-up)");
    assertThat(trials.get(1).result().sessions().untimed().warmUpNanos())
        .isBetween(8_000_000L, 40_000_000L);
  }

  @Test
  void precisionAddsRoundsUntilItIsReached() throws Exception {
    stoppingRule =
        (plan, results, _) ->
            results.trials().size() < 6 ? plan.listSweeps().getFirst().listCases() : List.of();
    runPlan(TWO_SERVER_SETTINGS + "bytes: 64, precision: 5%");

    assertThat(trials).extracting(Trial::round).containsExactly(1, 1, 2, 2, 3, 3);
  }

  @Test
  void precisionRoundsStopAtTimeLimit() throws Exception {
    stoppingRule =
        (plan, _, isPastTimeLimit) ->
            isPastTimeLimit ? List.of() : plan.listSweeps().getFirst().listCases();
    clock = () -> Instant.now().plusSeconds(600L * trials.size());
    runPlan(
        "server: nio, workload: connect, connections: 1, buffer: 64, bytes: 64, precision: 5%,"
            + " time-limit: 25m");

    assertThat(trials).extracting(Trial::round).containsExactly(1, 2, 3);
  }

  @Test
  void pipeliningDeadlocksOnlyBlockingClient() throws Exception {
    runPlan(
        "versus: client, client: [blocking, nio], server: nio, connections: 1, buffer: 1k,"
            + " pipeline: 20000, socket-buffer: 64k, bytes: 20m");

    assertThat(listOutcomes(CLIENT)).containsExactly("blocking deadlock", "nio ok");
    assertThat(trials.get(0).result().getDeadlock().server().pendingBytes()).isPositive();
  }
}
