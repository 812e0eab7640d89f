package dev.socketbench.netty;

import static org.assertj.core.api.Assertions.assertThat;

import dev.socketbench.core.Responder;
import dev.socketbench.core.Service;
import dev.socketbench.core.SocketSettings;
import dev.socketbench.core.Tuning;
import dev.socketbench.core.Workload;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import io.netty.channel.embedded.EmbeddedChannel;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;

class HandOffHandlerTest {
  @Test
  void closeDuringRequestReleasesCurrentAndQueuedBuffers() throws IOException {
    Service service = new Service(Workload.echo(4), Tuning.of(4), failure -> {});
    service.handsOff();
    Responder responder = service.accepted(null, () -> new SocketSettings(1, 1, true));
    List<Runnable> submittedTasks = new ArrayList<>();
    EmbeddedChannel channel = new EmbeddedChannel();
    BackpressureHandler backpressureHandler = new BackpressureHandler(channel.config(), false);
    channel
        .pipeline()
        .addLast(
            backpressureHandler,
            new HandOffHandler(responder, service, backpressureHandler, submittedTasks::add));
    List<ByteBuf> requests = List.of(Unpooled.copyInt(1), Unpooled.copyInt(2));
    channel.writeInbound(requests.toArray());
    assertThat(submittedTasks).hasSize(1);

    channel.close().syncUninterruptibly();
    submittedTasks.get(0).run();
    channel.runPendingTasks();

    assertThat(requests).allMatch(request -> request.refCnt() == 0);
    assertThat(channel.outboundMessages()).isEmpty();
    assertThat(service.connections()).isEmpty();
  }
}
