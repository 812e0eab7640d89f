package dev.socketbench.report.document;

import java.util.List;

/** A part of a document. */
public sealed interface Block
    permits Block.Heading,
        Block.Paragraph,
        Block.BulletList,
        Block.Command,
        Block.Link,
        Block.ChartReference,
        Table,
        Chart {
  /** Returns whether this is a table without rows or a chart without values. */
  default boolean isEmpty() {
    return false;
  }

  record Heading(String text) implements Block {}

  record Paragraph(String text) implements Block {}

  record BulletList(List<String> items) implements Block {}

  /** A link to a file in the result directory. {@code path} must not need escaping. */
  record Link(String text, String path) implements Block {}

  /** Text that links to the chart titled {@code chartTitle}, in formats that support charts. */
  record ChartReference(String text, String chartTitle) implements Block {}

  /** A shell command line. */
  record Command(String text) implements Block {}
}
