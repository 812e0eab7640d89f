package dev.socketbench.report.document;

import static java.util.stream.Collectors.joining;

import com.github.mustachejava.DefaultMustacheFactory;
import dev.socketbench.experiment.text.TextFile;
import dev.socketbench.experiment.text.TextUtils;
import java.io.StringWriter;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.StringJoiner;
import java.util.function.Function;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** Renders a document as a self-contained HTML page. The template escapes all text. */
public final class HtmlRenderer {
  /** Table values that have a CSS class of the same name. */
  private static final Set<String> HIGHLIGHTED_VALUES =
      Set.of("DL", "UP", "faster", "slower", "holds", "fails", "paper", "lecture");

  private static final int MAX_UNSCROLLED_ROWS = 60;

  private final Anchors anchors;
  private final String attribution;

  private HtmlRenderer(Document document) {
    anchors = new Anchors(document);
    attribution = document.attribution();
  }

  public static String renderDocument(Document document) {
    HtmlRenderer renderer = new HtmlRenderer(document);
    Map<String, Object> view = new HashMap<>();
    view.put("title", document.title());
    view.put("answer", document.conclusion().headline());
    List<String> findings = document.conclusion().findings();
    List<Block> findingBlocks =
        findings.isEmpty() ? List.of() : List.of(new Block.BulletList(findings));
    view.put("points", renderer.buildBlockViews(findingBlocks));
    view.put("notes", document.notes());
    view.put("opening", renderer.buildBlockViews(document.getIntroduction()));
    view.put("contents", renderer.buildTocView(document.body()));
    view.put("sections", renderer.buildBlockViews(document.getSections()));
    view.put("hasAppendix", !document.appendix().isEmpty());
    view.put("appendixContents", renderer.buildTocView(document.appendix()));
    view.put("appendix", renderer.buildBlockViews(document.appendix()));
    view.put("style", TextFile.readResource(HtmlRenderer.class, "page.css"));
    view.put("script", TextFile.readResource(HtmlRenderer.class, "page.js"));
    StringWriter pageWriter = new StringWriter();
    new DefaultMustacheFactory("dev/socketbench/report/document")
        .compile("page.mustache")
        .execute(pageWriter, view);
    return TextUtils.escapeControls(pageWriter.toString());
  }

  private List<Object> buildTocView(List<Block> blocks) {
    List<Map<String, String>> links =
        Anchors.listTocHeadings(blocks).stream().map(this::buildHeadingView).toList();
    return links.isEmpty() ? List.of() : List.of(Map.of("links", links));
  }

  private Map<String, String> buildHeadingView(Block.Heading heading) {
    return Map.of("text", heading.text(), "id", anchors.getId(heading));
  }

  /** Converts {@code blocks} to template models. Consecutive charts are grouped into one row. */
  private List<Map<String, Object>> buildBlockViews(List<Block> blocks) {
    List<Map<String, Object>> views = new ArrayList<>();
    List<Object> chartRow = new ArrayList<>();
    for (Block block : blocks) {
      if (!(block instanceof Chart)) {
        views.add(buildBlockView(block));
        chartRow = new ArrayList<>();
      } else if (!block.isEmpty()) {
        if (chartRow.isEmpty()) {
          views.add(Map.of("row", Map.of("charts", chartRow)));
        }
        chartRow.add(buildBlockView(block));
      }
    }
    return views;
  }

  private Map<String, Object> buildBlockView(Block block) {
    return switch (block) {
      case Block.Heading heading -> Map.of("heading", buildHeadingView(heading));
      case Block.Paragraph(String text) -> Map.of("paragraph", text);
      case Block.BulletList(List<String> items) -> Map.of("list", Map.of("items", items));
      case Block.Link(String text, String path) ->
          Map.of("link", Map.of("text", text, "path", path));
      case Block.ChartReference reference -> {
        Optional<String> targetId = anchors.findTargetId(reference);
        yield Map.of("reference", Map.of("text", reference.text(), "target", targetId));
      }
      case Block.Command(String text) -> Map.of("command", text);
      case Table table -> Map.of("table", buildTableView(table, anchors.getId(table)));
      case Chart chart -> {
        String id = anchors.getId(chart);
        String svg = SvgRenderer.renderChart(chart, attribution);
        yield Map.of("id", id, "svg", svg, "points", buildTableView(chart.toPointTable(), id));
      }
    };
  }

  /**
   * Builds the template model of {@code table}. A table wider than the page is also split into
   * parts for printing.
   */
  private static Map<String, Object> buildTableView(Table table, String fileName) {
    List<Table> tableParts = new TableLayout(table, TableLayout.PAGE_WIDTH).splitTable();
    Stream<String> exportHeaders = table.exportHeaders().stream().map(TextUtils::toSingleLine);
    Map<String, Object> view = new HashMap<>();
    view.put("caption", table.caption());
    view.put("file", fileName);
    view.put("savedHeaders", exportHeaders.collect(joining("\n")));
    view.put("tall", table.rows().size() > MAX_UNSCROLLED_ROWS);
    view.put("whole", buildGridView(table));
    view.put(
        "parts",
        tableParts.size() == 1
            ? List.of()
            : tableParts.stream().map(HtmlRenderer::buildGridView).toList());
    return view;
  }

  private static Map<String, Object> buildGridView(Table table) {
    List<Boolean> alignments =
        IntStream.range(0, table.headers().size()).mapToObj(table::isRightAligned).toList();
    Function<List<Table.Value>, Object> rowViewBuilder =
        row -> buildRowView(row, table.keyColumnCount(), alignments);
    // Rows are converted while the template runs, because a table can have many.
    Iterable<Object> rows = () -> table.rows().stream().map(rowViewBuilder).iterator();
    List<Table.Value> headers = table.headers().stream().map(Table.Value::of).toList();
    return Map.of("head", rowViewBuilder.apply(headers), "rows", rows);
  }

  private static Object buildRowView(
      List<Table.Value> row, int keyCount, List<Boolean> rightAlignedFlags) {
    List<Map<String, String>> views = new ArrayList<>();
    for (Table.Value value : row) {
      views.add(buildValueView(value, rightAlignedFlags.get(views.size())));
    }
    // On narrow screens, the sticky first column shows all key values.
    String remainingKeys =
        row.stream().limit(keyCount).skip(1).map(key -> ", " + key.text()).collect(joining());
    views.getFirst().put("rest", remainingKeys);
    return Map.of(
        "keys", views.subList(0, keyCount), "entries", views.subList(keyCount, views.size()));
  }

  private static Map<String, String> buildValueView(Table.Value value, boolean isRightAligned) {
    StringJoiner cssClasses = new StringJoiner(" ");
    if (isRightAligned) {
      cssClasses.add("n");
    }
    String firstWord = value.text().split(" ", 2)[0];
    if (value.text().length() > 36) {
      cssClasses.add("long");
    } else if (HIGHLIGHTED_VALUES.contains(firstWord)) {
      cssClasses.add(firstWord);
    }
    value.intensity().ifPresent(intensity -> cssClasses.add("heat" + Math.round(5 * intensity)));
    Map<String, String> view =
        new HashMap<>(Map.of("text", value.text(), "detail", value.detail()));
    view.put("classes", cssClasses.toString());
    value.colourIndex().ifPresent(index -> view.put("colour", SvgWriter.getColour(index)));
    return view;
  }
}
