package dev.socketbench.async;

import java.nio.channels.CompletionHandler;
import java.util.function.BiConsumer;

/** A completion handler made of two functions. Make it once, not for each operation. */
record CallbackCompletionHandler<V, A>(
    BiConsumer<V, A> onSuccess, BiConsumer<Throwable, A> onFailure)
    implements CompletionHandler<V, A> {
  @Override
  public void completed(V result, A attachment) {
    try {
      onSuccess.accept(result, attachment);
    } catch (RuntimeException | OutOfMemoryError e) {
      // Thrown from here, it would only end a pool thread, and the connection would hang.
      failed(e, attachment);
    }
  }

  @Override
  public void failed(Throwable cause, A attachment) {
    onFailure.accept(cause, attachment);
  }
}
