package dev.socketbench.experiment.plan;

import dev.socketbench.experiment.text.BadInputException;
import dev.socketbench.experiment.value.Content;
import dev.socketbench.experiment.value.HttpUrl;
import dev.socketbench.experiment.value.TemplateParser;
import dev.socketbench.experiment.value.TemplateParser.Position;
import java.util.function.BiConsumer;
import java.util.function.Consumer;
import java.util.function.Function;

/**
 * Rejects a mistake in the placeholders of a plan's requests, at the option or line that has it.
 *
 * @param lineFileReader returns the text of a file that {@code {{line FILE}}} names
 * @param bodyReader returns the bytes of a body
 */
public record TemplateChecker(
    Function<String, String> lineFileReader, Function<Content, byte[]> bodyReader) {

  /** Reads no file, because a pipe could not be read again. */
  static final TemplateChecker WITHOUT_FILES =
      new TemplateChecker(
          _ -> "line", body -> body.text().startsWith("@") ? new byte[0] : body.readBytes());

  public void checkPlan(Plan plan) {
    boolean isLiteral = !plan.getValues().get(Options.PLACEHOLDERS);
    for (Sweep sweep : plan.listSweeps()) {
      checkValues(sweep.values(), new TemplateParser(lineFileReader, false), isLiteral);
      for (RequestMix.Entry entry : sweep.values().get(Axis.MIX).getEntries()) {
        checkValues(entry.values(), new TemplateParser(lineFileReader, !isLiteral), isLiteral);
      }
    }
  }

  private void checkValues(SettingValues values, TemplateParser parser, boolean isLiteral) {
    BiConsumer<String, Position> checkText =
        (text, position) ->
            parser.parseText(isLiteral ? TemplateParser.escapeText(text) : text, position);
    checkSetting(
        values,
        Axis.SERVER,
        server ->
            HttpUrl.parse(server)
                .ifPresent(url ->
                    checkText.accept("GET " + url.resolveTarget("/"), Position.REQUEST_LINE)));
    checkSetting(
        values, Options.READY, path -> checkText.accept("GET " + path, Position.REQUEST_LINE));
    checkSetting(values, Axis.REQUEST, request -> checkText.accept(request, Position.REQUEST_LINE));
    checkSetting(
        values, Options.HEADER, header -> checkText.accept(header.value(), Position.HEADER));
    checkSetting(
        values,
        Options.BODY,
        body -> {
          byte[] bodyBytes = bodyReader.apply(body);
          if (!isLiteral) {
            parser.parseBody(bodyBytes);
          }
        });
  }

  private static <T> void checkSetting(
      SettingValues values, Setting<T> setting, Consumer<T> check) {
    try {
      if (!values.isDefault(setting)) {
        values.listValues(setting).forEach(check);
      }
    } catch (BadInputException e) {
      throw values.createValidationError(setting, String.valueOf(e.getMessage()));
    }
  }
}
