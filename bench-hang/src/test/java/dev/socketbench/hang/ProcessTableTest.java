package dev.socketbench.hang;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;

@EnabledOnOs(OS.LINUX)
class ProcessTableTest {
  @Test
  void hidesSecretInProcessName() throws Exception {
    String script = "printf 'db pw=Zq7name' >/proc/$$/comm; echo; read line";
    Process process = new ProcessBuilder("sh", "-c", script).start();
    try {
      assertThat(process.getInputStream().read()).isEqualTo('\n');

      assertThat(ProcessTable.readProcessName(process.pid())).isEqualTo("db pw=<hidden>");
    } finally {
      process.destroyForcibly();
    }
  }
}
