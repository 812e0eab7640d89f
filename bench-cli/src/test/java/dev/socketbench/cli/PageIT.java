package dev.socketbench.cli;

import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import dev.socketbench.experiment.plan.Case;
import dev.socketbench.experiment.plan.Cell;
import dev.socketbench.experiment.store.Profile;
import dev.socketbench.experiment.store.ResultDirectory;
import dev.socketbench.experiment.store.Results;
import dev.socketbench.experiment.text.TextFile;
import dev.socketbench.report.ReportFormat;
import dev.socketbench.report.document.Block;
import dev.socketbench.report.document.Chart;
import dev.socketbench.report.document.DisplayValue;
import dev.socketbench.report.document.Document;
import dev.socketbench.report.document.HtmlRenderer;
import dev.socketbench.report.document.Mark;
import dev.socketbench.report.document.Table;
import dev.socketbench.report.fixture.SyntheticRuns;
import dev.socketbench.runner.profile.FlameGraphWriter;
import dev.socketbench.study.Study;
import dev.socketbench.worker.protocol.Message;
import java.awt.image.BufferedImage;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import java.util.stream.IntStream;
import javax.imageio.ImageIO;
import javax.xml.parsers.DocumentBuilderFactory;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestInstance;
import org.junit.jupiter.api.parallel.Execution;
import org.junit.jupiter.api.parallel.ExecutionMode;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.openqa.selenium.Keys;
import org.openqa.selenium.WebElement;
import tools.jackson.dataformat.csv.CsvMapper;
import tools.jackson.dataformat.csv.CsvReadFeature;

/** The HTML report in a browser. */
@InCi
@TestInstance(TestInstance.Lifecycle.PER_CLASS)
@Execution(ExecutionMode.SAME_THREAD)
class PageIT extends JarTest {
  private static final String INJECTION_PAYLOAD = "=1+1 </svg></title><img src=x> & \"q\"";

  private Browser browser;

  @BeforeAll
  void startBrowser() {
    browser = new Browser();
  }

  @AfterAll
  void closeBrowser() {
    browser.close();
  }

  private Path writePage(Results results) throws IOException {
    return Files.writeString(
        tempDirectory.resolve("report.html"),
        Study.createReport(results).renderAs(ReportFormat.HTML));
  }

  private Path writePage(String resultDirectory) throws IOException {
    return writePage(Results.read(Path.of("..", resultDirectory)));
  }

  /**
   * Returns results for {@code planYaml} in which the second contender has twice the throughput.
   */
  private static Results createSyntheticResults(String planYaml) {
    return SyntheticRuns.of(
        planYaml,
        (round, contender, cell) ->
            SyntheticRuns.createOkResult(
                cell,
                (1e4 + 100 * round) * (1 + contender) * cell.getConnectionCount(),
                5e3,
                1e5 * round));
  }

  private void assertPageIsValid() {
    assertThat(browser.executeScript("return document.querySelectorAll('.point').length"))
        .isNotEqualTo(0L);
    assertThat(
            (List<?>) browser.executeScript(TextFile.readResource(PageIT.class, "check-page.js")))
        .isEmpty();
    assertThat(browser.readConsoleLog()).isEmpty();
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "results/quick",
        "results/paper-full",
        "results/scale",
        "results/deadlock",
        "results/service",
        "results/latency",
        "results/nagle",
        "results/stream",
        "results/unix",
        "results/wan",
        "results/calibrate",
        "results/threads",
        "bench-report/src/test/resources/tomcat",
        "bench-report/src/test/resources/format-1"
      })
  void chartsMatchTablesOnMobileViewport(String resultDirectory) throws IOException {
    browser.openPage(writePage(resultDirectory), 390, "light");
    assertPageIsValid();
  }

  private List<List<String>> readCsv(Path file) throws IOException {
    return new CsvMapper()
        .readerForListOf(String.class)
        .with(CsvReadFeature.WRAP_AS_ARRAY)
        .<List<String>>readValues(file.toFile())
        .readAll();
  }

  /** Parses {@code fields} as a value, a lower bound, an upper bound and marks. */
  private static List<Object> parseRatio(List<String> fields) {
    return List.of(
        Double.valueOf(fields.get(0)),
        Double.valueOf(fields.get(1)),
        Double.valueOf(fields.get(2)),
        fields.get(3));
  }

  private Path writePage(Block... blocks) throws IOException {
    return Files.writeString(
        tempDirectory.resolve("made.html"),
        HtmlRenderer.renderDocument(new Document("", "", List.of(), List.of(blocks))));
  }

  @Test
  void csvExportSeparatesValuesUnitsBoundsAndMarks() throws IOException {
    Table table =
        Table.of(
            "",
            List.of("Message", "Name", "p99", "Rate (MiB/s)", "Share", "Note"),
            2,
            List.of(
                List.of(
                    "8 KiB",
                    "~5",
                    ">=~4.8 ms*",
                    "1,070 (990 to 1,150)",
                    "98% (97% to 100%)",
                    "=1+1"),
                List.of("1 MiB", "-x", "350 ns crawl", "^5601 (22402)", "-", "@a, \"b\""),
                List.of("all", "007", "DL", "1.2 (very wide)", "-3%", "")));
    browser.openPage(writePage(table), 1280, "light");
    assertThat(
            readCsv(browser.downloadFile("[data-do=csv]", tempDirectory)).stream()
                .map(row -> String.join("|", row)))
        .containsExactly(
            "Message (KiB)|Name|p99 (us)|p99 marks|Rate (MiB/s)|Rate low (MiB/s)|Rate high"
                + " (MiB/s)|Rate in brackets (MiB/s)|Rate marks|Share (%)|Share low (%)|Share high"
                + " (%)|Note",
            "8|~5|4800|>=~ *|1070|990|1150|||98|97|100|'=1+1",
            "1024|'-x|0.35|crawl|5601|||22402|^||||'@a, \"b\"",
            "all|007||DL|1.2||||very wide|-3|||");
  }

  @Test
  void chartExportOmitsHiddenSeries() throws IOException {
    DisplayValue markedValue = DisplayValue.ofScalar(5).withMarks(List.of(Mark.CLIENT_BOUND));
    Chart.Series hiddenSeries =
        new Chart.Series("secret ".repeat(9), 0, false, List.of(new Chart.Point("1", markedValue)));
    Chart.Series visibleSeries =
        new Chart.Series("kept", 1, false, List.of(new Chart.Point("1", DisplayValue.ofScalar(9))));
    Function<List<Chart.Series>, Chart> chartSelector =
        series -> new Chart("T", Chart.Kind.LINES, "x", "y", false, List.of("1"), series);
    browser.openPage(writePage(chartSelector.apply(List.of(visibleSeries))), 1280, "light");
    byte[] expectedPng = Files.readAllBytes(browser.downloadFile("[data-do=png]", tempDirectory));

    browser.openPage(
        writePage(chartSelector.apply(List.of(hiddenSeries, visibleSeries))), 1280, "light");
    browser.findElement(".legend text").click();
    assertThat(browser.downloadFile("[data-do=svg]", tempDirectory))
        .content()
        .contains("kept")
        .doesNotContain("secret", "bottleneck", "#E69F00");
    assertThat(browser.downloadFile("[data-do=png]", tempDirectory)).hasBinaryContent(expectedPng);
  }

  @Test
  void flameGraphToolbarDoesNotOverlapTitleOrLegend() throws Exception {
    Results results =
        createSyntheticResults("{server: [nio, blocking], connections: 1, buffer: 1k}");
    Case benchmarkCase = results.run().plan().listSweeps().get(0).listCases().get(0);
    try (ResultDirectory resultDirectory =
        ResultDirectory.create(tempDirectory.resolve("r"), results.run())) {
      FlameGraphWriter flameGraphWriter = new FlameGraphWriter(resultDirectory);
      for (Cell cell : benchmarkCase.cells()) {
        flameGraphWriter.addProfile(
            benchmarkCase,
            cell,
            new Message.ProfileStacks(Profile.TIMER_EVENT, "run;read 5\n"),
            10);
      }
    }
    browser.openPage(tempDirectory.resolve("r/profiles/2-blocking-difference.html"), 1024, "light");
    String textBottomExpression =
        "Math.max(...[...document.querySelectorAll('h1, .key')].map(each =>"
            + " each.getBoundingClientRect().bottom))";
    assertThat(
            browser.executeScript(
                "return document.querySelector('#search').getBoundingClientRect().top >= "
                    + textBottomExpression))
        .isEqualTo(true);
    assertThat(browser.readConsoleLog()).isEmpty();
  }

  @Test
  void expandedDataTablesDoNotOverflowOnA4() throws IOException {
    browser.openPage(writePage("results/quick"), (int) (96 * (8.27 - 1.1)), "light");
    browser.driver.executeCdpCommand("Emulation.setEmulatedMedia", Map.of("media", "print"));
    String overflowScript =
        """
        document.querySelectorAll('details').forEach(folded => folded.open = true);
        const right = element => element.getBoundingClientRect().right;
        return [...document.querySelectorAll('.chart table')]
            .filter(table => table.checkVisibility() && right(table) > right(table.closest('.chart')) + 1)
            .map(table => table.closest('.chart').id);
        """;
    assertThat((List<?>) browser.executeScript(overflowScript)).isEmpty();
  }

  @Test
  void onlyScrollableTableShowsScrollHint() throws IOException {
    List<String> wideRow = Collections.nCopies(12, "1,000,000");
    browser.openPage(
        writePage(
            Table.of("", List.of("a"), 1, List.of(List.of("1"))),
            Table.of("", wideRow, 1, List.of(wideRow))),
        390,
        "light");
    String scrollHintScript =
        "return [...document.querySelectorAll('.scroll')].map(box => getComputedStyle(box,"
            + " '::before').content.includes('Scroll sideways'))";
    awaitCondition()
        .untilAsserted(() ->
            assertThat(browser.executeScript(scrollHintScript)).isEqualTo(List.of(false, true)));
  }

  @Test
  void downloadsAreValidAndMatchTableValues() throws Exception {
    browser.openPage(writePage("results/quick"), 1280, "dark");
    String chartSelector = ".opening .chart ";
    List<List<String>> table =
        readCsv(browser.downloadFile(".opening .charts + .table button", tempDirectory));
    assertThat(table.get(0))
        .containsExactly(
            "Message (KiB)",
            "Connections",
            "Server",
            "Ratio",
            "Ratio low",
            "Ratio high",
            "Ratio marks",
            "Verdict",
            "Rounds",
            "Limited by");
    List<List<Object>> ratios =
        table.stream().skip(1).map(row -> parseRatio(row.subList(3, 7))).toList();
    assertThat(ratios).hasSize(14);

    var titles =
        DocumentBuilderFactory.newInstance()
            .newDocumentBuilder()
            .parse(browser.downloadFile(chartSelector + "[data-do=svg]", tempDirectory).toFile())
            .getElementsByTagName("title");
    assertThat(
            IntStream.range(0, titles.getLength())
                .mapToObj(i -> titles.item(i).getTextContent().replaceFirst(".*: ", ""))
                .map(text -> parseRatio(List.of(text.split(" \\(| to |\\)", -1)))))
        .containsExactlyInAnyOrderElementsOf(ratios);

    browser.findElement(chartSelector + "summary").sendKeys(Keys.ENTER);
    assertThat(
            readCsv(browser.downloadFile(chartSelector + "[data-do=csv]", tempDirectory)).stream()
                .skip(1)
                .map(row -> parseRatio(row.subList(2, 6))))
        .containsExactlyInAnyOrderElementsOf(ratios);

    BufferedImage image =
        ImageIO.read(browser.downloadFile(chartSelector + "[data-do=png]", tempDirectory).toFile());
    List<?> marker =
        (List<?>)
            browser.executeScript(
                "const box = arguments[0].getBBox(), top ="
                    + " arguments[0].closest('[transform]').transform.baseVal[0].matrix.f;return"
                    + " [box.x + box.width / 2, top + box.y + box.height / 2].map(at =>"
                    + " Math.round(4 * at))",
                browser.findElement(chartSelector + ".point .marker"));
    assertThat(image.getRGB(((Long) marker.get(0)).intValue(), ((Long) marker.get(1)).intValue()))
        .as("nio's blue, at its first point")
        .isEqualTo(0xff0072b2);
    assertThat(image.getRGB(1, 1)).as("white, even from a dark page").isEqualTo(0xffffffff);
    assertThat(browser.readConsoleLog()).isEmpty();
  }

  @Test
  void userTextIsEscapedInChartsAndDownloads() throws Exception {
    browser.openPage(
        writePage(
            createSyntheticResults(
                "{server: nio, versus: java, java: [a, '"
                    + INJECTION_PAYLOAD
                    + "'], connections: [1, 8], buffer: 8k}")),
        1280,
        "light");
    assertPageIsValid();
    assertThat(browser.executeScript("return document.images.length")).isEqualTo(0L);
    assertThat(
            readCsv(browser.downloadFile(".opening .charts + .table button", tempDirectory)).get(1))
        .contains("'" + INJECTION_PAYLOAD);
    assertThat(
            DocumentBuilderFactory.newInstance()
                .newDocumentBuilder()
                .parse(browser.downloadFile("[data-do=svg]", tempDirectory).toFile())
                .getDocumentElement()
                .getTextContent())
        .contains(INJECTION_PAYLOAD);
  }

  @Test
  void printedPageIncludesLastColumnOfWidestTable() throws Exception {
    // A4 in inches, which is narrower than US Letter.
    double widthInches = 8.27;
    double heightInches = 11.69;
    String connectionCounts =
        IntStream.rangeClosed(1, 40).mapToObj(i -> String.valueOf(101 * i)).collect(joining(","));
    for (Results results :
        List.of(
            Results.read(Path.of("../results/paper-full")),
            createSyntheticResults(
                "{server: [blocking, nio], buffer: 8k, connections: ["
                    + connectionCounts
                    + "]}"))) {
      browser.openPage(writePage(results), 1280, "light");
      browser.executeScript(
          "document.querySelectorAll('.appendix').forEach(folded => folded.open = true)");
      List<?> lastColumn =
          (List<?>)
              browser.executeScript(
                  "const tables = [...document.querySelectorAll('.scroll table')].filter(table =>"
                      + " !table.closest('.chart') && !table.querySelector('.long'));const widest ="
                      + " tables.reduce((a, b) => a.offsetWidth < b.offsetWidth ? b : a);return"
                      + " [...widest.rows].flatMap(row =>"
                      + " row.lastElementChild.innerText.split(/\\s/))");
      Files.write(tempDirectory.resolve("page.pdf"), browser.printToPdf(widthInches, heightInches));
      String pdfText =
          startProcess(
                  List.of(Prerequisites.requireProgram("pdftotext"), "-layout", "page.pdf", "-"))
              .assertExitCode(0)
              .readStdout();
      assertThat(lastColumn)
          .hasSizeGreaterThan(2)
          .allMatch(word -> pdfText.contains((String) word));

      // The browser scales an overflowing page down for printing, so check for overflow at the
      // paper's width.
      browser.driver.executeCdpCommand(
          "Emulation.setDeviceMetricsOverride",
          Map.of(
              "width",
              (int) (96 * (widthInches - 1.1)),
              "height",
              800,
              "deviceScaleFactor",
              1,
              "mobile",
              false));
      browser.driver.executeCdpCommand("Emulation.setEmulatedMedia", Map.of("media", "print"));
      assertThat(
              (List<?>)
                  browser.executeScript(
                      "return [...document.querySelectorAll('table, svg')].filter(each =>"
                          + " each.checkVisibility() && each.getBoundingClientRect().right >"
                          + " innerWidth + 1).map(each => each.textContent)"))
          .isEmpty();
    }
  }

  @Test
  void wideTableKeepsKeyColumnsVisibleOnMobileViewport() throws IOException {
    browser.openPage(writePage("results/quick"), 390, "light");
    WebElement table = browser.findElement(".opening .charts + .table .scroll");
    assertThat(
            browser.executeScript(
                "arguments[0].scrollLeft = 1000; const key = arguments[0].querySelector('tbody"
                    + " th');return [arguments[0].scrollLeft > 0, key.getBoundingClientRect().left,"
                    + " key.textContent, getComputedStyle(key, '::after').content]",
                table))
        .isEqualTo(List.of(true, 16L, "8 KiB", "\", 1, nio\""));
  }

  @ParameterizedTest
  @ValueSource(strings = {"light", "dark"})
  void keyboardTogglesSeriesAndCopiesCommand(String colourScheme) throws IOException {
    browser.openPage(writePage("results/quick"), 1280, colourScheme);
    WebElement legend = browser.findElement(".legend");
    String stateScript =
        "const entry = arguments[0]; return [entry.ariaChecked, getComputedStyle(entry).opacity,"
            + " getComputedStyle(entry.querySelector('text')).textDecorationLine,"
            + " getComputedStyle(document.querySelector('.series')).display]";
    assertThat(browser.executeScript(stateScript, legend))
        .isEqualTo(List.of("true", "1", "none", "inline"));
    browser.executeScript("arguments[0].focus()", legend);
    browser.driver.switchTo().activeElement().sendKeys(Keys.SPACE);
    assertThat(browser.executeScript(stateScript, legend))
        .isEqualTo(List.of("false", "0.5", "line-through", "none"));

    WebElement copyButton = browser.findElement("[data-do=copy]");
    copyButton.sendKeys(Keys.ENTER);
    assertThat(copyButton.getText()).isEqualTo("Copied");
    assertThat((String) browser.executeScript("return getSelection().toString()"))
        .startsWith("socketbench study quick --seed");
  }
}
