package dev.socketbench.report.document;

import static java.util.Objects.requireNonNull;

import java.util.HashSet;
import java.util.IdentityHashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.Set;

/** Assigns unique IDs to headings, charts and tables, for link targets and file names. */
final class Anchors {
  /** Minimum number of headings for a table of contents. */
  private static final int MIN_TOC_HEADINGS = 4;

  private static final int MAX_FILE_NAME_LENGTH = 90;

  private final IdentityHashMap<Block, String> idsByBlock = new IdentityHashMap<>();
  private final Map<String, Chart> chartsById = new LinkedHashMap<>();
  private final Set<String> usedIds = new HashSet<>();

  Anchors(Document document) {
    document.body().forEach(this::addBlock);
    document.appendix().forEach(this::addBlock);
  }

  private void addBlock(Block block) {
    switch (block) {
      case Block.Heading(String text) -> {
        // Matches the anchors that code hosts generate for Markdown headings.
        String normalizedText = text.toLowerCase(Locale.ROOT).replaceAll("[^\\p{L}\\p{N}_ -]", "");
        assignId(block, normalizedText.replace(' ', '-'));
      }
      case Chart chart when !chart.isEmpty() -> {
        assignId(block, "chart-" + toFileName(chart.title()));
        chartsById.put(getId(block), chart);
      }
      case Table table -> assignId(block, toFileName("table " + table.caption()));
      default -> {}
    }
  }

  private void assignId(Block block, String baseId) {
    String id = baseId;
    for (int i = 1; !usedIds.add(id); i++) {
      id = baseId + "-" + i;
    }
    idsByBlock.put(block, id);
  }

  /** Converts {@code text} to a portable file name of lowercase letters, digits and hyphens. */
  private static String toFileName(String text) {
    String slug = text.toLowerCase(Locale.ROOT).replaceAll("[^a-z0-9]+", "-");
    return slug.substring(0, Math.min(slug.length(), MAX_FILE_NAME_LENGTH)).replaceAll("^-|-$", "");
  }

  String getId(Block block) {
    return requireNonNull(idsByBlock.get(block));
  }

  Optional<String> findTargetId(Block.ChartReference reference) {
    return chartsById.entrySet().stream()
        .filter(chart -> chart.getValue().title().equals(reference.chartTitle()))
        .map(Map.Entry::getKey)
        .findFirst();
  }

  /** Returns the non-empty charts by ID. */
  Map<String, Chart> getChartsById() {
    return chartsById;
  }

  /**
   * Returns the headings in {@code blocks}, or an empty list if there are fewer than {@code
   * MIN_TOC_HEADINGS}.
   */
  static List<Block.Heading> listTocHeadings(List<Block> blocks) {
    List<Block.Heading> headings =
        blocks.stream()
            .filter(Block.Heading.class::isInstance)
            .map(Block.Heading.class::cast)
            .toList();
    return headings.size() < MIN_TOC_HEADINGS ? List.of() : headings;
  }
}
