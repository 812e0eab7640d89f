package dev.socketbench.experiment.plan;

import dev.socketbench.experiment.text.BadInputException;
import dev.socketbench.experiment.text.Json;
import dev.socketbench.experiment.text.SecretSyntax;
import dev.socketbench.experiment.value.Syntax;
import java.nio.file.Path;
import tools.jackson.core.JsonParser;
import tools.jackson.databind.JsonNode;

/** A mix is given as a file name or as the YAML list itself, and is stored as the list. */
final class RequestMixSyntax implements Syntax<RequestMix> {
  /** Parses a user's input, and expands the references to environment variables in it. */
  @Override
  public RequestMix parse(String text) {
    if (text.equals(RequestMix.NONE.toString())) {
      return RequestMix.NONE;
    } else if (text.startsWith("[") || text.startsWith("- ") || text.contains("\n")) {
      return RequestMix.of(MixFile.parse(text, "line"));
    }
    Path mixPath = Path.of(Variables.expandReferences(text, System.getenv()));
    String displayName = SecretSyntax.hideSecrets(text);
    try {
      return new RequestMix(MixFile.parse(SettingsReader.readFile(mixPath), displayName), text);
    } catch (BadInputException e) {
      // No redactor exists yet, and an error from reading the file starts with its path.
      throw new BadInputException(
          String.valueOf(e.getMessage()).replace(mixPath + ": ", displayName + ": "));
    }
  }

  @Override
  public String formatForDisplay(RequestMix mix) {
    return mix.formatNames();
  }

  @Override
  public Object toJson(RequestMix mix) {
    return mix.toDocument();
  }

  @Override
  public RequestMix fromJson(JsonNode node) {
    if (!node.isArray()) {
      return RequestMix.NONE;
    }
    try (JsonParser parser = Json.MAPPER.treeAsTokens(node)) {
      parser.nextToken();
      parser.nextToken();
      return RequestMix.of(MixFile.readEntries(new SettingsReader(parser, "mix")));
    }
  }
}
