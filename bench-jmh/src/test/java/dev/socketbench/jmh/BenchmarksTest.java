package dev.socketbench.jmh;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.socketbench.core.IoModel;
import dev.socketbench.core.Transport;
import java.lang.reflect.Field;
import java.lang.reflect.Method;
import java.nio.ByteBuffer;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.parallel.Execution;
import org.junit.jupiter.api.parallel.ExecutionMode;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.openjdk.jmh.annotations.Benchmark;
import org.openjdk.jmh.annotations.Param;
import org.openjdk.jmh.runner.Runner;
import org.openjdk.jmh.runner.options.ChainedOptionsBuilder;
import org.openjdk.jmh.runner.options.OptionsBuilder;
import org.openjdk.jmh.runner.options.TimeValue;
import org.openjdk.jmh.runner.options.VerboseMode;

class BenchmarksTest {
  @ParameterizedTest
  @ValueSource(
      classes = {
        RoundTripBenchmark.class,
        UnixSocketBenchmark.class,
        BulkBenchmark.class,
        ConnectBenchmark.class,
        BufferBenchmark.class,
        TextBenchmark.class,
        HarnessBenchmark.class
      })
  void benchmarkRunsWithoutLeakingThreads(Class<?> benchmarkClass) throws Exception {
    ChainedOptionsBuilder optionsBuilder =
        new OptionsBuilder()
            .include(benchmarkClass.getName())
            .forks(0)
            .warmupIterations(0)
            .measurementIterations(1)
            .measurementTime(TimeValue.milliseconds(20))
            .shouldFailOnError(true)
            .verbosity(VerboseMode.SILENT);
    for (Field field : benchmarkClass.getFields()) {
      if (field.getName().equals("model")) {
        optionsBuilder.param(
            "model",
            Stream.of(field.getAnnotation(Param.class).value())
                .filter(
                    id -> IoModel.named(id).orElseThrow().whyUnavailable(Transport.TCP).isEmpty())
                .toArray(String[]::new));
      }
    }
    Set<Thread> initialThreads = Thread.getAllStackTraces().keySet();

    assertThat(new Runner(optionsBuilder.build()).run()).isNotEmpty();
    for (Thread thread : Thread.getAllStackTraces().keySet()) {
      if (!initialThreads.contains(thread) && thread.getName().startsWith("socketbench")) {
        thread.join(10_000);
        assertThat(thread.isAlive()).as(thread.getName()).isFalse();
      }
    }
  }

  @ParameterizedTest
  @ValueSource(
      classes = {
        RoundTripBenchmark.class,
        UnixSocketBenchmark.class,
        BulkBenchmark.class,
        ConnectBenchmark.class,
        BufferBenchmark.class,
        TextBenchmark.class
      })
  void operationPerformsOneCompleteExchange(
      Class<? extends AbstractExchangeBenchmark> benchmarkClass) throws Exception {
    AbstractExchangeBenchmark benchmark = benchmarkClass.getConstructor().newInstance();
    for (Field field : benchmarkClass.getFields()) {
      if (field.getName().equals("model")) {
        field.set(benchmark, "nio");
      } else if (field.getName().equals("bytes")) {
        field.set(benchmark, 1024);
      }
    }
    benchmarkClass.getMethod("open").invoke(benchmark);
    try {
      for (Method method : benchmarkClass.getMethods()) {
        if (method.isAnnotationPresent(Benchmark.class)) {
          ByteBuffer reply = (ByteBuffer) method.invoke(benchmark);
          assertThat(reply.position()).isPositive().isEqualTo(reply.capacity());
        }
      }
      assertThat(benchmark.getFixture().getReplyCount()).isEqualTo(1);
    } finally {
      benchmark.close();
    }
  }

  @Test
  @Execution(ExecutionMode.CONCURRENT)
  void mainRunsFromClassPathWithGcProfiler() throws Exception {
    assertThat(runMain(HarnessBenchmark.class, "-p", "bytes=64", "-prof", "gc"))
        .contains("HarnessBenchmark.client:gc.alloc.rate.norm")
        .doesNotContain("forked VM did not exit");
  }

  @Test
  @Execution(ExecutionMode.CONCURRENT)
  void watchdogAbortsDeadlockedBenchmark() throws Exception {
    assertThat(runMain(RoundTripBenchmark.class, "-p", "model=nio", "-p", "bytes=67108864"))
        .contains("An exchange hangs");
  }

  private static String runMain(Class<?> benchmarkClass, String... options) throws Exception {
    List<String> command =
        new ArrayList<>(
            List.of(
                Path.of(System.getProperty("java.home"), "bin", "java").toString(),
                "-cp",
                System.getProperty("java.class.path"),
                "-Djmh.ignoreLock=true",
                "-XX:TieredStopAtLevel=1",
                benchmarkClass.getName(),
                "-wi",
                "0",
                "-i",
                "1",
                "-r",
                "50ms"));
    command.addAll(List.of(options));
    Process process = new ProcessBuilder(command).redirectErrorStream(true).start();
    String output = new String(process.getInputStream().readAllBytes(), UTF_8);
    assertThat(process.waitFor()).as(output).isZero();
    return output;
  }
}
