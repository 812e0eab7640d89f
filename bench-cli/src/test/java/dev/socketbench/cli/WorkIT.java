package dev.socketbench.cli;

import static org.assertj.core.api.Assertions.assertThat;

import dev.socketbench.experiment.plan.Options;
import dev.socketbench.experiment.store.Results;
import dev.socketbench.experiment.store.RunInfo;
import dev.socketbench.experiment.trial.Measurement;
import dev.socketbench.experiment.trial.Outcome;
import dev.socketbench.experiment.trial.QueueStats;
import dev.socketbench.experiment.trial.Trial;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.spi.ToolProvider;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** Tests user classes, which are compiled here and loaded with --class-path. */
class WorkIT extends JarTest {
  private static final String RUN_COMMAND =
      "run --out ./r --client nio --connections 4 --buffer 64 --class-path ./classes"
          + SHORT_RUN_OPTIONS;

  /** Compiles work classes that shadow a Netty class and log their lifecycle events to a file. */
  @BeforeEach
  void compileWorkClasses() throws IOException {
    Path sourceFile =
        Files.writeString(
            tempDirectory.resolve("Shop.java"),
            """
            package io.netty.buffer;
            import java.nio.file.*;
            class ByteBuf { static void mine() {} }
            public class Shop {
              public static class Good implements Runnable, AutoCloseable {
                public Good() throws Exception { note("made"); }
                public void run() {
                  ByteBuf.mine();
                  if (Thread.currentThread().getContextClassLoader() != getClass().getClassLoader()) {
                    throw new AssertionError("another class loader");
                  }
                  java.util.concurrent.locks.LockSupport.parkNanos(1_000_000);
                }
                public void close() throws Exception { note("closed"); }
              }
              static void note(String what) throws Exception {
                Files.writeString(Path.of("%s"), what + " ", StandardOpenOption.CREATE, StandardOpenOption.APPEND);
              }
              public static class Throws implements java.util.concurrent.Callable<Void> {
                public Void call() throws Exception { throw new java.sql.SQLException("Too many open files"); }
              }
              public static class Hangs implements Runnable {
                public void run() { new java.util.concurrent.Semaphore(0).acquireUninterruptibly(); }
              }
              public static class Unborn extends Hangs {
                public Unborn() { throw new IllegalStateException("no database"); }
              }
              public static class Provider implements Runnable { public void run() {} }
              public static class UsesCommonPool implements Runnable {
                public UsesCommonPool() throws Exception {
                  var provider = new java.util.concurrent.CompletableFuture<Object>();
                  java.util.concurrent.ForkJoinPool.commonPool().execute(() ->
                      provider.complete(java.util.ServiceLoader.load(Runnable.class).findFirst().orElse(null)));
                  if (!(provider.get() instanceof Provider)
                      || ClassLoader.getSystemResource("io/netty/buffer/Shop.class") == null
                      || ClassLoader.getSystemResource("io/netty/channel/Channel.class") != null
                      || javax.tools.ToolProvider.getSystemJavaCompiler() == null) {
                    throw new AssertionError("the system class loader differs from that of java -cp");
                  }
                }
                public void run() {}
              }
              static class Config {
                static { new java.util.concurrent.Semaphore(0).acquireUninterruptibly(); }
              }
              public static class Pins implements Runnable { public void run() { new Config(); } }
              public static class Needy extends Hangs { public Needy(int size) {} }
              static class Hidden extends Hangs { public Hidden() {} }
            }
            """
                .formatted(tempDirectory.resolve("notes").toString().replace('\\', '/')));
    Javac.compileSource(sourceFile, tempDirectory, tempDirectory.resolve("classes"));
  }

  private static String formatWorkOption(String... classNames) {
    return " --work "
        + String.join(
            ",",
            Stream.of(classNames).map(className -> "io.netty.buffer.Shop" + className).toList());
  }

  @Test
  void serverCreatesAndClosesOneIsolatedWorkInstance() throws IOException {
    runInProcess(
            RUN_COMMAND
                + " --server netty+pool:2 --service-wait 1ms:3+2ms:1 --service-pool 1 --rate 200"
                + " --arrivals poisson"
                + formatWorkOption("$Good"))
        .assertExitCode(0);

    assertThat(tempDirectory.resolve("notes")).hasContent("made closed ");
    QueueStats queueStats = readSingleResult().queueStats();
    assertThat(queueStats.servicePool().turns())
        .isEqualTo(queueStats.threads().turns())
        .isEqualTo(readSingleResult().getExchangeCount());
    assertThat(queueStats.workNanos()).isPositive();
    assertThat(queueStats.workLoops()).isZero();
    RunInfo runInfo = Results.read(tempDirectory.resolve("r")).run();
    assertThat(runInfo.plan().getValues().findValue(Options.CLASS_PATH))
        .hasValue(tempDirectory.resolve("classes").toString());
    assertThat(runInfo.command()).contains("--class-path");
  }

  @Test
  @InCi
  void classPathIsCopiedToRemoteHost() throws Exception {
    environment.put("XDG_CACHE_HOME", tempDirectory.resolve("cache").toString());
    startJar(
            RUN_COMMAND + " --server nio --server-address 127.0.0.1" + formatWorkOption("$Good"),
            "--server-host",
            "exec:env -C /")
        .assertExitCode(0);

    assertThat(readSingleResult().queueStats().workLoops()).isPositive();
    assertThat(tempDirectory.resolve("cache/socketbench").toFile().list()).hasSize(2);
  }

  @Test
  @InCi
  void failingOrHangingWorkAbortsOnlyItsTrialAndIsReported() throws IOException {
    runInProcess(
            RUN_COMMAND
                + " --server nio --stall-timeout 3s --versus work"
                + formatWorkOption("$Throws", "$Hangs", "$Unborn", "$Good"))
        .assertExitCode(1);

    List<Measurement> results =
        readTrials().stream()
            .sorted(Comparator.comparingInt(Trial::contender))
            .map(Trial::result)
            .toList();
    assertThat(results)
        .extracting(Measurement::getOutcome)
        .containsExactly(Outcome.ERROR, Outcome.STALLED, Outcome.ERROR, Outcome.OK);
    assertThat(results.get(0).getMessage())
        .contains("Shop$Throws failed: java.sql.SQLException: Too many open files");
    assertThat(results.get(1).getMessage())
        .contains("has not returned", "Shop$Hangs.run(Shop.java");
    assertThat(results.get(2).getMessage()).contains("could not be created", "no database");
    assertThat(tempDirectory.resolve("r/logs/server-1-nio.log"))
        .content()
        .contains("at io.netty.buffer.Shop$Throws.call");
  }

  @Test
  void invalidWorkClassIsRejectedBeforeRun() {
    Map.of(
            "$Missing", "no class 'io.netty.buffer.Shop$Missing' was found",
            "", "must implement Runnable or Callable",
            "$Needy", "needs a public constructor with no arguments",
            "$Hidden", "must be a public class")
        .forEach((className, expectedMessage) ->
            assertThat(
                    runInProcess(RUN_COMMAND + formatWorkOption(className)).assertExitCode(2).err())
                .contains("--work: ", expectedMessage)
                .hasLineCount(1));
    assertThat(tempDirectory.resolve("r")).doesNotExist();
  }

  @Test
  @InCi
  void documentedModelRunsFromClassPath() throws IOException {
    Javac.compileDocumentedModel(JAR_PATH, tempDirectory.resolve("classes"));

    runInProcess(RUN_COMMAND + " --server plain,plain+pool:2 --service-wait 1ms --service-pool 1")
        .assertExitCode(0);

    assertThat(readOutcomes()).containsExactlyInAnyOrder(Outcome.OK, Outcome.SKIPPED);
  }

  @Test
  void systemClassLoaderMatchesPlainJava() throws IOException {
    Path servicesDirectory =
        Files.createDirectories(tempDirectory.resolve("classes/META-INF/services"));
    Files.writeString(
        servicesDirectory.resolve("java.lang.Runnable"), "io.netty.buffer.Shop$Provider");

    runInProcess(RUN_COMMAND + " --server netty+pool:2" + formatWorkOption("$UsesCommonPool"))
        .assertExitCode(0);

    assertThat(readOutcomes()).containsExactly(Outcome.OK);
  }

  @Test
  @InCi
  void pinningIsReportedOnlyForPinnedVirtualThread() throws IOException {
    runInProcess(
            RUN_COMMAND
                + " --server nio+virtual --stall-timeout 1s --versus work"
                + formatWorkOption("$Pins", "$Hangs"))
        .assertExitCode(1);

    List<Trial> trials =
        readTrials().stream().sorted(Comparator.comparingInt(Trial::contender)).toList();
    assertThat(trials.get(0).result().getMessage())
        .contains("pinned to its carrier", "static initializer of io.netty.buffer.Shop$Config")
        .doesNotContain("--stall-timeout");
    assertThat(trials.get(1).result().getMessage())
        .contains("--stall-timeout")
        .doesNotContain("pinned");
  }

  @Test
  void springBootJarIsRejectedWithExtractionCommand() throws IOException {
    Path rootDirectory = tempDirectory.resolve("boot");
    Files.move(
        tempDirectory.resolve("classes"),
        Files.createDirectories(rootDirectory.resolve("BOOT-INF")).resolve("classes"));
    String jarPath = tempDirectory.resolve("app.jar").toString();
    ToolProvider.findFirst("jar")
        .orElseThrow()
        .run(System.out, System.err, "cf", jarPath, "-C", rootDirectory.toString(), ".");

    assertThat(
            runInProcess("run --class-path ./app.jar" + formatWorkOption("$Good"))
                .assertExitCode(2)
                .err())
        .contains("Spring Boot jar", "unzip", "app/BOOT-INF/lib/*");
  }

  @Test
  @InCi
  void protocolModelFromClassPathIsHttpClient() throws IOException {
    Path sourceFile =
        Files.writeString(
            tempDirectory.resolve("Own.java"),
            """
            import dev.socketbench.core.*;
            import java.io.IOException;
            import java.net.SocketAddress;
            public class Own implements ProtocolModel {
              private final IoModel nio = new dev.socketbench.nio.NioModel();
              public String id() { return "own"; }
              public String description() { return "Delegates to nio"; }
              public java.util.Optional<String> whyUnavailable(Transport t) { return nio.whyUnavailable(t); }
              public Server serve(SocketAddress a, Tuning t, Service s) throws IOException { return nio.serve(a, t, s); }
              public Client connect(SocketAddress a, Tuning t, java.util.List<Flow> f) throws IOException { return nio.connect(a, t, f); }
            }
            """);
    Javac.compileSource(sourceFile, JAR_PATH, tempDirectory.resolve("classes"));
    Path servicesDirectory =
        Files.createDirectories(tempDirectory.resolve("classes/META-INF/services"));
    Files.writeString(servicesDirectory.resolve("dev.socketbench.core.IoModel"), "Own");

    try (var server = new MockHttpServer((requestNumber, request) -> MockHttpServer.OK_REPLY)) {
      runInProcess(
              "run --out ./r --client own --connections 1 --class-path ./classes --server "
                  + server.getUrl()
                  + SHORT_RUN_OPTIONS)
          .assertExitCode(0);
    }

    assertThat(readOutcomes()).containsExactly(Outcome.OK);
  }
}
