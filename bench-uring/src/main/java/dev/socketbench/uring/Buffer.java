package dev.socketbench.uring;

import java.lang.foreign.MemorySegment;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;

/**
 * Direct memory, and the address by which the kernel knows it. The garbage collector frees it, so
 * whoever gives the kernel the address must keep the buffer until the kernel is done with it.
 */
record Buffer(ByteBuffer bytes, long address) {
  private static final int CACHE_LINE_BYTES = 64;

  static Buffer of(ByteBuffer directBuffer) {
    return new Buffer(
        directBuffer, MemorySegment.ofBuffer(directBuffer).address() - directBuffer.position());
  }

  static Buffer allocate(int sizeBytes) {
    return allocate(sizeBytes, CACHE_LINE_BYTES);
  }

  static Buffer allocate(int sizeBytes, int alignment) {
    ByteBuffer paddedBuffer = ByteBuffer.allocateDirect(sizeBytes + alignment);
    int alignedOffset = alignment - paddedBuffer.alignmentOffset(0, alignment);
    return of(paddedBuffer.slice(alignedOffset, sizeBytes).order(ByteOrder.nativeOrder()));
  }

  int size() {
    return bytes.capacity();
  }
}
