package dev.socketbench.hang;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.ArrayList;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class JavaThreadTest {
  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '`',
      textBlock =
          """
          "main" #1 prio=5 tid=0x00007f nid=0x1f runnable  [0x00007f] | thread 'main'     | 31
          "main" #1 [31] prio=5 tid=0x00007f nid=31 runnable          | thread 'main'     | 31
          `#19 "" virtual`                                            | virtual thread #19 | 0
          `#19 "job" virtual WAITING 2026-01-01T00:00:00Z`            | virtual thread 'job' | 0
          """)
  void parsesThreadHeaderOfEachDumpFormat(
      String header, String expectedName, long expectedNativeId) {
    assertThat(JavaThread.parseDump(header))
        .containsExactly(new JavaThread(expectedName, expectedNativeId, List.of()));
  }

  @Test
  void hidesSecretsInThreadNamesAndFrames() {
    List<JavaThread> threads =
        JavaThread.parseDump(
            """
            "GET /a?token=Zq7name" #1 nid=2
            \tat app.Script.run(http://host/a.js?api_key=Zq7frame&v=1:3)
            """);

    assertThat(threads.toString())
        .contains("token=<hidden>", "api_key=<hidden>")
        .doesNotContain("Zq7");
  }

  @Test
  void keepsFramesWithoutTheirModulesOrControlCharacters() {
    JavaThread thread =
        JavaThread.parseDump(
                """
                "a\u001b[2J" #1 nid=2
                   java.lang.Thread.State: WAITING (parking)
                \tat sun.nio.ch.NioSocketImpl.implWrite(java.base@17.0.1/NioSocketImpl.java:1)
                \t- locked <0x01> (a java.lang.Object)
                      java.base/java.lang.Thread.run(Thread.java:2)
                \tat app.Main$$Lambda$1/0x0007f.run(Unknown Source)
                \tat app.Ma\u001bin.go(Main.java:3)
                """)
            .get(0);

    assertThat(thread.name()).isEqualTo("thread 'a [2J'");
    assertThat(thread.frames())
        .containsExactly(
            "sun.nio.ch.NioSocketImpl.implWrite(NioSocketImpl.java:1)",
            "java.lang.Thread.run(Thread.java:2)",
            "app.Main$$Lambda$1/0x0007f.run(Unknown Source)",
            "app.Ma in.go(Main.java:3)");
    assertThat(thread.isInSocketWrite()).isTrue();
  }

  @Test
  void abbreviationKeepsTheCallerOfADeepLibrary() {
    List<String> frames = new ArrayList<>();
    IntStream.range(0, 90).forEach(i -> frames.add("org.library.Layer.call" + i));
    frames.add("com.shop.Orders.save");

    assertThat(new JavaThread("t", 0, frames).abbreviateFrames())
        .containsExactly(
            "org.library.Layer.call0",
            "org.library.Layer.call1",
            "... 86 more",
            "org.library.Layer.call88",
            "org.library.Layer.call89",
            "com.shop.Orders.save");
  }
}
