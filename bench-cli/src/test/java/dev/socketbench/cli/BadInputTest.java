package dev.socketbench.cli;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class BadInputTest {
  @TempDir Path tempDirectory;

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '"',
      textBlock =
          """
          run --out DIR/new --server nioo                | --server: unknown model 'nioo' (did you mean 'nio'?)
          run --out DIR/new --buffer 0                   | --buffer: '0' is not accepted
          run --out DIR/new --connections -1             | --connections: '-1' is not accepted
          run --out DIR/new --bytes 1m --duration 1s     | either --bytes or --duration
          run --out DIR/new --conections 1               | did you mean '--connections'?
          run --out DIR/new --java DIR                   | has no bin/java
          run --out DIR/new --connect h:1 --server nio   | --server: cannot apply
          run --out DIR                                  | already holds results
          run --out DIR/run.json/below                   | a directory that can be written
          run DIR/none.yaml                              | no such file
          run --resume ../results/quick --rounds 2       | leave the other options out
          study papr                                     | did you mean 'paper'?
          study nagle --full                             | --full: study nagle has one size
          report DIR                                     | run.json:1:
          report DIR --format pdf                        | --format
          compare DIR DIR/run.json                       | not one of each
          compare DIR DIR --fail-on-regression 0.1       | use a percentage
          serve --model nio --port 70000                 | --port: use a port
          serve --model nio --buffer 0                   | --buffer: '0' is not accepted
          run --out DIR/new --reply 1k                   | --reply: applies only to --workload rpc
          run --workload rpc --reply 512+1k              | give each size of a mix a weight
          run --workload rpc --reply 512:0+1k:1          | the weight '0' is not accepted
          run --workload rpc --reply 1g --pipeline 2     | could have 2.00 GiB of replies
          run --server nio+pool                          | a server can be MODEL+virtual or MODEL+pool:N
          run --server nio+pool:10001                    | with up to 10,000 threads
          run --server noi+virtual                       | unknown model 'noi'
          run --client nio+virtual                       | --client: 'nio+virtual' is not accepted
          run --service-wait 5ms+1s                      | give each time of a mix a weight
          run --service-pool 20                          | --service-pool: limits only --service-wait
          run --arrivals poisson                         | applies only with --rate or --slo
          run --rate 10 --arrivals burst                 | or a burst such as burst:50
          run --rate 10 --arrivals burst:50              | a burst of 50 comes only every
          run --work a.B                                 | its jar or directory with --class-path
          run --work a.B --class-path DIR/none.jar       | none.jar' does not exist
          run --work a.B --class-path DIR/*              | matches no jar
          run --server-host agent://h:1 --work a.B       | --work: an agent does not accept
          run --server-host agent://h:1 --class-path DIR | --class-path: an agent does not accept
          run --service-cpu 2s                           | --service-cpu: '2s' is not accepted
          run --slo p98=1ms                              | use p50, p90, p99 or p999
          run --slo p99=1ms --rate 5                     | leave --rate out
          run --connect h:1 --tls openssl                | with --connect use jdk
          run --connect h:1 --tls jdk --trust DIR/run.json | run.json: has no certificate
          serve --model nio --certificate DIR/run.json   | applies only with --tls
          run --program echo                             | use NAME=COMMAND
          run --program a=echo                           | the command of a has no {port}
          run --program all={port}                       | the name all is taken
          run --program a={port} --client same           | server models, and cannot match a
          run --program a={port} --versus server-jvm     | --server-jvm has no effect on a
          run --server nio,tcp://h                       | --server: 'h' is not accepted
          run --server-jvm=Xmx1g                         | 'Xmx1g' is not a JVM option
          run --server-java DIR                          | --server-java: '
          run --server-host agent://h:1 --program a={port} | --program: an agent does not accept
          run --server-host agent://h:1 --server-jvm=-Da | --server-jvm: an agent does not accept
          run --server-host agent://h:1 --server-java j  | --server-java: an agent does not accept
          run --server nio --require 5%                  | needs a baseline and a contender
          compare DIR                                    | B is missing
          hang 0                                         | PID: use a process id
          hang --port 70000                              | --port: use a port
          hang --stall-timeout 5                         | --stall-timeout: '5' is not accepted
          squeeze                                        | COMMAND
          squeeze --socket-buffer 1k -- true             | use a size from 4k to 64m
          squeeze -- TOKEN=Zq7secret true                | cannot run 'TOKEN=<hidden>'
          rnu                                            | did you mean 'run'?
          """)
  void invalidInputIsRejectedWithOneLineError(String commandLine, String expectedMessage)
      throws IOException {
    Files.writeString(tempDirectory.resolve("run.json"), "{");

    String[] args =
        Stream.of(commandLine.split(" ", -1))
            .map(argument -> argument.replace("DIR", tempDirectory.toString()))
            .toArray(String[]::new);
    Invocation invocation = Invocation.of(args).assertExitCode(2);
    assertThat(invocation.err()).contains(expectedMessage).hasLineCount(1);
    assertThat(invocation.out()).isEmpty();
    assertThat(tempDirectory.resolve("new")).doesNotExist();
  }

  @Test
  void noBreakSpaceIsParsedAsSpace() {
    List<String> outputs = new ArrayList<>();
    for (String space : List.of(" ", "\u00a0", "\u202f")) {

      String commandLine =
          "run|--dry-run|--server|nio,_netty|--buffer|1k,_8_KiB_|--workload|rpc|--reply|512_:_9_+_1k:1|--slo|p99_=_1_ms|--precision|5_%|--duration|1_s";
      Invocation invocation =
          Invocation.of(commandLine.replace("_", space).split("\\|", -1)).assertExitCode(0);
      outputs.add(invocation.out() + invocation.err());
    }
    assertThat(outputs).containsOnly(outputs.get(0));
  }
}
