package dev.socketbench.worker.wire;

import static java.lang.foreign.ValueLayout.JAVA_SHORT;

import dev.socketbench.linux.Libc;
import java.io.IOException;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.List;

/**
 * Two TUN devices, accessed by Linux system calls. The kernel removes them when this process exits.
 */
final class TunPair {
  private static final int O_RDWR_NONBLOCK = 0x802;
  private static final long TUNSETIFF = 0x400454caL;
  private static final long TUNSETOFFLOAD = 0x400454d0L;
  private static final short IFF_TUN_NO_PI_VNET_HDR = 0x5001;
  private static final long TUN_F_CSUM_TSO4 = 3;
  private static final int PR_SET_TIMERSLACK = 29;
  private static final short POLLIN = 1;

  private final int[] fileDescriptors = new int[2];

  /** Two {@code struct pollfd} values, followed by a {@code struct timespec}. */
  private final ByteBuffer pollBuffer =
      ByteBuffer.allocateDirect(32).order(ByteOrder.nativeOrder());

  private final long pollAddress = MemorySegment.ofBuffer(pollBuffer).address();

  /** Creates the devices, for use by the calling thread or a thread that it starts. */
  TunPair(List<String> deviceNames, boolean isOffloadEnabled) throws IOException {
    for (int deviceIndex = 0; deviceIndex < 2; deviceIndex++) {
      fileDescriptors[deviceIndex] = openDevice(deviceNames.get(deviceIndex), isOffloadEnabled);
      pollBuffer
          .putInt(8 * deviceIndex, fileDescriptors[deviceIndex])
          .putShort(8 * deviceIndex + 4, POLLIN);
    }
    // The default timer slack extends every wait by up to 50 us.
    Libc.PRCTL.call(PR_SET_TIMERSLACK, 1, 0, 0, 0);
  }

  private static int openDevice(String deviceName, boolean isOffloadEnabled) throws IOException {
    try (Arena arena = Arena.ofConfined()) {
      long pathAddress = arena.allocateFrom("/dev/net/tun").address();
      long descriptor = Libc.checkResult(Libc.OPEN.call(pathAddress, O_RDWR_NONBLOCK));
      MemorySegment interfaceRequest = arena.allocate(40, Long.BYTES); // struct ifreq
      interfaceRequest.setString(0, deviceName);
      interfaceRequest.set(JAVA_SHORT, 16, IFF_TUN_NO_PI_VNET_HDR);
      Libc.checkResult(Libc.IOCTL.call(descriptor, TUNSETIFF, interfaceRequest.address()));
      Libc.checkResult(
          Libc.IOCTL.call(descriptor, TUNSETOFFLOAD, isOffloadEnabled ? TUN_F_CSUM_TSO4 : 0));
      return (int) descriptor;
    } catch (IOException e) {
      throw new IOException(
          "cannot use /dev/net/tun ("
              + e.getMessage()
              + "); run sudo modprobe tun and sudo chmod 666 /dev/net/tun, run under sudo, or"
              + " give a container --device /dev/net/tun",
          e);
    }
  }

  /** Blocks until a device is readable or {@code timeoutNanos} has elapsed. */
  void awaitReadable(long timeoutNanos) {
    pollBuffer.putLong(16, timeoutNanos / 1_000_000_000).putLong(24, timeoutNanos % 1_000_000_000);
    Libc.PPOLL.call(pollAddress, 2, pollAddress + 16, 0, 0, 0, 0);
  }

  /** Returns whether the device was readable when {@code awaitReadable} last returned. */
  boolean isReadable(int deviceIndex) {
    return (pollBuffer.getShort(8 * deviceIndex + 6) & POLLIN) != 0;
  }

  /**
   * Reads one packet into {@code bufferAddress}. Returns its size, or a negative value if there is
   * none.
   */
  int readPacket(int deviceIndex, long bufferAddress) {
    return (int)
        Libc.READ.call(
            fileDescriptors[deviceIndex], bufferAddress, PacketQueue.MAX_PACKET_BYTES, 0, 0, 0, 0);
  }

  /** Writes one packet. It is dropped if the device is not up yet. */
  void writePacket(int deviceIndex, long bufferAddress, int packetBytes) {
    Libc.WRITE.call(fileDescriptors[deviceIndex], bufferAddress, packetBytes, 0, 0, 0, 0);
  }
}
