package dev.socketbench.api.internal;

import static dev.socketbench.experiment.plan.Axis.CLIENT;
import static dev.socketbench.experiment.plan.Axis.SERVER;
import static org.assertj.core.api.Assertions.assertThat;

import dev.socketbench.core.IoModel;
import dev.socketbench.core.Transport;
import dev.socketbench.experiment.plan.Plan;
import dev.socketbench.experiment.plan.PlanFile;
import dev.socketbench.experiment.plan.ServerTargets;
import dev.socketbench.experiment.plan.SettingValues;
import dev.socketbench.experiment.store.RunInfo;
import dev.socketbench.experiment.value.Program;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class FastestClientTest {
  private static RunInfo createRunInfo(String planYaml) {
    return RunInfoFactory.of(
        PlanFile.parse("{" + planYaml + "}", "test"), new SettingValues(), null, List.of("run"));
  }

  private static List<String> listClients(RunInfo runInfo) {
    return runInfo.plan().streamCells().map(cell -> cell.get(CLIENT)).distinct().toList();
  }

  @Test
  void resolvesToUringWhenAvailable() {
    boolean isUringAvailable = IoModel.named("uring").get().whyUnavailable(Transport.TCP).isEmpty();
    RunInfo runInfo = createRunInfo("sweeps: [{name: a, client: fastest}, {name: b, tls: jdk}]");

    assertThat(listClients(runInfo))
        .containsExactly(isUringAvailable ? "uring" : "nio", "blocking");
    assertThat(runInfo.notes()).hasSize(isUringAvailable ? 0 : 1);
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          tls: ['off', jdk]      | has no TLS
          client-hosts: 'exec:a' | other hosts
          """)
  void fallsBackToNioAndRecordsReason(String settingYaml, String expectedReason) {
    RunInfo runInfo = createRunInfo("client: fastest, " + settingYaml);

    assertThat(listClients(runInfo)).containsExactly("nio");
    assertThat(runInfo.notes()).singleElement().asString().contains(expectedReason);
  }

  @Test
  void allKeywordIncludesUringAndIsStoredExpanded() {
    SettingValues values = createRunInfo("server: all, client: all").plan().getValues();

    assertThat(values.listValues(SERVER)).contains("uring").doesNotContain("all");
    assertThat(values.listValues(CLIENT)).contains("uring").doesNotContain("all");
  }

  @Test
  void allKeywordOmitsModelsThatAreListed() {
    assertThat(createRunInfo("server: [uring, all]").plan().getValues().listValues(SERVER))
        .startsWith("uring")
        .contains("nio")
        .doesNotHaveDuplicates();
  }

  @Test
  void programNameMayBeUring() {
    Plan plan = createRunInfo("program: 'uring=./echo {port}', client: uring").plan();
    assertThat(ServerTargets.of(plan).resolveServer("uring")).isInstanceOf(Program.class);
  }
}
