package dev.socketbench.cli;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.withinPercentage;

import java.io.File;
import java.io.RandomAccessFile;
import java.io.Writer;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import javax.xml.parsers.DocumentBuilderFactory;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ObjectNode;

class ReportIT extends JarTest {

  private static final Path FIXTURE_DIRECTORY =
      Path.of("../bench-report/src/test/resources/format-1").toAbsolutePath();

  @Test
  void chartsAreWrittenForMarkdownWithoutABrowser() throws Exception {
    String markdown =
        startJar("report --format md --charts", "my charts (1)", FIXTURE_DIRECTORY.toString())
            .assertExitCode(0)
            .readStdout();
    List<String> images =
        Pattern.compile("(?m)^!\\[.*]\\((\\S+)\\)$")
            .matcher(markdown)
            .results()
            .map(image -> image.group(1))
            .toList();
    assertThat(images).hasSizeGreaterThan(3);
    for (String image : images) {
      File file = tempDirectory.resolve(URI.create(image).getPath()).toFile();
      assertThat(
              DocumentBuilderFactory.newInstance()
                  .newDocumentBuilder()
                  .parse(file)
                  .getElementsByTagName("title")
                  .getLength())
          .isPositive();
    }
    Files.writeString(tempDirectory.resolve("taken"), "");
    assertThat(
            runInProcess("report --charts ./taken", FIXTURE_DIRECTORY.toString())
                .assertExitCode(2)
                .err())
        .contains("--charts", "taken")
        .hasLineCount(1);
  }

  /**
   * The documented limit is 100,000 trials in 1 GiB. An eighth of each is stricter and faster to
   * test.
   */
  @InCi
  @ParameterizedTest
  @ValueSource(strings = {"html", "json"})
  void largeReportRendersWithSmallHeap(String format) throws Exception {
    Path resultDirectory = Files.createDirectory(tempDirectory.resolve("big"));
    Files.copy(FIXTURE_DIRECTORY.resolve("run.json"), resultDirectory.resolve("run.json"));
    ObjectNode trialJson =
        (ObjectNode)
            JSON.readTree(
                Files.readAllLines(FIXTURE_DIRECTORY.resolve("trials.jsonl")).stream()
                    .filter(line -> line.contains("\"outcome\":\"ok\""))
                    .findFirst()
                    .orElseThrow());
    Random random = new Random(1);
    try (Writer writer = Files.newBufferedWriter(resultDirectory.resolve("trials.jsonl"))) {
      for (int i = 0; i < 12_500; i++) {
        trialJson
            .put("contender", i % 2)
            .put("round", 1 + i / 2 % 2)
            .put("elapsedNanos", 1_000_000 + random.nextInt(100_000));
        trialJson
            .withObjectProperty("cell")
            .put("server", i % 2 == 0 ? "blocking" : "nio")
            .put("connections", 1 + i / 4 % 50)
            .put("bufferBytes", 1 + i / 200);
        writer.write(trialJson + "\n");
      }
    }
    ChildProcess runProcess =
        startProcess(
            List.of(
                JAVA_EXECUTABLE,
                "-Xmx128m",
                "-jar",
                JAR_PATH.toString(),
                "report",
                "big",
                "--format",
                format));
    assertThat(runProcess.process().waitFor()).as(runProcess.readStderr()).isZero();
    assertThat(runProcess.readStdout().contains("2 rounds are too few to name a winner")).isTrue();
  }

  @ParameterizedTest
  @ValueSource(strings = {"80", "95", "99"})
  void comparisonMatchesMinistat(String confidence) throws Exception {
    String ministatPath = Prerequisites.requireProgram("ministat");
    Random random = new Random(7);
    Files.write(
        tempDirectory.resolve("a"),
        IntStream.range(0, 11)
            .mapToObj(i -> String.valueOf(100 + 5 * random.nextGaussian()))
            .toList());
    Files.write(
        tempDirectory.resolve("b"),
        IntStream.range(0, 8)
            .mapToObj(i -> String.valueOf(115 + 9 * random.nextGaussian()))
            .toList());
    ChildProcess ministatProcess =
        startProcess(List.of(ministatPath, "-A", "-c", confidence, "a", "b")).assertExitCode(0);
    JsonNode comparison =
        JSON.readTree(
            runInProcess("compare ./a ./b --format json --confidence " + confidence)
                .assertExitCode(0)
                .out());
    assertThat(comparison.path("proven").asBoolean()).isTrue();
    // ministat's table of Student's t has four digits.
    Map.of(
            "difference",
            "([\\d.]+) \\+/- ",
            "halfWidth",
            "\\+/- ([\\d.]+)",
            "percent",
            "([\\d.]+)% \\+/-",
            "pooledStandardDeviation",
            "pooled s = ([\\d.]+)")
        .forEach((fieldName, pattern) ->
            assertThat(comparison.path(fieldName).asDouble())
                .as(fieldName)
                .isCloseTo(
                    Double.parseDouble(ministatProcess.awaitOutput(pattern)),
                    withinPercentage(0.05)));
    runInProcess("compare ./b ./a --fail-on-regression 5%").assertExitCode(1);
  }

  @Test
  void oversizedFileIsRejectedWithSmallHeap() throws Exception {
    try (RandomAccessFile file =
        new RandomAccessFile(tempDirectory.resolve("big.txt").toFile(), "rw")) {
      file.setLength((64 << 20) + 1);
    }
    assertThat(
            startProcess(
                    List.of(
                        JAVA_EXECUTABLE,
                        "-Xmx64m",
                        "-jar",
                        JAR_PATH.toString(),
                        "compare",
                        "big.txt",
                        "big.txt"))
                .assertExitCode(2)
                .readStderr())
        .contains("big.txt: larger than the limit of 64 MiB");
  }
}
