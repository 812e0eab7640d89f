package dev.socketbench.support;

import static java.util.concurrent.TimeUnit.SECONDS;

import dev.socketbench.core.Client;
import dev.socketbench.core.Flow;
import dev.socketbench.core.HandOffModel;
import dev.socketbench.core.IoModel;
import dev.socketbench.core.Server;
import dev.socketbench.core.Service;
import dev.socketbench.core.Tls;
import dev.socketbench.core.TlsModel;
import dev.socketbench.core.Transport;
import dev.socketbench.core.Tuning;
import java.io.IOException;
import java.net.SocketAddress;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.ThreadPoolExecutor;
import org.jspecify.annotations.Nullable;

/**
 * Adapts a {@link HandOff} to a model, which runs one server at a time.
 *
 * <p>The executor is reused across servers until {@link #close()}. A production pool lives as long
 * as its process, and a new pool per session would lose its thread-local caches.
 */
public final class HandOffVariant implements TlsModel, AutoCloseable {
  private final String id;
  private final IoModel baseModel;
  private final OptionalInt poolSize;
  private @Nullable ExecutorService executor;

  private HandOffVariant(String id, IoModel model, OptionalInt poolSize) {
    this.id = id;
    this.baseModel = model;
    this.poolSize = poolSize;
  }

  /** Finds the model, or the hand-off variant of a model, whose id is {@code modelName}. */
  public static Optional<IoModel> findModel(String modelName, List<IoModel> models) {
    return findModelById(modelName, models)
        .or(() ->
            HandOff.parse(modelName)
                .flatMap(handOff ->
                    findModelById(handOff.model(), models)
                        .map(model -> new HandOffVariant(modelName, model, handOff.poolSize()))));
  }

  private static Optional<IoModel> findModelById(String id, List<IoModel> models) {
    return models.stream().filter(model -> model.id().equals(id)).findFirst();
  }

  @Override
  public String id() {
    return id;
  }

  @Override
  public String description() {
    return baseModel.description() + ", and requests run on other threads";
  }

  @Override
  public Optional<String> whyUnavailable(Transport transport) {
    if (!(baseModel instanceof HandOffModel)) {
      return Optional.of(
          baseModel.id() + " cannot hand requests to other threads; use nio or a Netty model");
    }
    return baseModel.whyUnavailable(transport);
  }

  @Override
  public Optional<String> whyNoServerWith(Tls.Provider provider) {
    return TlsModel.whyNot(baseModel, provider);
  }

  @Override
  public boolean blocks() {
    return false;
  }

  @Override
  public Map<String, String> facts() {
    return baseModel.facts();
  }

  @Override
  public Server serve(SocketAddress bindAddress, Tuning tuning, Service service, @Nullable Tls tls)
      throws IOException {
    if (executor == null) {
      executor =
          poolSize.isPresent()
              ? createThreadPool(poolSize.getAsInt())
              : Executors.newVirtualThreadPerTaskExecutor();
    }
    service.handsOff();
    return ((HandOffModel) baseModel).serve(bindAddress, tuning, service, tls, executor);
  }

  /** As {@code Executors.newFixedThreadPool}, with its threads started before the first request. */
  private static ExecutorService createThreadPool(int threadCount) {
    ThreadPoolExecutor pool =
        new ThreadPoolExecutor(
            threadCount,
            threadCount,
            0,
            SECONDS,
            new LinkedBlockingQueue<>(),
            Thread.ofPlatform().name("socketbench-pool").daemon().factory());
    pool.prestartAllCoreThreads();
    return pool;
  }

  @Override
  public Client connect(SocketAddress target, Tuning tuning, List<Flow> flows, @Nullable Tls tls)
      throws IOException {
    return tls == null
        ? baseModel.connect(target, tuning, flows)
        : ((TlsModel) baseModel).connect(target, tuning, flows, tls);
  }

  /**
   * Drops the requests in the queue, interrupts those that run, and gives the threads a few seconds
   * to end. Close the server first. A later server gets new threads.
   */
  @Override
  public void close() {
    ExecutorService closingExecutor = executor;
    executor = null;
    if (closingExecutor != null) {
      closingExecutor.shutdownNow();
      try {
        var _ = closingExecutor.awaitTermination(5, SECONDS);
      } catch (InterruptedException e) {
        Thread.currentThread().interrupt();
      }
    }
  }
}
