package example;

import dev.socketbench.api.Result;
import dev.socketbench.api.Socketbench;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;

class PerformanceTest {
  private static final String THIS_BUILD = "target/classes";

  /** The jar of your last release. By default, this build is compared with itself. */
  private static final String OLD_BUILD = System.getProperty("old", THIS_BUILD);

  /** JVM options that apply only to the new server. */
  private static final String NEW_OPTIONS = System.getProperty("new.options", "");

  /** The maximum regression in throughput, CPU per request and p99 latency, in percent. */
  private static final int TOLERANCE = Integer.getInteger("tolerance", 50);

  @Test
  void theNewServerIsNoSlowerThanTheOld() throws IOException, InterruptedException {
    Result result =
        Socketbench.plan()
            // The first server is the baseline.
            .add("program", "old=" + server(OLD_BUILD, ""))
            .add("program", "new=" + server(THIS_BUILD, NEW_OPTIONS))
            .set("client", "nio")
            .set("connections", "8")
            .set("buffer", "1k")
            .set("duration", "500ms")
            // Runs at least four rounds, and continues until the gate is conclusive or time-limit
            // expires.
            .set("rounds", "4")
            .set("require", TOLERANCE + "%")
            .set("time-limit", "5m")
            // Results are never overwritten, so each run needs a new output directory.
            .run(Files.createTempDirectory(Path.of("target"), "socketbench-"));

    System.out.println("Report: " + result.folder().resolve("report.html"));
    result.require(TOLERANCE).check();
  }

  /** Returns a shell command in which socketbench substitutes the host and port placeholders. */
  private static String server(String classPath, String options) {
    Path java = Path.of(System.getProperty("java.home"), "bin", "java");
    return "\"%s\" %s -cp \"%s\" example.EchoServer {host} {port}"
        .formatted(java, options, classPath);
  }
}
