package dev.socketbench.worker;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class JvmArgumentRedactorTest {
  @ParameterizedTest
  @ValueSource(
      strings = {
        "-Xint",
        "-Xmx2g",
        "-XX:+UseZGC",
        "-XX:TieredStopAtLevel=1",
        "-XX:InitialRAMPercentage=0.5",
        "-ea",
        "-Dio.netty.leakDetection.level=disabled",
        "-Dfast=true"
      })
  void performanceOptionsArePreserved(String argument) {
    assertThat(JvmArgumentRedactor.redactArguments(List.of(argument))).isEqualTo(argument);
  }

  @ParameterizedTest
  @CsvSource({
    "-Djavax.net.ssl.keyStorePassword=changeit, -Djavax.net.ssl.keyStorePassword=...",
    "-Dpin=1234, -Dpin=...",
    "-Djdk.proxy.password=word, -Djdk.proxy.password=...",
    "-Djava.io.tmpdir=C:\\Users\\ann, -Djava.io.tmpdir=...",
    "-javaagent:/home/ann/agent.jar=key=1, -javaagent:...",
    "-agentlib:jdwp=address=desk:5005, -agentlib:jdwp=...",
    "-XX:HeapDumpPath=/home/ann, -XX:HeapDumpPath=...",
    "-Xlog:gc:file=/home/ann/gc.log, -Xlog:...",
    "--module-path=/home/ann, --module-path=...",
    "/home/ann, ..."
  })
  void secretsAndPathsAreRedacted(String argument, String expectedArgument) {
    assertThat(JvmArgumentRedactor.redactArguments(List.of(argument))).isEqualTo(expectedArgument);
  }
}
