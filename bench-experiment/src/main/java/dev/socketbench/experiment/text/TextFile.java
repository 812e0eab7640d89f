package dev.socketbench.experiment.text;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.StringWriter;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.snakeyaml.engine.v2.api.YamlUnicodeReader;

/** Reads small input files, with a size limit. */
public final class TextFile {
  private TextFile() {}

  /** The file's text without a byte-order mark. */
  public static String readText(Path file, int maxBytes) {
    return decodeText(readBytes(file, maxBytes), file);
  }

  /**
   * Reads {@code file}. A file larger than {@code maxBytes} is rejected before it is read, and a
   * pipe once it exceeds that limit.
   */
  public static byte[] readBytes(Path file, int maxBytes) {
    try (InputStream inputStream = Files.newInputStream(file)) {
      if (Files.size(file) <= maxBytes) {
        byte[] bytes = inputStream.readNBytes(maxBytes);
        if (inputStream.read() < 0) {
          return bytes;
        }
      }
    } catch (IOException e) {
      throw BadInputException.of(file, e);
    }
    throw new BadInputException("larger than the limit of " + Units.formatSize(maxBytes))
        .withLocation(file.toString());
  }

  /** Decodes {@code bytes}, naming {@code file} in errors. */
  public static String decodeText(byte[] bytes, Path file) {
    StringWriter textWriter = new StringWriter();
    try {
      new YamlUnicodeReader(new ByteArrayInputStream(bytes)).transferTo(textWriter);
    } catch (IOException e) {
      throw BadInputException.of(file, e);
    }
    return textWriter.toString();
  }

  /** Reads the class path resource {@code resourceName}, relative to {@code ownerClass}. */
  public static String readResource(Class<?> ownerClass, String resourceName) {
    try (InputStream inputStream =
        requireNonNull(ownerClass.getResourceAsStream(resourceName), resourceName)) {
      return new String(inputStream.readAllBytes(), UTF_8);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }
}
