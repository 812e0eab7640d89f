package dev.socketbench.study.evidence;

import dev.socketbench.experiment.text.TextFile;
import java.util.List;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.MappingIterator;
import tools.jackson.dataformat.csv.CsvMapper;
import tools.jackson.dataformat.csv.CsvSchema;

/** Reads a study's published reference data from a CSV resource. */
public final class PublishedDataReader {
  private PublishedDataReader() {}

  public static List<JsonNode> readRows(String resourceName) {
    try (MappingIterator<JsonNode> rowIterator =
        new CsvMapper()
            .readerFor(JsonNode.class)
            .with(CsvSchema.emptySchema().withHeader().withComments())
            .readValues(TextFile.readResource(PublishedDataReader.class, resourceName))) {
      return rowIterator.readAll();
    }
  }
}
