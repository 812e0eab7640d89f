package dev.socketbench.hang;

import java.util.Optional;

/** One end of a connection: a socket, and its owner if that can be seen. */
record Endpoint(TcpSocket socket, Optional<SocketOwner> owner) {
  WaitState getWaitState() {
    return owner.map(SocketOwner::waitState).orElse(WaitState.ACCESS_DENIED);
  }

  boolean isInState(WaitState state) {
    return getWaitState() == state;
  }

  /** Returns the owner's pid, or 0 if the owner is unknown. */
  long getPid() {
    return owner.map(SocketOwner::pid).orElse(0L);
  }

  String formatName() {
    return owner
        .map(SocketOwner::formatName)
        .orElse("the process at " + TcpSocket.formatAddress(socket.local()));
  }

  boolean hasUnsentBytes() {
    return socket.sendQueueBytes() > 0;
  }
}
