package dev.socketbench.uring;

import static java.util.Objects.requireNonNull;

import dev.socketbench.linux.Libc;
import java.io.IOException;
import org.jspecify.annotations.Nullable;

/**
 * A socket on a loop. Each method submits an operation, whose result is passed to the handler.
 *
 * <p>The kernel owns an operation until its last completion. {@link #close()} therefore only
 * cancels the pending operations, and keeps the descriptor and buffers until they complete. This
 * prevents access to freed memory, or to a new socket that reuses the descriptor.
 */
final class Channel {
  // An operation's user_data is its descriptor in the high 32 bits, and one of these bits.
  private static final int RECEIVE = 1;
  private static final int SEND = 1 << 1;
  private static final int ACCEPT = 1 << 2;
  private static final int CONNECT = 1 << 3;

  private final RingLoop loop;
  private final Ring ring;
  private final Socket socket;
  private final RingHandler handler;

  /** Bit set of the submitted operations. At most one of each kind is pending. */
  private int pendingOperations;

  private boolean isClosing;
  private boolean usesMultishotReceive;

  /**
   * A new connection may stay idle, so its first receive polls before it selects a buffer. On an
   * active one the next request has often arrived, and skipping the poll saves a loop iteration.
   */
  private boolean skipInitialPoll;

  /** What the running send or connect reads, and which part of it is unsent. */
  private @Nullable Buffer sourceBuffer;

  private int sendOffset;
  private int unsentBytes;

  Channel(RingLoop loop, Ring ring, Socket socket, RingHandler handler) {
    this.loop = loop;
    this.ring = ring;
    this.socket = socket;
    this.handler = handler;
  }

  static int decodeDescriptor(long userData) {
    return (int) (userData >> Integer.SIZE);
  }

  private long encodeUserData(int operation) {
    return (long) socket.fd() << Integer.SIZE | operation;
  }

  /** Receives once. */
  void submitReceive() {
    if (tryMarkPending(RECEIVE)) {
      ring.prepareReceive(
          encodeUserData(RECEIVE), socket.fd(), usesMultishotReceive, skipInitialPoll);
    }
  }

  /** Receives until the peer closes. */
  void submitMultishotReceive() {
    usesMultishotReceive = true;
    submitReceive();
  }

  /** Sends {@code length} bytes of {@code sourceBuffer}, resubmitting after each partial send. */
  void submitSend(Buffer sourceBuffer, int offset, int length) {
    if (tryMarkPending(SEND)) {
      this.sourceBuffer = sourceBuffer;
      this.sendOffset = offset;
      this.unsentBytes = length;
      ring.prepareSend(encodeUserData(SEND), socket.fd(), sourceBuffer, offset, length);
    }
  }

  boolean isSending() {
    return (pendingOperations & SEND) != 0;
  }

  /** Accepts until that fails. */
  void submitMultishotAccept() {
    if (tryMarkPending(ACCEPT)) {
      ring.prepareAccept(encodeUserData(ACCEPT), socket.fd());
    }
  }

  void submitConnect(Buffer address) {
    if (tryMarkPending(CONNECT)) {
      sourceBuffer = address;
      ring.prepareConnect(encodeUserData(CONNECT), socket.fd(), address);
    }
  }

  private boolean tryMarkPending(int operation) {
    if (isClosing) {
      return false;
    }
    if ((pendingOperations & operation) != 0) {
      throw new IllegalStateException("an operation of this kind is running already");
    }
    pendingOperations |= operation;
    return true;
  }

  /** Handles the ring's current completion. */
  void onCompletion() {
    Buffer receiveBuffer =
        ring.getBufferId() < 0 ? null : loop.getBufferPool().takeBuffer(ring.getBufferId());
    int operation = (int) ring.getUserData();
    int result = ring.getResult();
    if (ring.isLastCompletion()) {
      pendingOperations &= ~operation;
    }
    if (receiveBuffer != null && (isClosing || result <= 0)) {
      loop.getBufferPool().releaseBuffer(receiveBuffer);
    }
    if (isClosing) {
      if (operation == ACCEPT && result >= 0) {
        Libc.CLOSE.call(result);
      }
      closeSocketIfIdle();
      return;
    }
    try {
      switch (operation) {
        case RECEIVE -> onReceiveComplete(receiveBuffer, result);
        case SEND -> onSendComplete(result);
        case ACCEPT -> onAcceptComplete(result);
        case CONNECT -> {
          Libc.checkResult(result);
          handler.onConnected();
        }
        default -> throw new IllegalStateException("no such operation: " + operation);
      }
    } catch (IOException e) {
      handler.onFailure(e);
    }
  }

  private void onReceiveComplete(@Nullable Buffer receiveBuffer, int result) throws IOException {
    skipInitialPoll = true;
    if (result == -Errno.ENOBUFS) {
      loop.getBufferPool().enqueueWaiter(this);
    } else if (Libc.checkResult(result) == 0) {
      handler.onPeerClosed();
    } else {
      if (usesMultishotReceive && ring.isLastCompletion()) {
        submitReceive();
      }
      handler.onReceived(requireNonNull(receiveBuffer), result);
    }
  }

  private void onSendComplete(int byteCount) {
    if (byteCount < 0) {
      handler.onSendFailed(new IOException(Libc.describeError(-byteCount)));
      return;
    }
    if (byteCount < unsentBytes) {
      submitSend(requireNonNull(sourceBuffer), sendOffset + byteCount, unsentBytes - byteCount);
    }
    handler.onSent(byteCount);
  }

  private void onAcceptComplete(int result) throws IOException {
    if (result != -Errno.ECONNABORTED) {
      handler.onAccepted(new Socket((int) Libc.checkResult(result), socket.transport()));
    }
    if (ring.isLastCompletion()) {
      submitMultishotAccept();
    }
  }

  /** Cancels pending operations. The only later callback is {@link RingHandler#onClosed()}. */
  void close() {
    if (!isClosing) {
      isClosing = true;
      cancelOperationsIfClosing();
      closeSocketIfIdle();
    }
  }

  void cancelOperationsIfClosing() {
    for (int operation = RECEIVE; isClosing && operation <= CONNECT; operation <<= 1) {
      if ((pendingOperations & operation) != 0) {
        ring.prepareCancel(RingLoop.CANCEL_USER_DATA, encodeUserData(operation));
      }
    }
  }

  private void closeSocketIfIdle() {
    if (pendingOperations == 0) {
      loop.unregisterSocket(socket);
      socket.close();
      handler.onClosed();
    }
  }
}
