package dev.socketbench.worker;

import static java.util.concurrent.TimeUnit.MILLISECONDS;

import dev.socketbench.experiment.text.Units;
import dev.socketbench.experiment.trial.Environment;
import dev.socketbench.worker.protocol.Message;
import java.io.IOException;
import java.net.BindException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.NetworkInterface;
import java.net.Proxy;
import java.net.ServerSocket;
import java.net.Socket;
import java.net.SocketAddress;
import java.util.Map;
import java.util.TreeMap;
import org.HdrHistogram.Histogram;

/** Selects local addresses, and probes connectivity and round-trip time. */
final class NetworkProbe {
  static final int TIMEOUT_MILLIS = 5000;
  private static final int MAX_PINGS = 2000;
  private static final long MAX_PING_DURATION_NANOS = MILLISECONDS.toNanos(500);

  private NetworkProbe() {}

  /**
   * Returns {@code host} if it is localhost or a local IP address, and otherwise the wildcard
   * address. A host name may resolve differently on the client, and a NAT address is not local.
   */
  static InetAddress resolveBindAddress(String host) throws IOException {
    if (host.equals("localhost") || host.contains(":") || host.matches("[\\d.]+")) {
      InetAddress address = InetAddress.getAllByName(host)[0];
      if (address.isLoopbackAddress() || NetworkInterface.getByInetAddress(address) != null) {
        return address;
      }
    }
    return new InetSocketAddress(0).getAddress();
  }

  /** Binds a free port from {@code fromPort} to {@code toPort}. */
  static ServerSocket bindFreePort(String host, int fromPort, int toPort) throws IOException {
    InetAddress address = resolveBindAddress(host);
    for (int port = fromPort; ; port++) {
      try {
        return new ServerSocket(port, 1, address);
      } catch (BindException e) {
        if (port >= toPort) {
          throw new IOException("no port is free on " + host + ": " + e.getMessage(), e);
        }
      }
    }
  }

  /** Connects without a proxy. {@code timeoutMillis} applies to the connect and to each read. */
  static Socket openSocket(SocketAddress address, int timeoutMillis) throws IOException {
    Socket socket = new Socket(Proxy.NO_PROXY);
    socket.setSoTimeout(timeoutMillis);
    socket.connect(address, timeoutMillis); // Closes the socket if it fails.
    return socket;
  }

  static boolean acceptsConnection(InetSocketAddress address) {
    try (Socket probeSocket = openSocket(address, TIMEOUT_MILLIS)) {
      // Without a listener, the ephemeral port may equal the target port, which causes a TCP
      // self-connect.
      probeSocket.setSoLinger(probeSocket.getLocalPort() == address.getPort(), 0);
      return probeSocket.getLocalPort() != address.getPort();
    } catch (IOException e) {
      return false;
    }
  }

  /**
   * Measures the MTU and the median one-byte round-trip time to the echo server at {@code
   * targetAddress}.
   */
  static Message.PingResult measureRoundTrip(SocketAddress targetAddress) throws IOException {
    try (Socket socket = openSocket(targetAddress, TIMEOUT_MILLIS)) {
      socket.setTcpNoDelay(true);
      Histogram rttHistogram = new Histogram(2);
      long deadlineNanos = System.nanoTime() + MAX_PING_DURATION_NANOS;
      do {
        long sendNanos = System.nanoTime();
        socket.getOutputStream().write(1);
        if (socket.getInputStream().read() != 1) {
          throw new IOException("no echo came back");
        }
        rttHistogram.recordValue(System.nanoTime() - sendNanos);
      } while (rttHistogram.getTotalCount() < MAX_PINGS && System.nanoTime() - deadlineNanos < 0);
      Map<String, String> properties = new TreeMap<>();
      double medianNanos = (double) rttHistogram.getValueAtPercentile(50);
      properties.put(Environment.IDLE_ROUND_TRIP, Units.formatNanos(medianNanos));
      NetworkInterface networkInterface =
          NetworkInterface.getByInetAddress(socket.getLocalAddress());
      if (networkInterface != null) {
        properties.put("mtu", String.valueOf(networkInterface.getMTU()));
      }
      return new Message.PingResult(properties);
    }
  }
}
