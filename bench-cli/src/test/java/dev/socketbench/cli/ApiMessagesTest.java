package dev.socketbench.cli;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.catchIllegalArgumentException;

import dev.socketbench.api.Socketbench;
import java.io.PrintWriter;
import java.io.StringWriter;
import java.nio.file.Path;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class ApiMessagesTest {
  @ParameterizedTest
  @CsvSource({
    "buffer,huge",
    "server,nioo",
    "rounds,0",
    "require,0.1",
    "java,nowhere",
    "program,mine"
  })
  void apiAndCliRejectInvalidValueWithSameMessage(
      String key, String value, @TempDir Path tempDirectory) {
    StringWriter output = new StringWriter();
    PrintWriter writer = new PrintWriter(output, true);
    int exitCode =
        Main.executeCommand(writer, writer, Terminal.NONE, "run", "--dry-run", "--" + key, value);

    Exception exception =
        catchIllegalArgumentException(() -> Socketbench.plan().set(key, value).run(tempDirectory));

    assertThat(exitCode).isEqualTo(Main.EXIT_BAD_INPUT);
    assertThat(output.toString().strip()).isEqualTo("socketbench: " + exception.getMessage());
  }
}
