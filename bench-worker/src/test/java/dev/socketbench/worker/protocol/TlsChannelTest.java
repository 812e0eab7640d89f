package dev.socketbench.worker.protocol;

import static org.assertj.core.api.Assertions.assertThat;

import dev.socketbench.core.Tls;
import dev.socketbench.support.TlsChannel;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.ByteChannel;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.Random;
import org.junit.jupiter.api.Test;

/** Tests two in-memory TLS endpoints over a transport that transfers one byte per call. */
class TlsChannelTest {
  /** Transfers one byte per call, and zero bytes on every second call. */
  private static final class SingleByteChannel implements ByteChannel {
    private final Deque<Byte> inputQueue;
    private final Deque<Byte> outputQueue;
    private int callCount;

    SingleByteChannel(Deque<Byte> inputQueue, Deque<Byte> outputQueue) {
      this.inputQueue = inputQueue;
      this.outputQueue = outputQueue;
    }

    @Override
    public int read(ByteBuffer destination) {
      if (inputQueue.isEmpty() || callCount++ % 2 == 0) {
        return 0;
      }
      destination.put(inputQueue.remove());
      return 1;
    }

    @Override
    public int write(ByteBuffer source) {
      if (!source.hasRemaining() || callCount++ % 2 == 0) {
        return 0;
      }
      outputQueue.add(source.get());
      return 1;
    }

    @Override
    public boolean isOpen() {
      return true;
    }

    @Override
    public void close() {}
  }

  @Test
  void fragmentedRecordsRoundTripAndReadsNeverExceedReportedWrites() throws IOException {
    SelfSignedCertificate certificate = SelfSignedCertificate.generateCertificate();
    Deque<Byte> clientToServer = new ArrayDeque<>();
    Deque<Byte> serverToClient = new ArrayDeque<>();
    TlsChannel clientChannel =
        new TlsChannel(
            new SingleByteChannel(serverToClient, clientToServer),
            certificate.trust().toTls(false),
            100);
    TlsChannel serverChannel =
        new TlsChannel(
            new SingleByteChannel(clientToServer, serverToClient),
            certificate.identity().toTls(Tls.Provider.JDK),
            100);
    while ((clientChannel.advanceHandshake() | serverChannel.advanceHandshake()) != 0) {
      assertThat(serverChannel.hasBufferedInput()).isFalse();
    }
    byte[] sentBytes = new byte[40_000];
    new Random(1).nextBytes(sentBytes);
    ByteBuffer plaintext = ByteBuffer.wrap(sentBytes);
    ByteBuffer receiveBuffer = ByteBuffer.allocate(sentBytes.length);

    int writtenBytes = 0;
    int maxReadAheadBytes = 0;
    while (receiveBuffer.hasRemaining()) {
      writtenBytes += serverChannel.write(plaintext);
      clientChannel.read(receiveBuffer);
      maxReadAheadBytes = Math.max(maxReadAheadBytes, receiveBuffer.position() - writtenBytes);
    }

    assertThat(receiveBuffer.array()).isEqualTo(sentBytes);
    assertThat(writtenBytes).isEqualTo(sentBytes.length);
    assertThat(maxReadAheadBytes).isZero();
  }
}
