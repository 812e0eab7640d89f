package dev.socketbench.cli;

import static org.assertj.core.api.Assertions.assertThat;

import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import java.util.regex.Pattern;
import org.apache.commons.text.StringEscapeUtils;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.DisabledOnOs;
import org.junit.jupiter.api.condition.OS;

/** The command at the end of a report, pasted into a shell. */
@DisabledOnOs(OS.WINDOWS)
class RepeatIT extends JarTest {
  /** A Unix-domain socket cannot cross a link, so every trial is skipped and a run exits with 1. */
  private static final String SKIPPED_TRIAL_OPTIONS =
      " --transport unix --link 1gbit --server nio --connections 1 --rounds 1";

  private static final Map<String, String> COMMAND_PATTERNS =
      Map.of(
          "text", "To repeat it:\\s+(.*?)(\\n\\n|\\n$)",
          "md", "```sh\\n(.*?)\\n```",
          "html", "class=\"command\"><pre>(.*?)</pre>");

  private String extractRepeatCommand(String format) throws Exception {
    String report = runInProcess("report ./r --format " + format).out();
    String command =
        Pattern.compile(COMMAND_PATTERNS.get(format), Pattern.DOTALL)
            .matcher(report)
            .results()
            .findFirst()
            .orElseThrow()
            .group(1);
    return format.equals("html") ? StringEscapeUtils.unescapeHtml4(command) : command;
  }

  private void assertCommandReproducesPlan(String format) throws Exception {
    startShell(
            "j=$1 jar=$2; socketbench() { \"$j\" -jar \"$jar\" \"$@\"; }\n"
                + extractRepeatCommand(format)
                + " --out "
                + format,
            JAVA_EXECUTABLE,
            JAR_PATH.toString())
        .assertExitCode(1);
    assertThat(tempDirectory.resolve(format + "/plan.yaml"))
        .hasSameTextualContentAs(tempDirectory.resolve("r/plan.yaml"));
  }

  @Test
  @InCi
  void longValuesAndMetacharactersRoundTripInEveryFormat() throws Exception {
    startJar(
            "run --out r" + SKIPPED_TRIAL_OPTIONS,
            "--buffer",
            "1, 5k",
            "--program",
            "p=echo  'it is'  \"$HOME\" `id` <a> \\n " + "x".repeat(120) + " {port}",
            "--program",
            "q=cd  .\n\techo 'a  b' \\c " + "word ".repeat(30) + "{port}",
            "--server-jvm=" + "-XX:+UseSerialGC ".repeat(8).strip())
        .assertExitCode(1);
    for (String format : COMMAND_PATTERNS.keySet()) {
      assertCommandReproducesPlan(format);
    }
  }

  @Test
  @InCi
  void repeatCommandUsesStoredPlanFile() throws Exception {
    Path planFile =
        Files.writeString(
            tempDirectory.resolve("mine.yaml"), "sweeps: [{buffer: 1k}, {buffer: 2k}]");
    startJar(
            "run mine.yaml --out "
                + tempDirectory.toRealPath().resolve("r")
                + SKIPPED_TRIAL_OPTIONS)
        .assertExitCode(1);
    Files.delete(planFile);

    assertThat(extractRepeatCommand("text")).startsWith("socketbench run r/plan.yaml ");
    assertCommandReproducesPlan("text");
  }
}
