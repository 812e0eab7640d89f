package dev.socketbench.worker;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;

class ProgramOutputTest {
  @TempDir Path directory;

  @Test
  void shortOutputIsCompleteAndLongOutputIsHeadAndTail() throws IOException {
    Path file = Files.writeString(directory.resolve("out"), "one\ntw");
    ProgramOutput output = new ProgramOutput(file);
    assertThat(output.readNewOutput()).isEqualTo("one\ntw");

    Files.writeString(
        file, "o\n" + "request\n".repeat(100_000) + "bye\n", StandardOpenOption.APPEND);
    assertThat(output.readNewOutput())
        .startsWith("o\n")
        .contains("left out")
        .endsWith("bye\n")
        .hasLineCount(201);
    assertThat(output.getTail()).endsWith("request bye");
    assertThat(output.readNewOutput()).isEmpty();
  }

  @Test
  @Timeout(30)
  void oversizedFileIsTruncatedToTail() throws Exception {
    Path file =
        Files.writeString(
            directory.resolve("out"),
            "1234567\n".repeat(ProgramOutput.MAX_FILE_BYTES / 8) + "bye\n");
    ProgramOutput output = new ProgramOutput(file);
    output.readNewOutput();
    ProgramOutput.startTruncator(file);
    while (Files.size(file) == 0 || Files.size(file) > 16_384) {
      Thread.sleep(10);
    }
    assertThat(output.readNewOutput()).endsWith("bye\n");
  }
}
