package dev.socketbench.experiment.text;

import java.io.IOException;
import java.nio.charset.CharacterCodingException;
import java.nio.file.AccessDeniedException;
import java.nio.file.FileAlreadyExistsException;
import java.nio.file.FileSystemException;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;

/** Invalid user input. The one-line message gives the location and the accepted values. */
public final class BadInputException extends IllegalArgumentException {
  private static final long serialVersionUID = 1;

  public BadInputException(String message) {
    super(message);
  }

  /**
   * Returns a copy with the message prefixed by {@code location}: an option, or a file and line.
   */
  public BadInputException withLocation(String location) {
    return new BadInputException(location + ": " + getMessage());
  }

  /**
   * Creates the error for an invalid {@code text}. {@code expectedFormat} describes the valid
   * values.
   */
  public static BadInputException ofValue(String text, String expectedFormat) {
    return new BadInputException(
        TextUtils.quoteValue(text) + " is not accepted; use " + expectedFormat);
  }

  /** Creates an error that names {@code file} and describes {@code cause}. */
  public static BadInputException of(Path file, IOException cause) {
    return new BadInputException(describeCause(cause)).withLocation(file.toString());
  }

  private static String describeCause(IOException cause) {
    return switch (cause) {
      case NoSuchFileException _ -> "no such file or directory";
      case AccessDeniedException _ -> "permission denied";
      case FileAlreadyExistsException _ -> "a file with this name exists";
      case CharacterCodingException _ -> "not UTF-8 text; save it as UTF-8";
      case FileSystemException fileSystemError when fileSystemError.getReason() != null ->
          fileSystemError.getReason();
      default -> String.valueOf(cause.getMessage());
    };
  }
}
