package dev.socketbench.worker.protocol;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import com.fasterxml.jackson.annotation.JsonTypeInfo;
import dev.socketbench.core.Protocol;
import dev.socketbench.core.ProtocolMix;
import dev.socketbench.core.RequestTemplate;
import dev.socketbench.experiment.value.Header;
import dev.socketbench.experiment.value.HostPort;
import dev.socketbench.experiment.value.TemplateParser;
import dev.socketbench.experiment.value.TemplateParser.Position;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.OptionalInt;
import org.jspecify.annotations.Nullable;

/** A serializable description of requests and their expected replies. */
@JsonTypeInfo(use = JsonTypeInfo.Id.SIMPLE_NAME, property = "type")
@SuppressWarnings("ArrayRecordComponent")
public sealed interface RequestSpec {
  /** Returns the traffic for a server on {@code port}, from a host with {@code connections}. */
  ProtocolMix toMix(int port, int connections);

  /** A request and its exact reply. */
  record Raw(byte[] request, byte[] reply) implements RequestSpec {
    @Override
    public ProtocolMix toMix(int port, int connections) {
      return ProtocolMix.of(Protocol.raw(request, reply), connections);
    }
  }

  /**
   * An HTTP request with only the mandatory headers and {@code headers}. Its target, headers and
   * body may have placeholders.
   *
   * @param request the method and the request target
   * @param host the server name, used if {@code headers} has no Host header
   * @param usesTls whether the scheme is https, whose default port the Host header omits
   * @param status the expected status code, or null for any 2xx
   */
  record Http(
      String request,
      String host,
      boolean usesTls,
      List<Header> headers,
      byte[] body,
      @Nullable Integer status,
      byte[] bodyText) {
    /** Returns the value of the Host header. */
    String formatAuthority(int port) {
      return new HostPort(host, port).toString().replaceFirst(usesTls ? ":443$" : ":80$", "");
    }

    private Protocol toProtocol(int port, TemplateParser parser) {
      List<RequestTemplate.Part> head =
          new ArrayList<>(parser.parseText(request, Position.REQUEST_LINE));
      head.add(createText(" HTTP/1.1\r\n"));
      if (headers.stream().noneMatch(header -> header.hasName("Host"))) {
        head.add(createText("Host: " + formatAuthority(port) + "\r\n"));
      }
      for (Header header : headers) {
        head.add(createText(header.name() + ": "));
        head.addAll(parser.parseText(header.value(), Position.HEADER));
        head.add(createText("\r\n"));
      }
      if (body.length > 0 || request.matches("(POST|PUT|PATCH) .*")) {
        head.addAll(
            List.of(
                createText("Content-Length: "),
                new RequestTemplate.BodyLength(),
                createText("\r\n")));
      }
      head.add(createText("\r\n"));
      return Protocol.http(
          new RequestTemplate(head, parser.parseBody(body)),
          status == null ? OptionalInt.empty() : OptionalInt.of(status),
          bodyText);
    }

    private static RequestTemplate.Part createText(String text) {
      return new RequestTemplate.Text(text.getBytes(UTF_8));
    }
  }

  /** One request of an {@link HttpMix}; see {@link ProtocolMix.Request}. */
  record MixEntry(String name, Http http, int weight, int connections) {}

  /**
   * The HTTP requests of one client host in one session; see {@link ProtocolMix}. Without {@code
   * --mix} there is one, which has no name.
   *
   * @param lineFiles the text of each file that {@code {{line FILE}}} names, by its name
   */
  record HttpMix(
      List<MixEntry> entries,
      Map<String, String> lineFiles,
      int sharedConnections,
      boolean isOpenLoop,
      ProtocolMix.Partition partition)
      implements RequestSpec {
    @Override
    public ProtocolMix toMix(int port, int connections) {
      TemplateParser parser =
          new TemplateParser(fileName -> requireNonNull(lineFiles.get(fileName), fileName), false);
      return new ProtocolMix(
          entries.stream()
              .map(entry ->
                  new ProtocolMix.Request(
                      entry.name,
                      entry.http.toProtocol(port, parser),
                      entry.weight,
                      entry.connections))
              .toList(),
          sharedConnections,
          isOpenLoop,
          partition);
    }
  }
}
