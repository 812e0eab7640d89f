package dev.socketbench.worker.wire;

import java.nio.ByteBuffer;

/**
 * Computes the Ethernet frame count and size of a TUN packet. With segmentation offload, one packet
 * represents many frames, and its virtio header contains the segment size.
 */
final class EthernetFrames {
  private static final int VIRTIO_HEADER_BYTES = 10;
  private static final int SEGMENT_SIZE_OFFSET = 4;
  private static final int TCP_HEADER_LENGTH_OFFSET = 12;

  /** Preamble, Ethernet header, checksum and interframe gap. */
  private static final int FRAMING_BYTES = 38;

  private static final int MIN_PAYLOAD_BYTES = 46;

  private EthernetFrames() {}

  static int countFrames(ByteBuffer buffer, int packetOffset, int packetBytes) {
    int segmentBytes = buffer.getChar(packetOffset + SEGMENT_SIZE_OFFSET);
    return segmentBytes == 0
        ? 1
        : (packetBytes
                - VIRTIO_HEADER_BYTES
                - readHeaderBytes(buffer, packetOffset)
                + segmentBytes
                - 1)
            / segmentBytes;
  }

  /** Returns the total size of the packet's frames. Each frame repeats the IP and TCP headers. */
  static int computeWireBytes(ByteBuffer buffer, int packetOffset, int packetBytes) {
    int frameCount = countFrames(buffer, packetOffset, packetBytes);
    int repeatedHeaderBytes =
        frameCount == 1 ? 0 : (frameCount - 1) * readHeaderBytes(buffer, packetOffset);
    return Math.max(MIN_PAYLOAD_BYTES, packetBytes - VIRTIO_HEADER_BYTES)
        + repeatedHeaderBytes
        + frameCount * FRAMING_BYTES;
  }

  /** Returns the size of the IP and TCP headers. Only TCP over IPv4 is offloaded. */
  private static int readHeaderBytes(ByteBuffer buffer, int packetOffset) {
    int ipOffset = packetOffset + VIRTIO_HEADER_BYTES;
    int ipHeaderBytes = 4 * (buffer.get(ipOffset) & 0x0f);
    int tcpHeaderWords =
        (buffer.get(ipOffset + ipHeaderBytes + TCP_HEADER_LENGTH_OFFSET) & 0xf0) >> 4;
    return ipHeaderBytes + 4 * tcpHeaderWords;
  }
}
