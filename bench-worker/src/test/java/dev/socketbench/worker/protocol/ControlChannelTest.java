package dev.socketbench.worker.protocol;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIOException;

import dev.socketbench.core.Limit;
import dev.socketbench.experiment.plan.Cell;
import dev.socketbench.experiment.plan.Link;
import dev.socketbench.experiment.value.Program;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.OptionalLong;
import java.util.Random;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

class ControlChannelTest {
  static Stream<Message> listMessages() {
    RequestSpec requestSpec = new RequestSpec.Raw(new byte[] {1}, new byte[] {2});
    return Stream.of(
        new Message.Connect(
            0,
            Cell.DEFAULT,
            new Endpoint("localhost", 1),
            1,
            0,
            Limit.ofExchanges(1),
            false,
            1,
            2,
            3,
            null,
            requestSpec,
            false),
        new Message.StartEmulator(new Link(OptionalLong.empty(), 1000, 0.5), 7, "a", "b"),
        new Message.StartEmulator(new Link(OptionalLong.of(9), 1000, 0), 7, "a", "b"),
        new Message.RunCommand("echo '\"\u00e9\\'\n", "output"));
  }

  @ParameterizedTest
  @MethodSource("listMessages")
  void messageSurvivesRoundTrip(Message message) throws IOException {
    ByteArrayOutputStream outputStream = new ByteArrayOutputStream();
    new ControlChannel(InputStream.nullInputStream(), outputStream, 0).sendMessage(message);

    assertThat(outputStream.toString(UTF_8)).hasLineCount(1);
    assertThat(ControlChannel.parseMessage(outputStream.toString(UTF_8)))
        .usingRecursiveComparison()
        .isEqualTo(message);
  }

  @Test
  void messageOfAnotherTypeIsRejected() {
    assertThatIOException()
        .isThrownBy(() ->
            ControlChannel.parseMessage("{\"type\":\"RunCommand\"}", Message.WorkerRequest.class))
        .withMessageContaining("RunCommand");
  }

  @Test
  void largeArrayIsSentOnceInLinesWithinLimit() throws IOException {
    byte[] request = new byte[3_000_000];
    new Random(1).nextBytes(request);
    ByteArrayOutputStream sentBytes = new ByteArrayOutputStream();
    ControlChannel sender = new ControlChannel(InputStream.nullInputStream(), sentBytes, 0);
    for (int i = 0; i < 2; i++) {
      sender.sendMessage(
          new Message.LaunchProgram(
              Program.parse("a=b {port}"), 1, new RequestSpec.Raw(request, new byte[] {2}), null));
    }

    List<byte[]> receivedRequests = new ArrayList<>();
    for (String line : sentBytes.toString(UTF_8).lines().toList()) {
      assertThat(line.length()).isLessThan(ControlChannel.REQUEST_LIMIT_BYTES);
      if (!LargeArrays.receiveChunk(line)) {
        var message = ControlChannel.parseMessage(line, Message.LaunchProgram.class);
        receivedRequests.add(((RequestSpec.Raw) message.readinessRequest()).request());
      }
    }
    assertThat(receivedRequests).hasSize(2).allMatch(bytes -> Arrays.equals(bytes, request));
    assertThat(sentBytes.size()).isLessThan(2 * request.length);
  }
}
