package dev.socketbench.api;

import java.io.IOException;
import java.nio.file.Path;

/** A minimal benchmark, usable as a plan or as a main class. */
final class ShortRun {
  private ShortRun() {}

  static Socketbench of(String serverNames) {
    return Socketbench.plan()
        .set("server", serverNames)
        .set("client", "nio")
        .set("connections", "1")
        .set("buffer", "1k")
        .set("rounds", "1")
        .set("warmup", "0")
        .set("duration", "50ms")
        .set("stall-timeout", "20s")
        .add("jvm-option", "-XX:TieredStopAtLevel=1");
  }

  /**
   * Benchmarks the custom model. The arguments are the output directory and an optional server
   * host.
   */
  public static void main(String[] args) throws IOException, InterruptedException {
    Socketbench plan = of("own").set("client", "own");
    if (args.length > 1) {
      plan.set("server-host", args[1]).set("server-address", "127.0.0.1");
    }
    plan.run(Path.of(args[0]));
    System.out.print("returned");
  }
}
