package dev.socketbench.uring;

import static org.assertj.core.api.Assertions.assertThat;

import dev.socketbench.core.Tuning;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.nio.ByteBuffer;
import java.nio.channels.ServerSocketChannel;
import java.nio.channels.SocketChannel;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import org.junit.jupiter.api.Test;

class ChannelTest extends AbstractUringTest {
  private final List<Object> events = new CopyOnWriteArrayList<>();

  /** Closes its channel at the first byte. */
  private final class CloseOnReceiveHandler extends RingHandler {
    private final Channel channel;

    CloseOnReceiveHandler(RingLoop loop, Socket socket) {
      channel = loop.registerSocket(socket, this);
      channel.submitMultishotReceive();
    }

    @Override
    void onReceived(Buffer buffer, int count) {
      events.add("received");
      channel.close();
    }

    @Override
    void onFailure(IOException cause) {
      events.add(cause);
    }

    @Override
    void onClosed() {
      events.add("closed");
    }
  }

  /** Buffers of one byte leave each receive with more completions to come when it is closed. */
  @Test
  void closedChannelReportsOnlyCloseEvent() throws Exception {
    Tuning tuning = Tuning.of(1);
    RingLoop loop = new RingLoop(1, events::add);
    List<Socket> sockets = new ArrayList<>();
    List<SocketChannel> peers = new ArrayList<>();
    try (ServerSocketChannel listener =
        tuning.listen(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0))) {
      for (int i = 0; i < 100; i++) {
        sockets.add(Socket.open(listener.getLocalAddress(), tuning));
        sockets.get(i).connect(listener.getLocalAddress());
        peers.add(listener.accept());
        peers.get(i).write(ByteBuffer.allocate(40));
      }
      loop.executeTask(() -> sockets.forEach(socket -> new CloseOnReceiveHandler(loop, socket)));

      waitUntil(() -> Collections.frequency(events, "closed") == sockets.size());
    } finally {
      loop.close();
      for (SocketChannel peer : peers) {
        peer.close();
      }
    }
    assertThat(events).containsOnly("received", "closed").hasSize(2 * sockets.size());
  }
}
