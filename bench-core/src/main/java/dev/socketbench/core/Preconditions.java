package dev.socketbench.core;

/** Argument checks whose {@link IllegalArgumentException} names the parameter and its value. */
final class Preconditions {
  private Preconditions() {}

  static void checkMin(String parameterName, long value, long minValue) {
    if (value < minValue) {
      throw new IllegalArgumentException(
          parameterName + " must be >= " + minValue + ", but was " + value);
    }
  }

  static void checkRange(String parameterName, long value, long minValue, long maxValue) {
    checkMin(parameterName, value, minValue);
    if (value > maxValue) {
      throw new IllegalArgumentException(
          parameterName + " must be <= " + maxValue + ", but was " + value);
    }
  }
}
