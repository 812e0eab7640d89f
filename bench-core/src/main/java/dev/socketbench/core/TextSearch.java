package dev.socketbench.core;

/** Streaming Knuth-Morris-Pratt search, which does not buffer its input. */
final class TextSearch {
  private final byte[] pattern;

  /** For each match length, the length of the longest proper prefix that is also a suffix. */
  private final int[] prefixTable;

  TextSearch(byte[] pattern) {
    this.pattern = pattern.clone();
    this.prefixTable = new int[pattern.length + 1];
    for (int prefixLength = 2; prefixLength <= pattern.length; prefixLength++) {
      prefixTable[prefixLength] =
          advanceMatch(prefixTable[prefixLength - 1], pattern[prefixLength - 1]);
    }
  }

  /** Returns the match length after {@code nextByte}. The pattern must not have been found yet. */
  int advanceMatch(int matchedBytes, byte nextByte) {
    int prefixLength = matchedBytes;
    while (prefixLength > 0 && pattern[prefixLength] != nextByte) {
      prefixLength = prefixTable[prefixLength];
    }
    return pattern[prefixLength] == nextByte ? prefixLength + 1 : 0;
  }

  boolean isFound(int matchedBytes) {
    return matchedBytes == pattern.length;
  }

  @Override
  public String toString() {
    return ReplyFramer.quoteBytes(pattern, pattern.length);
  }
}
