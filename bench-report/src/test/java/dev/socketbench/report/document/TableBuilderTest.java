package dev.socketbench.report.document;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class TableBuilderTest {
  @Test
  void buildsColumnsInHeaderOrder() {
    Table table =
        Table.builder(List.of("nio", "netty"))
            .keyColumn("Model", name -> name)
            .keyColumns(
                List.of("First", "Rest"), name -> List.of(name.substring(0, 1), name.substring(1)))
            .optionalColumn("Short", name -> Optional.of("yes").filter(_ -> name.length() < 4))
            .build("Names.");
    List<List<String>> expectedRows =
        List.of(List.of("nio", "n", "io", "yes"), List.of("netty", "n", "etty", Table.MISSING));
    assertThat(table)
        .isEqualTo(Table.of("Names.", List.of("Model", "First", "Rest", "Short"), 3, expectedRows));
  }

  @Test
  void tablesWithCommonCaptionPrefixGetUniqueFileNames() {
    List<Block> tables =
        Stream.of("long ".repeat(30) + "one", "long ".repeat(30) + "two", "", "")
            .<Block>map(caption ->
                Table.builder(List.of("nio")).keyColumn("Model", name -> name).build(caption))
            .toList();
    Anchors anchors = new Anchors(new Document("", "", List.of(), tables));
    assertThat(tables).map(anchors::getId).doesNotHaveDuplicates();
  }

  @Test
  void symbolInPlainTextIsNotAMark() {
    Table table =
        Table.builder(List.of("-Xlog:gc*"))
            .keyColumn("JVM option", option -> option)
            .column("Rule", _ -> "UP >= 2*")
            .styledColumn("MiB/s", _ -> Table.Value.of("~412", List.of(Mark.NO_INTERVAL)))
            .build("");
    assertThat(Stream.of(Mark.values()).filter(mark -> mark.isUsedInBlock(table)))
        .containsExactly(Mark.NO_INTERVAL);
  }

  @Test
  void onlyExportHeaderIncludesUnit() {
    Table table =
        Table.builder(List.of("8")).column("Largest", size -> size).exportUnit("bytes").build("");
    assertThat(table.headers()).containsExactly("Largest");
    assertThat(table.exportHeaders()).containsExactly("Largest (bytes)");
  }

  @Test
  void rejectsKeyColumnAfterValueColumn() {
    TableBuilder<String> tableBuilder = Table.builder(List.of("nio")).column("Speed", name -> "1");
    assertThatThrownBy(() -> tableBuilder.keyColumn("Model", name -> name))
        .hasMessageContaining("Model");
  }
}
