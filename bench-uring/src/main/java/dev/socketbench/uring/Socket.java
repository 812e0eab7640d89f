package dev.socketbench.uring;

import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static java.lang.foreign.ValueLayout.JAVA_INT;
import static java.nio.ByteOrder.BIG_ENDIAN;
import static java.nio.ByteOrder.nativeOrder;

import dev.socketbench.core.SocketSettings;
import dev.socketbench.core.Transport;
import dev.socketbench.core.Tuning;
import dev.socketbench.linux.Libc;
import java.io.IOException;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.net.BindException;
import java.net.ConnectException;
import java.net.Inet4Address;
import java.net.Inet6Address;
import java.net.InetSocketAddress;
import java.net.SocketAddress;
import java.net.UnixDomainSocketAddress;
import java.net.UnknownHostException;
import java.nio.ByteBuffer;
import java.nio.charset.Charset;
import org.jspecify.annotations.Nullable;

/** A socket's descriptor, which the JDK's sockets do not reveal, and the calls that set it up. */
record Socket(int fd, Transport transport) {
  /** The same bit as SOCK_CLOEXEC and EFD_CLOEXEC. */
  static final int O_CLOEXEC = 0x80000;

  private static final short AF_UNIX = 1;
  private static final short AF_INET = 2;
  private static final short AF_INET6 = 10;
  private static final int SOCK_STREAM = 1;
  private static final int SOL_SOCKET = 1;
  private static final int SO_REUSEADDR = 2;
  private static final int SO_SNDBUF = 7;
  private static final int SO_RCVBUF = 8;
  private static final int IPPROTO_TCP = 6;
  private static final int TCP_NODELAY = 1;

  /** The size of sockaddr_in6, which has room for a sockaddr_in too. */
  private static final int INET_ADDRESS_BYTES = 28;

  /** Opens a tuned socket of the address's family. */
  static Socket open(SocketAddress address, Tuning tuning) throws IOException {
    int fd =
        (int)
            Libc.checkResult(
                Libc.SOCKET.call(getAddressFamily(address), SOCK_STREAM | O_CLOEXEC, 0));
    Socket socket = new Socket(fd, Transport.of(address));
    try {
      socket.applyTuning(tuning);
      return socket;
    } catch (IOException e) {
      socket.close();
      throw e;
    }
  }

  private static short getAddressFamily(SocketAddress address) {
    if (address instanceof InetSocketAddress inetAddress) {
      return inetAddress.getAddress() instanceof Inet4Address ? AF_INET : AF_INET6;
    }
    return AF_UNIX;
  }

  /** The address as a C struct sockaddr. */
  static byte[] encodeAddress(SocketAddress address) throws IOException {
    if (!(address instanceof InetSocketAddress inetAddress)) {
      byte[] pathBytes =
          (((UnixDomainSocketAddress) address).getPath() + "\0")
              .getBytes(Charset.forName(System.getProperty("native.encoding")));
      ByteBuffer sockaddr =
          ByteBuffer.allocate(Short.BYTES + pathBytes.length).order(nativeOrder());
      return sockaddr.putShort(AF_UNIX).put(pathBytes).array();
    }
    if (inetAddress.isUnresolved()) {
      throw new UnknownHostException(inetAddress.getHostString());
    }
    ByteBuffer sockaddr = ByteBuffer.allocate(INET_ADDRESS_BYTES).order(nativeOrder());
    sockaddr
        .putShort(getAddressFamily(inetAddress))
        .order(BIG_ENDIAN)
        .putShort((short) inetAddress.getPort());
    if (inetAddress.getAddress() instanceof Inet6Address ipv6Address) {
      sockaddr
          .putInt(0)
          .put(ipv6Address.getAddress())
          .order(nativeOrder())
          .putInt(ipv6Address.getScopeId());
    } else {
      sockaddr.put(inetAddress.getAddress().getAddress());
    }
    return sockaddr.array();
  }

  void applyTuning(Tuning tuning) throws IOException {
    if (transport == Transport.TCP) {
      setOption(IPPROTO_TCP, TCP_NODELAY, tuning.noDelay() ? 1 : 0);
    }
    if (tuning.socketBufferBytes() > 0) {
      setOption(SOL_SOCKET, SO_SNDBUF, tuning.socketBufferBytes());
      setOption(SOL_SOCKET, SO_RCVBUF, tuning.socketBufferBytes());
    }
  }

  /** Linux reports twice the size that was set. */
  SocketSettings readSettings() throws IOException {
    return new SocketSettings(
        getOption(SOL_SOCKET, SO_SNDBUF) / 2,
        getOption(SOL_SOCKET, SO_RCVBUF) / 2,
        transport == Transport.TCP ? getOption(IPPROTO_TCP, TCP_NODELAY) != 0 : null);
  }

  private void setOption(int level, int option, int value) throws IOException {
    try (Arena arena = Arena.ofConfined()) {
      long valuePointer = arena.allocateFrom(JAVA_INT, value).address();
      Libc.checkResult(Libc.SETSOCKOPT.call(fd, level, option, valuePointer, Integer.BYTES));
    }
  }

  private int getOption(int level, int option) throws IOException {
    try (Arena arena = Arena.ofConfined()) {
      MemorySegment value = arena.allocate(JAVA_INT);
      MemorySegment lengthSegment = arena.allocateFrom(JAVA_INT, Integer.BYTES);
      Libc.checkResult(
          Libc.GETSOCKOPT.call(fd, level, option, value.address(), lengthSegment.address()));
      return value.get(JAVA_INT, 0);
    }
  }

  /** Listens, and returns the address with its real port. */
  SocketAddress listen(SocketAddress address, int backlog) throws IOException {
    setOption(SOL_SOCKET, SO_REUSEADDR, 1); // As the JDK's listeners do.
    long result = callWithAddress(Libc.BIND, address);
    if (result == 0) {
      result = Libc.LISTEN.call(fd, backlog);
    }
    if (result < 0) {
      throw new BindException(Libc.describeError(-result));
    }
    InetSocketAddress localAddress = findPort(false);
    return address instanceof InetSocketAddress inetAddress && localAddress != null
        ? new InetSocketAddress(inetAddress.getAddress(), localAddress.getPort())
        : address;
  }

  /** Connects, and blocks until that is done. */
  void connect(SocketAddress address) throws IOException {
    long result;
    do {
      result = callWithAddress(Libc.CONNECT, address);
    } while (result == -Errno.EINTR);
    if (result < 0) {
      throw new ConnectException(Libc.describeError(-result));
    }
  }

  private long callWithAddress(Libc libcFunction, SocketAddress address) throws IOException {
    try (Arena arena = Arena.ofConfined()) {
      MemorySegment sockaddr = arena.allocateFrom(JAVA_BYTE, encodeAddress(address));
      return libcFunction.call(fd, sockaddr.address(), sockaddr.byteSize());
    }
  }

  /** An address with only the port of one end, or null if the socket is not TCP or was reset. */
  @Nullable InetSocketAddress findPort(boolean isRemote) {
    try (Arena arena = Arena.ofConfined()) {
      MemorySegment sockaddr = arena.allocate(INET_ADDRESS_BYTES);
      MemorySegment lengthSegment = arena.allocateFrom(JAVA_INT, INET_ADDRESS_BYTES);
      Libc libcFunction = isRemote ? Libc.GETPEERNAME : Libc.GETSOCKNAME;
      return transport == Transport.TCP
              && libcFunction.call(fd, sockaddr.address(), lengthSegment.address()) == 0
          ? new InetSocketAddress(sockaddr.asByteBuffer().getChar(Short.BYTES))
          : null;
    }
  }

  void close() {
    Libc.CLOSE.call(fd);
  }
}
