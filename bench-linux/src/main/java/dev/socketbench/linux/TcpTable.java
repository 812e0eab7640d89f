package dev.socketbench.linux;

import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.UnknownHostException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.HexFormat;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** Reads the TCP sockets of a network namespace from {@code /proc/PID/net/tcp} and {@code tcp6}. */
public final class TcpTable {
  private static final Pattern SEPARATOR_PATTERN = Pattern.compile("[ :]+");
  private static final String ZERO_WINDOW_TIMER = "04";

  /** The TCP states, in the kernel's order. */
  public enum State {
    ESTABLISHED,
    SYN_SENT,
    SYN_RECV,
    FIN_WAIT1,
    FIN_WAIT2,
    TIME_WAIT,
    CLOSE,
    CLOSE_WAIT,
    LAST_ACK,
    LISTEN,
    CLOSING
  }

  /**
   * One socket. An IPv4 address in tcp6, as Java's sockets have, equals the same one in tcp.
   *
   * @param windowClosed whether the peer advertises a zero window
   * @param unacknowledgedCount the consecutive retransmissions or probes that the peer has ignored
   * @param inode its inode number, or 0 if no process holds it
   */
  public record Row(
      InetSocketAddress local,
      InetSocketAddress remote,
      State state,
      long sendQueueBytes,
      long receiveQueueBytes,
      boolean windowClosed,
      long unacknowledgedCount,
      long inode) {
    public boolean isListening() {
      return state == State.LISTEN;
    }
  }

  private TcpTable() {}

  /** Returns the sockets in the network namespace of {@code procEntryName}: a pid, or "self". */
  public static Stream<Row> readRows(ProcFs procFs, String procEntryName) {
    return Stream.of("tcp", "tcp6")
        .flatMap(tableName ->
            procFs.readFile("proc/" + procEntryName + "/net/" + tableName).orElse("").lines())
        .filter(line -> !line.startsWith("sl"))
        .map(line -> parseRow(SEPARATOR_PATTERN.split(line.strip(), -1)));
  }

  /**
   * The columns: number, local address and port, remote address and port, state, both queues, timer
   * and its expiry, retransmissions, user, unanswered probes, inode.
   */
  private static Row parseRow(String[] columns) {
    return new Row(
        parseAddress(columns[1], columns[2]),
        parseAddress(columns[3], columns[4]),
        State.values()[HexFormat.fromHexDigits(columns[5]) - 1],
        HexFormat.fromHexDigitsToLong(columns[6]),
        HexFormat.fromHexDigitsToLong(columns[7]),
        columns[8].equals(ZERO_WINDOW_TIMER),
        Math.max(HexFormat.fromHexDigitsToLong(columns[10]), Long.parseLong(columns[12])),
        Long.parseLong(columns[13]));
  }

  /** The kernel prints {@code hexHost} as 32-bit words in the machine's byte order. */
  private static InetSocketAddress parseAddress(String hexHost, String hexPort) {
    ByteBuffer addressBytes =
        ByteBuffer.allocate(hexHost.length() / 2).order(ByteOrder.nativeOrder());
    for (int offset = 0; addressBytes.hasRemaining(); offset += 8) {
      addressBytes.putInt(HexFormat.fromHexDigits(hexHost, offset, offset + 8));
    }
    try {
      return new InetSocketAddress(
          InetAddress.getByAddress(addressBytes.array()), HexFormat.fromHexDigits(hexPort));
    } catch (UnknownHostException e) {
      throw new IllegalArgumentException("not an IPv4 or IPv6 address: " + hexHost, e);
    }
  }
}
