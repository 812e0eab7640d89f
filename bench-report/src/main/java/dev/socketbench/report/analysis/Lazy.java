package dev.socketbench.report.analysis;

import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** A value that is computed on first access. Not thread-safe. */
final class Lazy<T> implements Supplier<T> {
  private final Supplier<T> supplier;
  private @Nullable T cachedValue;

  Lazy(Supplier<T> supplier) {
    this.supplier = supplier;
  }

  @Override
  public T get() {
    if (cachedValue == null) {
      cachedValue = supplier.get();
    }
    return cachedValue;
  }
}
