package dev.socketbench.study;

import java.util.Arrays;
import java.util.List;
import java.util.Optional;
import java.util.function.ToDoubleFunction;

/**
 * A fit of time = latency + size / bandwidth that minimizes the sum of absolute relative errors.
 * With errors in seconds, the largest message would dominate the fit. With squared errors, one
 * outlier would bias it, such as a cold first message or one that fits in a token bucket's burst.
 *
 * @param rmsError the root mean square of the relative errors
 */
record LatencyFit(double latencyNanos, double bytesPerSecond, double rmsError) {
  private static final int ITERATION_COUNT = 100;

  /** Lower bound on a point's error, which keeps the weights finite. */
  private static final double MIN_RELATIVE_ERROR = 1e-4;

  /**
   * Fits {@code nanos} to {@code bytes}. Returns empty unless there are at least three distinct
   * sizes and both parameters are positive.
   */
  static Optional<LatencyFit> of(double[] bytes, double[] nanos) {
    if (Arrays.stream(bytes).distinct().count() < 3) {
      return Optional.empty();
    }
    double latencyNanos = 0;
    double nanosPerByte = 0;
    double[] relativeErrors = new double[bytes.length];
    // Iteratively reweighted least squares: each weight is 1 / |previous relative error|.
    for (int iteration = 0; iteration < ITERATION_COUNT; iteration++) {
      double uuSum = 0;
      double uvSum = 0;
      double vvSum = 0;
      double uSum = 0;
      double vSum = 0;
      for (int i = 0; i < bytes.length; i++) {
        // Dividing the model by nanos[i] gives: latencyNanos * u + nanosPerByte * v = 1.
        double latencyRegressor = 1 / nanos[i];
        double sizeRegressor = bytes[i] / nanos[i];
        double weight = 1 / Math.max(MIN_RELATIVE_ERROR, Math.abs(relativeErrors[i]));
        uuSum += weight * latencyRegressor * latencyRegressor;
        uvSum += weight * latencyRegressor * sizeRegressor;
        vvSum += weight * sizeRegressor * sizeRegressor;
        uSum += weight * latencyRegressor;
        vSum += weight * sizeRegressor;
      }
      latencyNanos = (uSum * vvSum - vSum * uvSum) / (uuSum * vvSum - uvSum * uvSum);
      nanosPerByte = (vSum * uuSum - uSum * uvSum) / (uuSum * vvSum - uvSum * uvSum);
      for (int i = 0; i < bytes.length; i++) {
        relativeErrors[i] = (latencyNanos + nanosPerByte * bytes[i]) / nanos[i] - 1;
      }
    }
    double rmsError =
        Math.sqrt(
            Arrays.stream(relativeErrors)
                .map(relativeError -> relativeError * relativeError)
                .average()
                .orElseThrow());
    return latencyNanos > 0 && nanosPerByte > 0
        ? Optional.of(new LatencyFit(latencyNanos, 1e9 / nanosPerByte, rmsError))
        : Optional.empty();
  }

  /** Fits {@code points}, using {@code bytes} and {@code nanos} to extract each size and time. */
  static <T> Optional<LatencyFit> of(
      List<T> points, ToDoubleFunction<T> bytes, ToDoubleFunction<T> nanos) {
    return of(
        points.stream().mapToDouble(bytes).toArray(), points.stream().mapToDouble(nanos).toArray());
  }

  /** Returns the message size at which throughput is half the bandwidth. */
  double getHalfBandwidthBytes() {
    return latencyNanos * bytesPerSecond / 1e9;
  }
}
