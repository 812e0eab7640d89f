package dev.socketbench.linux;

/**
 * An errno value. Java exposes only the localized message, so the C library supplies the text to
 * match.
 */
public enum SystemError {
  TOO_MANY_FILES_IN_SYSTEM(23, "Too many open files in system"),
  TOO_MANY_FILES(24, "Too many open files"),
  ADDRESS_NOT_AVAILABLE(99, "assign requested address");

  private final String englishMessage;
  private final String localizedMessage;

  SystemError(int errno, String englishMessage) {
    this.englishMessage = englishMessage;
    this.localizedMessage = ProcFs.isLinux() ? Libc.describeError(errno) : englishMessage;
  }

  public boolean matchesMessage(String message) {
    return message.contains(localizedMessage) || message.contains(englishMessage);
  }
}
