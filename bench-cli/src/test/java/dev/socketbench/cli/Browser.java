package dev.socketbench.cli;

import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Base64;
import java.util.List;
import java.util.Map;
import java.util.logging.Level;
import java.util.logging.Logger;
import org.openqa.selenium.By;
import org.openqa.selenium.Keys;
import org.openqa.selenium.WebElement;
import org.openqa.selenium.chrome.ChromeDriver;
import org.openqa.selenium.chrome.ChromeDriverService;
import org.openqa.selenium.chrome.ChromeOptions;

/** Headless Chromium with external name resolution disabled. */
final class Browser implements AutoCloseable {
  /** Silences Selenium's warning about missing DevTools bindings, which these tests do not use. */
  private static final Logger SELENIUM_LOGGER = Logger.getLogger("org.openqa.selenium");

  final ChromeDriver driver;

  Browser() {
    SELENIUM_LOGGER.setLevel(Level.SEVERE);
    var options = new ChromeOptions();
    options.setBinary(Prerequisites.requireProgram("chromium"));
    options.addArguments(
        "--headless",
        "--disable-gpu",
        "--disable-quic",
        "--no-first-run",
        "--disable-background-networking",
        "--disable-component-update",
        "--disable-sync",
        "--host-resolver-rules=MAP * ~NOTFOUND , EXCLUDE localhost , EXCLUDE 127.0.0.1");
    if (System.getProperty("user.name").equals("root")) {
      options.addArguments("--no-sandbox");
    }
    options.setCapability("goog:loggingPrefs", Map.of("browser", "ALL"));
    driver =
        new ChromeDriver(
            new ChromeDriverService.Builder()
                .usingDriverExecutable(new File(Prerequisites.requireProgram("chromedriver")))
                .build(),
            options);
  }

  void openPage(Path pageFile, int viewportWidth, String colourScheme) {
    driver.executeCdpCommand(
        "Emulation.setDeviceMetricsOverride",
        Map.of("width", viewportWidth, "height", 800, "deviceScaleFactor", 1, "mobile", false));
    driver.executeCdpCommand(
        "Emulation.setEmulatedMedia",
        Map.of("features", List.of(Map.of("name", "prefers-color-scheme", "value", colourScheme))));
    driver.get(pageFile.toUri().toString());
  }

  Object executeScript(String script, Object... arguments) {
    return driver.executeScript(script, arguments);
  }

  WebElement findElement(String selector) {
    return driver.findElement(By.cssSelector(selector));
  }

  /**
   * Presses Enter on {@code buttonSelector}, and waits for the download in a new subdirectory of
   * {@code parentDirectory}.
   */
  Path downloadFile(String buttonSelector, Path parentDirectory) throws IOException {
    Path downloadDirectory = Files.createTempDirectory(parentDirectory, "saved");
    driver.executeCdpCommand(
        "Browser.setDownloadBehavior",
        Map.of("behavior", "allow", "downloadPath", downloadDirectory.toString()));
    findElement(buttonSelector).sendKeys(Keys.ENTER);
    return JarTest.awaitCondition()
        .until(
            () ->
                downloadDirectory
                    .toFile()
                    .listFiles((_, fileName) -> fileName.matches(".*\\.(svg|png|csv)")),
            files -> files.length == 1)[0]
        .toPath();
  }

  byte[] printToPdf(double widthInches, double heightInches) {
    return Base64.getDecoder()
        .decode(
            (String)
                driver
                    .executeCdpCommand(
                        "Page.printToPDF",
                        Map.of("paperWidth", widthInches, "paperHeight", heightInches))
                    .get("data"));
  }

  /** Returns the console entries since the last call, including those for blocked requests. */
  List<?> readConsoleLog() {
    return driver.manage().logs().get("browser").getAll();
  }

  @Override
  public void close() {
    driver.quit();
  }
}
