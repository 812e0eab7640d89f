package dev.socketbench.report.document;

import java.util.List;

/**
 * A format-independent, human-readable report.
 *
 * @param notes warnings that qualify the results
 * @param body the introduction (the blocks before the first heading), followed by the sections
 * @param appendix blocks that only HTML renders, initially collapsed
 * @param attribution version, date and hardware, printed below each chart
 */
public record Document(
    String title,
    Conclusion conclusion,
    List<String> notes,
    List<Block> body,
    List<Block> appendix,
    String attribution) {
  /** Creates a document whose conclusion is only {@code headline}, with no appendix. */
  public Document(String title, String headline, List<String> notes, List<Block> body) {
    this(title, Conclusion.of(headline), notes, body, List.of(), "");
  }

  List<Block> getIntroduction() {
    return body.stream().takeWhile(block -> !(block instanceof Block.Heading)).toList();
  }

  List<Block> getSections() {
    return body.subList(getIntroduction().size(), body.size());
  }
}
