package dev.socketbench.runner.placement;

import static org.assertj.core.api.Assertions.assertThatCode;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.socketbench.experiment.plan.Plan;
import dev.socketbench.experiment.plan.PlanFile;
import dev.socketbench.experiment.plan.PlanValidator;
import dev.socketbench.experiment.trial.Environment;
import dev.socketbench.worker.protocol.Message;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;

class HostCheckTest {
  private static HostCheck.HostReport createHostReport(String side, long memoryGibibytes) {
    return new HostCheck.HostReport(
        new Environment(side, "lab", Map.of()),
        new Message.HostInfo(Map.of(), 0, 0, memoryGibibytes << 30, 0, 0, 0, Map.of()));
  }

  @Test
  void remotePlanIsValidatedAgainstEachHostMemory() {
    String yaml =
        "{server: nio, client: nio, connections: 3000, buffer: 1m, server-host: 'exec:a',"
            + " client-hosts: ['exec:b', 'exec:c']}";
    Plan plan = PlanValidator.validatePlan(PlanFile.parse(yaml, "plan"), List.of("nio"), 1 << 20);

    assertThatCode(() -> HostCheck.checkMemory(plan, createHostReport("server", 16)))
        .doesNotThrowAnyException();
    assertThatCode(() -> HostCheck.checkMemory(plan, createHostReport("client", 8)))
        .doesNotThrowAnyException();
    assertThatThrownBy(() -> HostCheck.checkMemory(plan, createHostReport("server", 8)))
        .hasMessageContainingAll("server on lab: ", "3,000 connections", "2.00 GiB");
    assertThatThrownBy(() -> HostCheck.checkMemory(plan, createHostReport("client", 4)))
        .hasMessageContainingAll("client on lab: ", "1,500 connections");
  }
}
