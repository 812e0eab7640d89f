package dev.socketbench.runner.placement;

import static dev.socketbench.experiment.plan.Axis.MIX;
import static dev.socketbench.experiment.plan.Axis.RATE;
import static dev.socketbench.experiment.plan.Axis.REQUEST;
import static dev.socketbench.experiment.plan.Axis.SERVER;
import static dev.socketbench.experiment.plan.Axis.WORKLOAD;
import static java.nio.charset.StandardCharsets.UTF_8;

import dev.socketbench.core.ProtocolMix;
import dev.socketbench.experiment.plan.Cell;
import dev.socketbench.experiment.plan.Options;
import dev.socketbench.experiment.plan.Plan;
import dev.socketbench.experiment.plan.RequestMix;
import dev.socketbench.experiment.plan.ServerTargets;
import dev.socketbench.experiment.plan.Setting;
import dev.socketbench.experiment.plan.SettingValues;
import dev.socketbench.experiment.plan.TemplateChecker;
import dev.socketbench.experiment.text.BadInputException;
import dev.socketbench.experiment.text.TextFile;
import dev.socketbench.experiment.value.Content;
import dev.socketbench.experiment.value.Header;
import dev.socketbench.experiment.value.HttpUrl;
import dev.socketbench.experiment.value.ServerAddress;
import dev.socketbench.experiment.value.TemplateParser;
import dev.socketbench.worker.protocol.RequestSpec;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.Stream;

/** Creates the request specs of a run. Files are read once, so every trial sends the same bytes. */
public final class RequestSpecFactory {
  private static final int MAX_LINE_FILE_BYTES = 16 << 20;

  private final SettingValues settingValues;
  private final ServerTargets serverTargets;
  private final RequestSpec rawSpec;
  private final Map<Content, byte[]> contents = new ConcurrentHashMap<>();
  private final Map<String, String> lineFiles = new ConcurrentHashMap<>();

  /** Reads every file that a request of {@code plan} names, and rejects a mistake in any. */
  RequestSpecFactory(Plan plan, ServerTargets serverTargets) {
    this.settingValues = plan.getValues();
    this.serverTargets = serverTargets;
    new TemplateChecker(this::readLineFile, this::readContent).checkPlan(plan);
    rawSpec = new RequestSpec.Raw(readRawContent(Options.SEND), readRawContent(Options.EXPECT));
  }

  private String readLineFile(String fileName) {
    return lineFiles.computeIfAbsent(
        fileName, _ -> TextFile.readText(Path.of(fileName), MAX_LINE_FILE_BYTES));
  }

  private byte[] readContent(Content content) {
    byte[] contentBytes = contents.computeIfAbsent(content, Content::readBytes);
    if (contentBytes.length == 0) {
      throw new BadInputException("the file is empty");
    }
    return contentBytes;
  }

  private byte[] readRawContent(Setting<Content> setting) {
    try {
      return settingValues.findValue(setting).map(this::readContent).orElse(new byte[0]);
    } catch (BadInputException e) {
      throw settingValues.createValidationError(setting, String.valueOf(e.getMessage()));
    }
  }

  /** Returns the requests of {@code cell} for one client host, if its workload is http or raw. */
  public Optional<RequestSpec> createSpec(Cell cell, ProtocolMix.Partition partition) {
    return switch (cell.get(WORKLOAD)) {
      case RAW -> Optional.of(rawSpec);
      case HTTP ->
          Optional.of(
              new RequestSpec.HttpMix(
                  listEntries(cell),
                  lineFiles,
                  cell.getSharedConnectionCount(),
                  cell.get(RATE).isPresent(),
                  partition));
      default -> Optional.empty();
    };
  }

  private List<RequestSpec.MixEntry> listEntries(Cell cell) {
    List<RequestMix.Entry> entries =
        cell.get(MIX).isEmpty()
            ? List.of(
                new RequestMix.Entry(
                    "", 1, 0, new SettingValues().set(REQUEST, List.of(cell.get(REQUEST)))))
            : cell.get(MIX).getEntries();
    return entries.stream()
        .map(entry ->
            new RequestSpec.MixEntry(
                entry.name(),
                createRequest(cell, entry.values()),
                entry.weight(),
                entry.connections()))
        .toList();
  }

  /** The options of the whole run apply where {@code requestValues} has none of its own. */
  private RequestSpec.Http createRequest(Cell cell, SettingValues requestValues) {
    return new RequestSpec.Http(
        toTemplate(resolveRequest(cell, requestValues.get(REQUEST))),
        getHostName(cell),
        cell.usesTls(),
        toTemplates(mergeHeaders(listHeaders(cell), requestValues.listValues(Options.HEADER))),
        findValue(Options.BODY, requestValues).map(this::readBodyTemplate).orElse(new byte[0]),
        findValue(Options.EXPECT_STATUS, requestValues).map(Long::intValue).orElse(null),
        findValue(Options.EXPECT_BODY, requestValues).orElse("").getBytes(UTF_8));
  }

  /** Workers always parse a request, so {@code --placeholders off} escapes it. */
  private String toTemplate(String text) {
    return settingValues.get(Options.PLACEHOLDERS) ? text : TemplateParser.escapeText(text);
  }

  private List<Header> toTemplates(List<Header> headers) {
    return headers.stream()
        .map(header -> new Header(header.name(), toTemplate(header.value())))
        .toList();
  }

  private byte[] readBodyTemplate(Content body) {
    byte[] bodyBytes = readContent(body);
    return settingValues.get(Options.PLACEHOLDERS)
        ? bodyBytes
        : TemplateParser.escapeBody(bodyBytes);
  }

  private <T> Optional<T> findValue(Setting<T> setting, SettingValues requestValues) {
    return requestValues.findValue(setting).or(() -> settingValues.findValue(setting));
  }

  /** Returns the method and target of {@code request}, resolved against the server's URL. */
  private static String resolveRequest(Cell cell, String request) {
    String[] methodAndTarget = request.split(" ", 2);
    return HttpUrl.parse(cell.get(SERVER))
        .map(url -> methodAndTarget[0] + " " + url.resolveTarget(methodAndTarget[1]))
        .orElse(request);
  }

  /** Returns the {@code --header} values, and those that the server's URL implies and they lack. */
  private List<Header> listHeaders(Cell cell) {
    List<Header> urlHeaders = new ArrayList<>();
    HttpUrl.parse(cell.get(SERVER))
        .flatMap(HttpUrl::findBasicToken)
        .ifPresent(token -> urlHeaders.add(new Header("Authorization", "Basic " + token)));
    if (serverTargets.unixSocket().isPresent()) {
      // The client cannot derive it, because it does not connect to the URL's port.
      HttpUrl.parse(cell.get(SERVER))
          .ifPresent(url -> urlHeaders.add(new Header("Host", url.authority())));
    }
    return mergeHeaders(urlHeaders, settingValues.listValues(Options.HEADER));
  }

  /** Returns {@code overrides}, after the {@code defaults} whose names they lack. */
  private static List<Header> mergeHeaders(List<Header> defaults, List<Header> overrides) {
    return Stream.concat(
            defaults.stream()
                .filter(header ->
                    overrides.stream().noneMatch(override -> override.hasName(header.name()))),
            overrides.stream())
        .toList();
  }

  /** Returns the readiness request for the cell's program, if {@code --ready} is set. */
  public Optional<RequestSpec> createReadinessSpec(Cell cell) {
    return settingValues
        .findValue(Options.READY)
        .map(path -> {
          var request =
              new RequestSpec.Http(
                  toTemplate("GET " + path),
                  getHostName(cell),
                  cell.usesTls(),
                  toTemplates(listHeaders(cell)),
                  new byte[0],
                  null,
                  new byte[0]);
          return new RequestSpec.HttpMix(
              List.of(new RequestSpec.MixEntry("", request, 1, 0)),
              lineFiles,
              1,
              false,
              new ProtocolMix.Partition(0, 1, 0, SequenceClock.createSequence(0, 1)));
        });
  }

  /** Returns the SNI host name, which the server's certificate must match. */
  String getTlsServerName(Cell cell) {
    return settingValues.listValues(Options.HEADER).stream()
        .filter(header -> header.hasName("Host") && !header.value().contains("{{"))
        .map(header -> header.value().replaceAll(":\\d+$|[\\[\\]]", ""))
        .findFirst()
        .orElse(getHostName(cell));
  }

  /** A program's address depends on its placement, so its host name is always localhost. */
  private String getHostName(Cell cell) {
    return serverTargets.resolveServer(cell) instanceof ServerAddress serverAddress
        ? ServerAddress.fromUrl(serverAddress.name()).orElse(serverAddress).address().host()
        : "localhost";
  }
}
