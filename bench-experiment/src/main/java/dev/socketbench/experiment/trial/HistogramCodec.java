package dev.socketbench.experiment.trial;

import dev.socketbench.experiment.text.BadInputException;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.Base64;
import java.util.stream.Stream;
import java.util.zip.DataFormatException;
import org.HdrHistogram.Histogram;
import org.jspecify.annotations.Nullable;

/** Encodes latency histograms in HdrHistogram's compressed format, as Base64. */
public final class HistogramCodec {
  private HistogramCodec() {}

  public static String encodeHistogram(Histogram histogram) {
    ByteBuffer buffer = ByteBuffer.allocate(histogram.getNeededByteBufferCapacity() + 64);
    int encodedLength = histogram.encodeIntoCompressedByteBuffer(buffer);
    return Base64.getEncoder().encodeToString(Arrays.copyOf(buffer.array(), encodedLength));
  }

  public static @Nullable String encodeIfNotEmpty(Histogram histogram) {
    return histogram.getTotalCount() == 0 ? null : encodeHistogram(histogram);
  }

  public static Histogram decodeHistogram(String encodedHistogram) {
    try {
      return Histogram.decodeFromCompressedByteBuffer(
          ByteBuffer.wrap(Base64.getDecoder().decode(encodedHistogram)), 0);
    } catch (DataFormatException | RuntimeException e) {
      throw new BadInputException("the latency histogram is damaged");
    }
  }

  /**
   * Merges the {@code encodedHistograms} histograms. Compute percentiles from the result; never
   * average them.
   */
  public static Histogram mergeHistograms(Stream<String> encodedHistograms) {
    Histogram mergedHistogram = new Histogram(2);
    encodedHistograms.map(HistogramCodec::decodeHistogram).forEach(mergedHistogram::add);
    return mergedHistogram;
  }
}
