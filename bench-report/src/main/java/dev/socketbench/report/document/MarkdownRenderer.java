package dev.socketbench.report.document;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.joining;

import dev.socketbench.experiment.text.TextUtils;
import java.io.File;
import java.net.URLEncoder;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.StringJoiner;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** Renders a document as GitHub Flavored Markdown. */
public final class MarkdownRenderer {
  /**
   * Matches characters that can start emphasis, a tag, a link, a mention or a formula, or end a
   * table cell.
   */
  private static final Pattern SPECIAL_CHARACTERS =
      Pattern.compile(
          "[\\\\`*_\\[\\]<>|&~#$@]|:(?=\\S)|(?<=(?i:www))\\.|^[-+=]\\B|(?<=^\\d{1,9})[.)](?= )");

  private final Anchors anchors;
  private final Optional<Path> chartDirectory;

  private MarkdownRenderer(Document document, Optional<Path> chartDirectory) {
    this.anchors = new Anchors(document);
    this.chartDirectory = chartDirectory;
  }

  public static String renderDocument(Document document) {
    return renderDocument(document, Optional.empty());
  }

  /** Renders {@code document}, with charts as images if {@code chartDirectory} is present. */
  public static String renderDocument(Document document, Optional<Path> chartDirectory) {
    MarkdownRenderer renderer = new MarkdownRenderer(document, chartDirectory);
    List<String> renderedParts = new ArrayList<>();
    renderedParts.add("# " + escapeMarkdown(document.title()));
    renderedParts.add("**" + escapeMarkdown(document.conclusion().headline()) + "**");
    renderedParts.add(renderList(document.conclusion().findings()));
    document.notes().forEach(note -> renderedParts.add("> " + escapeMarkdown(note)));
    document.getIntroduction().forEach(block -> renderedParts.add(renderer.renderBlock(block)));
    renderedParts.add(renderer.renderToc(document));
    document.getSections().forEach(block -> renderedParts.add(renderer.renderBlock(block)));
    renderedParts.removeIf(String::isEmpty);
    return String.join("\n\n", renderedParts) + "\n";
  }

  private String renderToc(Document document) {
    return Anchors.listTocHeadings(document.body()).stream()
        .map(heading ->
            "- [" + escapeMarkdown(heading.text()) + "](#" + anchors.getId(heading) + ")")
        .collect(joining("\n"));
  }

  /** Returns the URL-encoded path of the SVG file of the chart with {@code chartId}. */
  private Optional<String> findImageUrl(String chartId) {
    return chartDirectory
        .map(directory -> directory.resolve(chartId + ".svg").toString())
        .map(path -> URLEncoder.encode(path.replace(File.separatorChar, '/'), UTF_8))
        .map(url -> url.replace("%2F", "/").replace("+", "%20"));
  }

  private String renderBlock(Block block) {
    return switch (block) {
      case Block.Heading(String text) -> "## " + escapeMarkdown(text);
      case Block.Paragraph(String text) -> escapeMarkdown(text);
      case Block.BulletList(List<String> items) -> renderList(items);
      case Block.Link(String text, String path) -> "[" + escapeMarkdown(text) + "](" + path + ")";
      case Block.ChartReference reference -> {
        Optional<String> imageUrl = anchors.findTargetId(reference).flatMap(this::findImageUrl);
        yield escapeMarkdown(reference.text())
            + imageUrl.map(" [See the chart](%s)."::formatted).orElse("");
      }
      // The space keeps a command that starts with backticks from closing the fence.
      case Block.Command(String text) ->
          "```sh\n" + TextUtils.toSingleLine(text).replaceFirst("^ *`", "    `") + "\n```";
      case Chart chart when chart.isEmpty() -> "";
      case Chart chart ->
          findImageUrl(anchors.getId(chart))
              .map(imageUrl -> "![" + escapeMarkdown(chart.title()) + "](" + imageUrl + ")")
              .orElse("");
      case Table table -> renderTable(table);
    };
  }

  private static String renderList(List<String> items) {
    return items.stream().map(item -> "- " + escapeMarkdown(item)).collect(joining("\n"));
  }

  private static String renderTable(Table table) {
    StringJoiner lines = new StringJoiner("\n");
    if (!table.caption().isEmpty()) {
      lines.add(escapeMarkdown(table.caption()) + "\n");
    }
    lines.add(renderRow(table.headers().stream().map(MarkdownRenderer::escapeMarkdown)));
    IntStream columnIndexes = IntStream.range(0, table.headers().size());
    lines.add(renderRow(columnIndexes.mapToObj(i -> table.isRightAligned(i) ? "---:" : "---")));
    for (List<Table.Value> row : table.rows()) {
      lines.add(renderRow(row.stream().map(value -> escapeMarkdown(value.toSingleLine()))));
    }
    return lines.toString();
  }

  private static String renderRow(Stream<String> entries) {
    return entries.collect(joining(" | ", "| ", " |"));
  }

  private static String escapeMarkdown(String text) {
    return text.equals(Table.MISSING)
        ? text
        : SPECIAL_CHARACTERS.matcher(TextUtils.toSingleLine(text).strip()).replaceAll("\\\\$0");
  }
}
