package dev.socketbench.report;

import static org.assertj.core.api.Assertions.assertThat;

import dev.socketbench.experiment.plan.PlanFile;
import dev.socketbench.experiment.store.RunInfo;
import dev.socketbench.experiment.trial.Environment;
import dev.socketbench.report.document.Table;
import dev.socketbench.report.sections.EnvironmentSection;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;

/** The JVM of the worker that supervises a program is never shown as the program's. */
class ProgramEnvironmentTest {
  private static RunInfo createRunInfo(String... serverCells) {
    Map<String, String> properties =
        Map.of("usableCpus", "1", "java", "25", "collector", "G1", "maxHeap", "2 GiB");
    return new RunInfo(
        "1",
        "2027-01-01T00:00",
        null,
        "socketbench run",
        1,
        PlanFile.parse("{program: 'shop=shop {port}', server: [shop, nio]}", "plan"),
        List.of(),
        List.of(
            new Environment("server", "local", properties, List.of(serverCells)),
            new Environment("client", "local", properties, List.of("client nio"))),
        List.of());
  }

  private static List<List<String>> getRows(Table table) {
    return table.rows().stream()
        .map(row -> row.stream().map(cell -> cell.text()).toList())
        .toList();
  }

  @Test
  void jvmFactsAreShownOnlyForModels() {
    List<Table> tables =
        EnvironmentSection.buildBlocks(createRunInfo("server nio, cores 1", "server shop, cores 1"))
            .stream()
            .filter(Table.class::isInstance)
            .map(Table.class::cast)
            .toList();

    assertThat(getRows(tables.getFirst())).containsExactly(List.of("usableCpus", "1"));
    assertThat(getRows(tables.getLast()))
        .anySatisfy(row -> assertThat(row).contains("server nio, cores 1", "G1", "2 GiB", "25"))
        .anySatisfy(row ->
            assertThat(row).contains("server shop, cores 1").doesNotContain("G1", "2 GiB", "25"));
  }

  @Test
  void chartCreditOmitsTheJavaVersionBesideAProgram() {
    assertThat(EnvironmentSection.formatAttribution(createRunInfo("server shop")))
        .contains("server on 1 CPU")
        .doesNotContain("Java");
    assertThat(EnvironmentSection.formatAttribution(createRunInfo("server nio")))
        .contains("Java 25");
  }
}
