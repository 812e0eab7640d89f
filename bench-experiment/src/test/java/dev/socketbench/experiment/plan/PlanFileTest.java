package dev.socketbench.experiment.plan;

import static dev.socketbench.experiment.plan.Axis.BUFFER;
import static dev.socketbench.experiment.plan.Axis.CLIENT;
import static dev.socketbench.experiment.plan.Axis.CONNECTIONS;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.socketbench.experiment.text.BadInputException;
import dev.socketbench.experiment.value.HostPort;
import dev.socketbench.experiment.value.HostSpec;
import dev.socketbench.experiment.value.ServerAddress;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;

class PlanFileTest {
  private static final String CANONICAL_YAML =
      "server: [nio]\nconnections: [1, 8]\nbuffer: [8k]\nnodelay: [off]\n";

  static Plan parseAndValidate(String yaml) {
    return PlanValidator.validatePlan(
        PlanFile.parse(yaml, "plan"), List.of("blocking", "nio", "netty"), 8L << 30);
  }

  private static List<Cell> listCells(Plan plan) {
    return plan.listSweeps().stream()
        .flatMap(sweep -> sweep.listCases().stream())
        .flatMap(benchmarkCase -> benchmarkCase.cells().stream())
        .toList();
  }

  static Stream<byte[]> equivalentYamlParsesToSameCells() {
    return Stream.of(
        ("\ufeff" + CANONICAL_YAML.replace("\n", "\r\n")).getBytes(UTF_8),
        CANONICAL_YAML.getBytes(StandardCharsets.UTF_16),
        "---\n# a note\nServer: NIO\nthreads: 1, 8\nbuffer: 8 KiB\nnodelay: false\n---\n"
            .getBytes(UTF_8),
        "server:\n  - nio\nconnections: '1,8'\nbuffer: 8192\nnodelay: OFF".getBytes(UTF_8));
  }

  @ParameterizedTest
  @MethodSource
  void equivalentYamlParsesToSameCells(byte[] yamlBytes, @TempDir Path directory)
      throws IOException {
    assertThat(listCells(PlanFile.readPlan(Files.write(directory.resolve("plan.yaml"), yamlBytes))))
        .hasSize(2)
        .isEqualTo(listCells(parseAndValidate(CANONICAL_YAML)));
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '"',
      textBlock =
          """
          rounds: 1\\nconections: 4            | plan:2: unknown key 'conections' (did you mean 'connections'?)
          server: nety                        | plan:1: server: unknown model 'nety' (did you mean 'netty'?)
          buffer: 0                           | plan:1: buffer: '0' is not accepted
          buffer: -8k                         | plan:1: buffer: '-8k' is not accepted
          buffer: 8,192                       | could be one number or a list
          loss: 0,5%                          | plan:1: loss: '0,5%' could be one number or a list; write 0.5%, or '0, 5%'
          buffer: 1,5k                        | write 1.5k
          rtt: 1ms, 2,5ms                     | write 2.5ms
          rate: 20.000                        | '20.000' is not accepted
          duration: 5                         | a time with its unit
          bytes: 1m\\nduration: 1s             | either --bytes or --duration
          buffer: [[1]]                       | plan:1: nested too deeply
          buffer: [1                          | not valid YAML
          rounds: 1\\nrounds: 2                | plan:2: 'rounds' is given twice
          versus: workload\\nworkload: echo,connect | so they cannot be compared
          rounds: 100000                       | the limit is 100,000
          connections: 100000\\nbuffer: 1m     | (a quarter of memory)
          sweeps: [{name: a, seed: 1}]     | applies to the whole run
          connect: h:7\\nserver: nio           | plan:2: server: cannot apply to someone else's
          connect: h:7\\nservice-wait: 1ms     | plan:2: service-wait: cannot apply
          connect: h:7\\nworkload: ack         | plan:2: workload: cannot apply
          connect: h:70000                    | a port from 1 to 65535
          server-host: ssh://-oProxyCommand=x | is not accepted; use ssh://
          server-host: ssh://a\\nlink: 1gbit   | cannot be emulated between hosts
          server-host: agent://a:1\\njava: /x  | pass it to socketbench agent instead
          data-ports: 9-1                     | with rising ports
          """)
  void invalidPlanIsRejectedWithLineNumber(String yaml, String expectedMessage) {
    assertThatThrownBy(() -> parseAndValidate(yaml.replace("\\n", "\n")))
        .isInstanceOf(BadInputException.class)
        .hasMessageContaining(expectedMessage);
  }

  @Test
  void optionOverridesEverySweep() {
    Plan plan =
        parseAndValidate(
                "{server: nio, buffer: 1k, sweeps: [{connections: 2, bytes: 1m}, {connections:"
                    + " 3}]}")
            .withOverrides(
                new SettingValues()
                    .parseOption(CONNECTIONS, List.of("5"))
                    .parseOption(Options.DURATION, List.of("1s")));
    assertThat(listCells(plan)).extracting(Cell::getConnectionCount).containsExactly(5, 5);
    assertThat(plan.listSweeps()).noneMatch(sweep -> sweep.values().hasSetting(Options.BYTES));
  }

  @Test
  void planRoundTripsThroughYaml() throws IOException {
    Plan plan =
        parseAndValidate(
            """
            label: 'a: #b'
            client-hosts: ['ssh://me@[::1]:22', 'exec:docker exec -i "a b"']
            data-ports: 7-9
            sweeps:
            - {name: x, server: all, rate: 100}
            """);
    Plan reparsedPlan = parseAndValidate(PlanFile.toYaml(plan));
    assertThat(listCells(reparsedPlan)).hasSize(18).isEqualTo(listCells(plan));
    assertThat(reparsedPlan.getValues().toArguments()).isEqualTo(plan.getValues().toArguments());
    assertThat(((HostSpec.Exec) Hosts.of(reparsedPlan).clients().get(1)).splitArguments())
        .containsExactly("docker", "exec", "-i", "a b");
  }

  @Test
  void connectOptionComparesClients() throws IOException {
    Plan plan =
        parseAndValidate(PlanFile.toYaml(parseAndValidate("connect: '[::1]:7'\nclient: all")));
    assertThat(plan.listSweeps().get(0).listCases().get(0).cells())
        .extracting(cell -> cell.get(CLIENT))
        .containsExactly("blocking", "nio", "netty");
    assertThat(ServerTargets.of(plan).resolveServer("external"))
        .isEqualTo(new ServerAddress("external", new HostPort("::1", 7)));
    assertThat(PlanFile.toYaml(plan)).contains("connect: \"[::1]:7\"");
  }

  @ParameterizedTest
  @ValueSource(strings = {"connect: localhost:7", "server: tcp://localhost:7"})
  void connectOptionAndTcpUrlSupportTls(String addressYaml) throws IOException {
    Plan plan = parseAndValidate(addressYaml + "\ntls: jdk");
    Cell cell = plan.streamCells().findFirst().orElseThrow();
    ServerTargets serverTargets = ServerTargets.of(plan);
    assertThat(cell.isServerAddress()).isTrue();
    assertThat(serverTargets.resolveServer(cell.get(Axis.SERVER)))
        .isEqualTo(new ServerAddress(cell.get(Axis.SERVER), new HostPort("localhost", 7)));
    assertThat(serverTargets.findSkipReason(cell)).isEmpty();
  }

  @ParameterizedTest
  @ValueSource(strings = {"8192", "8k", "8KB", "8 KiB", "0.0078125m"})
  void sizeSuffixesAreBinary(String text) {
    assertThat(BUFFER.parse(text)).isEqualTo(8192);
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      value = {"loss|0,5", "buffer|1,5k", "link|2,5gbit", "service-wait|0,5ms", "reply|1,5k"})
  void decimalCommaInOptionIsRejected(String axisName, String text) {
    assertThatThrownBy(
            () -> new SettingValues().parseOption(Axis.getByName(axisName), List.of(text)))
        .hasMessageStartingWith("--" + axisName + ": '" + text + "' could be one number or a list");
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      value = {
        "connections|1,8",
        "connections|64,256",
        "buffer|512,1k",
        "buffer|1, 5k",
        "loss|0%,5%",
        "loss|0,1,2",
        "rtt|0,10ms",
        "idle|1000,0",
        "rtt|none,5ms"
      })
  void unambiguousListRoundTrips(String axisName, String text) throws IOException {
    Axis<?> axis = Axis.getByName(axisName);
    SettingValues values = new SettingValues().parseOption(axis, List.of(text));
    List<String> arguments =
        values.toArguments().stream()
            .filter(argument -> !argument.equals(axis.getOptionName()))
            .toList();

    assertThat(values.listValues(axis))
        .hasSize(text.split(",", -1).length)
        .isEqualTo(new SettingValues().parseOption(axis, arguments).listValues(axis))
        .isEqualTo(
            PlanFile.parse(PlanFile.toYaml(Plan.of(values)), "plan").getValues().listValues(axis));
  }

  @Test
  void defaultServersOfWorkDoNotRunItOnEventLoop() {
    assertThat(
            parseAndValidate("work: [a.B]")
                .listSweeps()
                .getFirst()
                .values()
                .listValues(Axis.SERVER))
        .containsExactly("blocking", "nio+pool:200", "nio+virtual");
    assertThat(
            parseAndValidate("work: [a.B]\nserver: [nio]")
                .listSweeps()
                .getFirst()
                .values()
                .listValues(Axis.SERVER))
        .containsExactly("nio");
    assertThat(
            parseAndValidate("buffer: [1]")
                .listSweeps()
                .getFirst()
                .values()
                .listValues(Axis.SERVER))
        .containsExactly("blocking", "nio", "netty");
  }
}
