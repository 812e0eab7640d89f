package dev.socketbench.experiment.plan;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.socketbench.experiment.text.BadInputException;
import dev.socketbench.experiment.value.Content;
import dev.socketbench.experiment.value.HttpUrl;
import dev.socketbench.experiment.value.ServerAddress;
import dev.socketbench.experiment.value.WorkloadKind;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class ProtocolPlanTest {
  private static Plan parseAndValidate(String yaml) {
    return PlanValidator.validatePlan(
        PlanFile.parse(yaml, "plan"), List.of("blocking", "nio", "netty"), 8L << 30);
  }

  @Test
  void defaultsDependOnWorkloadOfEachSweep() {
    List<Sweep> sweeps =
        parseAndValidate(
                """
                duration: 1s
                sweeps:
                  - server: http://localhost
                  - request: ['post /a,b', /c]
                    client: netty
                  - connections: 1
                """)
            .listSweeps();

    assertThat(sweeps)
        .extracting(sweep -> sweep.values().get(Axis.WORKLOAD))
        .containsExactly(WorkloadKind.HTTP, WorkloadKind.HTTP, WorkloadKind.ECHO);
    assertThat(sweeps.get(0).values().listValues(Axis.REQUEST)).containsExactly("GET /");
    assertThat(sweeps.get(0).values().listValues(Axis.BUFFER)).hasSize(1);
    assertThat(sweeps.get(0).values().get(Options.DURATION)).isEqualTo(1_000_000_000);
    assertThat(sweeps.get(1).values().listValues(Axis.REQUEST))
        .containsExactly("POST /a,b", "GET /c");
    assertThat(sweeps.get(1).values().listValues(Axis.CLIENT)).containsExactly("netty");
    assertThat(sweeps.get(2).values().listValues(Axis.BUFFER)).isEqualTo(Axis.BUFFER.getDefaults());
  }

  @ParameterizedTest
  @CsvSource({
    "http://a, a:80",
    "https://a/, a:443",
    "https://[::1], [::1]:443",
    "http://a:81/, a:81"
  })
  void addressDefaultsToSchemePort(String url, String expectedAddress) {
    assertThat(ServerAddress.fromUrl(url).orElseThrow().address()).hasToString(expectedAddress);
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '`',
      textBlock =
          """
          {request: 'GET /a b'}                           | percent-encoded
          {request: 'CONNECT /'}                          | opens a tunnel
          {request: /, workload: echo}                    | cannot go with --workload echo
          {workload: [http, echo]}                        | a sweep of their own
          {request: /, bytes: 1m}                         | bytes: does not apply
          {request: /, header: "A: b\\r\\nC: s3cret"}     | may not contain a line break
          {request: /, header: 'Bearer s3cret'}           | must look like 'Name: value'
          {request: /, header: 'content-length: 1'}       | follows from --body
          {request: /, header: 'Cookie: <hidden>'}        | give it again with --header 'Cookie: VALUE'
          {request: /, ready: /health}                    | only with --program
          {request: /, send: a, expect: b}                | send: applies only to --workload raw
          {connections: auto}                             | auto applies only to http and raw
          {request: /, connections: [auto, 8]}            | cannot be listed or compared
          {server: 'http://a', insecure: on}              | insecure: applies only to https://
          {server: 'https://a', insecure: on, trust: a}   | has no effect with --insecure
          {request: /, unix-socket: /a.sock}              | needs a URL for each server
          {body: a}                                       | only to --workload http
          {send: a}                                       | both --send and --expect
          {send: 'a\\q', expect: b}                       | is not an escape
          {server: 'http://me:s3cret/x@a'}                | write / as %2F
          {server: 'http://me:s3cret#x@a'}                | # as %23
          {server: 'tcp://me:s3cret@a:1'}                 | only an http:// or https:// URL
          {server: 'http://a', trust: a.pem}              | trust: applies only to https://
          """)
  void invalidInputIsRejectedWithoutEchoingSecret(String yaml, String expectedMessage) {
    assertThatThrownBy(() -> parseAndValidate(yaml))
        .isInstanceOf(BadInputException.class)
        .hasMessageContaining(expectedMessage)
        .hasMessageNotContaining("s3cret");
  }

  @Test
  void escapesAreDecodedOnlyInRawRequests() {
    assertThat(new String(Options.SEND.parse(" a\\t\\\\n\\xff$1\r\n").readBytes(), ISO_8859_1))
        .isEqualTo(" a\t\\n\u00ff$1\r\n");
    assertThat(Content.parseLiteral("\"\\n\"").readBytes()).hasSize(4);
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          http://a,NIO                      | http://a nio
          HTTP://A:81/,nio,http://b         | http://a:81/ nio http://b
          nio,HTTP://a/Items?Ids=1,2#Top    | nio http://a/Items?Ids=1,2
          http://a/x,y, https://b?q=1       | http://a/x,y https://b/?q=1
          http://Me:P,w@a,nio               | http://Me:P,w@a nio
          """)
  void serverListKeepsCommasAndCaseOfUrls(String listText, String expectedNames) {
    SettingValues values = new SettingValues().parseOption(Axis.SERVER, List.of(listText));

    assertThat(values.listValues(Axis.SERVER)).containsExactly(expectedNames.split(" ", -1));
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          http://a             | /x?y   | /x?y
          http://a/Items?p=1   | /      | /Items?p=1
          http://a/v1/         | /      | /v1/
          http://a/v1/?k=1     | /x?y=2 | /v1/x?k=1&y=2
          http://a?q=$1 é      | /      | /?q=$1%20%C3%A9
          http://a/{{int 1 9}} | /      | /{{int 1 9}}
          """)
  void requestTargetIsAppendedToUrl(String url, String requestTarget, String expectedTarget) {
    assertThat(HttpUrl.parse(url).orElseThrow().resolveTarget(requestTarget))
        .isEqualTo(expectedTarget);
  }

  @ParameterizedTest
  @CsvSource({"me:a%2Fb+c%, me:a/b+c%", "token, token:", "me:a@b:c, me:a@b:c"})
  void userInfoIsPercentDecoded(String userInfo, String expectedCredentials) {
    assertThat(HttpUrl.parse("http://" + userInfo + "@a/@b").orElseThrow().decodeCredentials())
        .isEqualTo(expectedCredentials);
  }
}
