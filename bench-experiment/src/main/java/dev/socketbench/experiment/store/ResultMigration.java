package dev.socketbench.experiment.store;

import dev.socketbench.experiment.plan.Axis;
import dev.socketbench.experiment.plan.Cell;
import dev.socketbench.experiment.plan.Options;
import dev.socketbench.experiment.plan.Plan;
import dev.socketbench.experiment.plan.PlanFile;
import dev.socketbench.experiment.plan.Redactor;
import dev.socketbench.experiment.trial.Trial;
import dev.socketbench.experiment.value.SliceLength;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ObjectNode;

/**
 * Converts what earlier releases stored to the current form, so that no reader needs to know the
 * release of a result. A field that is merely absent needs no entry here: it is read as null or
 * empty, and an absent axis has its first default.
 */
final class ResultMigration {
  /** Marks a trial whose quoted reply reveals nothing of a request file. Release 1.1 lacks it. */
  static final String REDACTED_FIELD = "redacted";

  // The models of release 1.0, which did not store whether a client blocks.
  private static final Set<String> BLOCKING_MODELS =
      Set.of("blocking", "blocking-channel", "virtual");
  private static final Set<String> EVENT_DRIVEN_MODELS =
      Set.of("nio", "async", "netty", "netty-epoll", "netty-kqueue", "netty-uring");

  private ResultMigration() {}

  static RunInfo migrateRun(RunInfo runInfo) {
    // A plan without --slice or --rounds was stored by a release in which they had no auto.
    Plan plan = runInfo.plan().withDefault(Options.SLICE, SliceLength.OFF).withDefaultRounds(6);
    // The releases that stored no phase times had no placeholders either.
    if (runInfo.times() == null && mayContainPlaceholders(plan)) {
      plan = plan.withDefault(Options.PLACEHOLDERS, false);
    }
    return runInfo
        .withPlan(plan)
        .withNotes(runInfo.notes().stream().map(ResultMigration::migrateNote).toList());
  }

  private static boolean mayContainPlaceholders(Plan plan) {
    return PlanFile.toYaml(plan).contains("{{")
        || plan.getValues()
            .findValue(Options.BODY)
            .filter(body -> body.text().startsWith("@"))
            .isPresent();
  }

  /** Rewords the note of release 1.0 about skipped core counts. */
  private static String migrateNote(String note) {
    return note.replaceFirst(
        "^Skipped: (\\d+) CPUs for each side are more than the (\\d+) that this machine can"
            + " give\\.$",
        "The $1-core runs were skipped: the client and the server need $1 CPUs each, and this"
            + " machine has $2 for each.");
  }

  /** Updates {@code trialNode}, a line of {@code trials.jsonl}, in place. */
  static void migrateTrial(ObjectNode trialNode, Cell cell, boolean hasRequestFile) {
    String clientModelId = cell.get(Axis.CLIENT);
    if (!trialNode.has("clientBlocks")
        && (BLOCKING_MODELS.contains(clientModelId)
            || EVENT_DRIVEN_MODELS.contains(clientModelId))) {
      trialNode.put("clientBlocks", BLOCKING_MODELS.contains(clientModelId));
    }
    for (JsonNode warningNode : trialNode.path("warnings")) {
      // Release 1.1.0 stored a lower bound of the dropped requests, as "connections".
      if (warningNode.path("code").asString("").equals("dropped-requests")
          && warningNode.path("figures") instanceof ObjectNode metricsNode
          && metricsNode.has("connections")) {
        metricsNode.putIfAbsent("requests", metricsNode.get("connections"));
      }
    }
    if (hasRequestFile && !trialNode.has(REDACTED_FIELD)) {
      ResultCodec.mapMessages(trialNode, Redactor::hideReplyExcerpt);
    }
  }

  /** Returns {@code results} without the secrets that release 1.1 and earlier stored. */
  static Results redactSecrets(Results results) {
    Redactor redactor = Redactor.of(results.run().plan());
    Map<Cell, Cell> redactedCellCache = new HashMap<>();
    List<Trial> trials = new ArrayList<>();
    for (Trial trial : results.trials()) {
      Cell cell = redactedCellCache.computeIfAbsent(trial.cell(), redactor::redactSecrets);
      trials.add(ResultCodec.redactTrial(trial, cell, redactor));
    }
    return new Results(results.run().redactSecrets(redactor), trials, results.truncationWarning());
  }
}
