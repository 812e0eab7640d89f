package dev.socketbench.core;

/**
 * Sums the reply sizes of one connection. Client and server compute the same sequence, so no length
 * is transmitted. For mixed sizes, the server chooses the sequence's seed and sends it as the value
 * of its first reply byte.
 */
final class ReplyCounter {
  private final ReplySizes replySizes;
  private int sequenceSeed;
  private long replyCount;
  private long totalBytes;

  ReplyCounter(ReplySizes replySizes) {
    this.replySizes = replySizes;
  }

  /** Resets the totals, and seeds the size sequence with {@code firstByte}. */
  void resetSequence(byte firstByte) {
    sequenceSeed = Byte.toUnsignedInt(firstByte);
    replyCount = 0;
    totalBytes = 0;
  }

  /**
   * Returns the total size of the first {@code targetReplyCount} replies. {@code targetReplyCount}
   * must not decrease.
   */
  long computeTotalBytes(long targetReplyCount) {
    while (replyCount < targetReplyCount) {
      totalBytes += replySizes.selectSize(sequenceSeed, replyCount++);
    }
    return totalBytes;
  }
}
