package dev.socketbench.experiment.store;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.joining;

import dev.socketbench.experiment.plan.Cell;
import dev.socketbench.experiment.plan.Plan;
import dev.socketbench.experiment.plan.PlanFile;
import dev.socketbench.experiment.plan.Redactor;
import dev.socketbench.experiment.text.BadInputException;
import dev.socketbench.experiment.text.Json;
import dev.socketbench.experiment.text.TextFile;
import dev.socketbench.experiment.text.TextUtils;
import dev.socketbench.experiment.trial.HistogramCodec;
import dev.socketbench.experiment.trial.Measurement;
import dev.socketbench.experiment.trial.Trial;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.function.UnaryOperator;
import tools.jackson.core.JacksonException;
import tools.jackson.core.JsonParser;
import tools.jackson.core.JsonToken;
import tools.jackson.core.async.ByteArrayFeeder;
import tools.jackson.databind.DatabindException;
import tools.jackson.databind.DeserializationContext;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.ValueDeserializer;
import tools.jackson.databind.json.JsonMapper;
import tools.jackson.databind.module.SimpleModule;
import tools.jackson.databind.node.ObjectNode;

/**
 * Reads and writes the JSON of a result directory. Unknown fields are ignored, so adding one needs
 * no new schema version.
 */
final class ResultCodec {
  static final int SCHEMA_VERSION = 1;
  static final String RUN_FILE = "run.json";
  static final String TRIALS_FILE = "trials.jsonl";

  private static final int MAX_RUN_FILE_BYTES = 16 << 20;

  private static final JsonMapper JSON = Json.MAPPER;

  private ResultCodec() {}

  static byte[] serializeToJson(RunInfo runInfo) {
    ObjectNode document = JSON.createObjectNode().put("schemaVersion", SCHEMA_VERSION);
    document.setAll(JSON.<ObjectNode>valueToTree(runInfo));
    return (document.toPrettyString() + "\n").getBytes(UTF_8);
  }

  static byte[] serializeToJson(Trial trial) {
    ObjectNode trialNode = JSON.valueToTree(trial);
    trialNode.setAll((ObjectNode) trialNode.remove("result"));
    if (trialNode.path("message").asString().contains("'")) {
      trialNode.put(ResultMigration.REDACTED_FIELD, true);
    }
    return (JSON.writeValueAsString(trialNode) + "\n").getBytes(UTF_8);
  }

  static RunInfo readRun(Path runFile) {
    String jsonText = TextFile.readText(runFile, MAX_RUN_FILE_BYTES);
    try {
      JsonNode versionNode = JSON.readTree(jsonText).path("schemaVersion");
      if (!versionNode.isInt() || versionNode.intValue() != SCHEMA_VERSION) {
        long lineNumber =
            jsonText.substring(0, jsonText.indexOf("\"schemaVersion\"") + 1).lines().count();
        String message =
            versionNode.asLong(0) > SCHEMA_VERSION
                ? "schemaVersion %s is newer than this release's %s; upgrade socketbench"
                    .formatted(versionNode, SCHEMA_VERSION)
                : "expected \"schemaVersion\": " + SCHEMA_VERSION;
        throw new BadInputException(message).withLocation(runFile + ":" + Math.max(1, lineNumber));
      }
      var planModule = new SimpleModule();
      planModule.addDeserializer(
          Plan.class,
          new ValueDeserializer<>() {
            @Override
            public Plan deserialize(JsonParser parser, DeserializationContext context) {
              return PlanFile.readPlan(parser, runFile.toString());
            }
          });
      return JSON.rebuild().addModule(planModule).build().readValue(jsonText, RunInfo.class);
    } catch (JacksonException e) {
      if (e.getCause() instanceof BadInputException inputError) {
        throw inputError;
      }
      throw createCorruptionError(e)
          .withLocation(
              runFile + ":" + (e.getLocation() == null ? 1 : e.getLocation().getLineNr()));
    }
  }

  /** Parses one line of {@code trials.jsonl}. Equal cells are interned in {@code cellCache}. */
  static Trial readTrial(byte[] jsonBytes, Map<Cell, Cell> cellCache, boolean hasRequestFile) {
    try {
      JsonNode trialNode = JSON.readTree(jsonBytes);
      for (String fieldName : List.of("cell", "outcome")) {
        if (!trialNode.hasNonNull(fieldName)) {
          throw new BadInputException("damaged: the trial has no " + fieldName);
        }
      }
      Cell cell =
          cellCache.computeIfAbsent(
              JSON.treeToValue(trialNode.get("cell"), Cell.class), parsedCell -> parsedCell);
      // Jackson would copy the cell's many fields for the unwrapped parts to search.
      ObjectNode resultNode = ((ObjectNode) trialNode).without("cell");
      ResultMigration.migrateTrial(resultNode, cell, hasRequestFile);
      Measurement measurement = JSON.treeToValue(resultNode, Measurement.class);
      if (measurement.isOk()) {
        readCount(trialNode, "elapsedNanos", 1);
        readCount(trialNode, "exchanges", 1);
        readCount(trialNode, "bytes", cell.getExchangeBytes() > 0 ? 1 : 0);
      }
      if (measurement.getEncodedLatency() != null) {
        var _ = HistogramCodec.decodeHistogram(measurement.getEncodedLatency());
      }
      return new Trial(
          (int) readCount(trialNode, "round", 0),
          trialNode.path("sweep").asString("").intern(),
          (int) readCount(trialNode, "contender", 0),
          cell,
          trialNode.path("sameClient").asBoolean(false),
          measurement);
    } catch (JacksonException e) {
      throw createCorruptionError(e);
    }
  }

  /** Returns {@code trial} with {@code cell}, and with each of its messages redacted. */
  static Trial redactTrial(Trial trial, Cell cell, Redactor redactor) {
    JsonNode measurementNode = JSON.valueToTree(trial.result());
    boolean hasChanged = mapMessages(measurementNode, redactor::redactMessage);
    Measurement measurement =
        hasChanged ? JSON.convertValue(measurementNode, Measurement.class) : trial.result();
    return new Trial(
        trial.round(), trial.sweep(), trial.contender(), cell, trial.sameClient(), measurement);
  }

  /**
   * Maps every field named "message" in place, at any depth. No other field holds free text.
   *
   * @return whether any message changed
   */
  static boolean mapMessages(JsonNode node, UnaryOperator<String> mapper) {
    boolean hasChanged = false;
    if (node instanceof ObjectNode objectNode && objectNode.path("message").isString()) {
      String message = objectNode.get("message").asString();
      String mappedMessage = mapper.apply(message);
      objectNode.put("message", mappedMessage);
      hasChanged = !mappedMessage.equals(message);
    }
    for (JsonNode childNode : node) {
      hasChanged |= mapMessages(childNode, mapper);
    }
    return hasChanged;
  }

  private static long readCount(JsonNode trialNode, String fieldName, long minValue) {
    JsonNode valueNode = trialNode.path(fieldName);
    if (!valueNode.isIntegralNumber() || valueNode.longValue() < minValue) {
      throw new BadInputException(
          "damaged: " + fieldName + " must be a whole number, at least " + minValue);
    }
    return valueNode.longValue();
  }

  /**
   * Whether {@code jsonBytes} is a proper prefix of a JSON object, as left by a crash during a
   * write.
   */
  static boolean isTruncated(byte[] jsonBytes) {
    try (JsonParser parser = JSON.createNonBlockingByteArrayParser()) {
      // Some file systems pad an unfinished append with zeros.
      int contentLength = jsonBytes.length;
      while (contentLength > 0 && jsonBytes[contentLength - 1] == 0) {
        contentLength--;
      }
      ((ByteArrayFeeder) parser.nonBlockingInputFeeder()).feedInput(jsonBytes, 0, contentLength);
      while (parser.nextToken() != JsonToken.NOT_AVAILABLE) {
        if (parser.streamReadContext().inRoot()) {
          return false;
        }
      }
      return contentLength == 0 || jsonBytes[0] == '{';
    } catch (JacksonException e) {
      return false;
    }
  }

  private static BadInputException createCorruptionError(JacksonException e) {
    String message = "not valid JSON";
    if (e.getCause() instanceof RuntimeException cause) {
      message = String.valueOf(cause.getMessage());
    } else if (e instanceof DatabindException && !e.getPath().isEmpty()) {
      message =
          e.getPath().stream()
                  .map(JacksonException.Reference::getPropertyName)
                  .filter(Objects::nonNull)
                  .collect(joining("."))
              + " has a value of the wrong kind";
    }
    return new BadInputException("damaged: " + TextUtils.toSingleLine(message));
  }
}
