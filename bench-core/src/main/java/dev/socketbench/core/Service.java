package dev.socketbench.core;

import java.io.IOException;
import java.net.InetSocketAddress;
import java.net.SocketAddress;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** A server's workload and the state of its connections. Thread-safe. */
public final class Service {
  /** Under TLS a read may give a whole record, however small the tuning's reads are. */
  private static final int TLS_RECORD_BYTES = 16_384;

  private final Workload workload;
  private final ReplySizes replySizes;
  private final Payload replyPayload;
  private final Backend backend;
  private final Consumer<Throwable> onFailure;
  private final Set<Responder> openResponders = ConcurrentHashMap.newKeySet();
  private final AtomicInteger nextConnectionIndex = new AtomicInteger();
  private final AtomicLong acceptedCount = new AtomicLong();
  private volatile @Nullable SocketSettings settings;
  private volatile boolean handOffEnabled;

  /**
   * A snapshot of one open connection for other threads. It is consistent once the connection is
   * idle.
   *
   * @param progress a counter that increases at each read or write
   * @param peerPort the client's TCP port, or 0 if there is none
   * @param owedBytes reply bytes not yet written to the socket
   * @param firstReadNanos {@link System#nanoTime()} at the first read of a one-way stream
   * @param lastReadNanos {@link System#nanoTime()} at its last read
   */
  public record ConnectionState(
      long progress,
      int peerPort,
      long readBytes,
      long writtenBytes,
      long owedBytes,
      long firstReadNanos,
      long lastReadNanos) {}

  /** Reads a socket's options back. */
  @FunctionalInterface
  public interface SettingsReader {
    SocketSettings read() throws IOException;
  }

  /**
   * Creates the service for one server.
   *
   * @param onFailure receives each server-side failure; see {@link #failed}
   */
  public Service(Workload workload, Tuning tuning, Consumer<Throwable> onFailure) {
    this(
        workload,
        tuning,
        new Backend(ServiceWaits.of(workload.serviceWaitNanos()), Backend.NO_POOL, null),
        onFailure);
  }

  /**
   * Creates a service whose work and waits come from {@code backend}. The workload's wait is
   * ignored.
   */
  public Service(Workload workload, Tuning tuning, Backend backend, Consumer<Throwable> onFailure) {
    this.workload = workload;
    this.onFailure = onFailure;
    this.backend = backend;
    replySizes = workload.getEffectiveReplySizes();
    int requestsPerRead =
        Math.max(tuning.readBytes(), TLS_RECORD_BYTES) / workload.requestBytes() + 1;
    int maxRepliesPerRead =
        workload.replySizes().isPresent()
            ? Math.min(requestsPerRead, workload.pipeline())
            : requestsPerRead;
    replyPayload =
        Payload.createReplies(
            workload,
            workload.reply() == Workload.Reply.ACK
                ? Math.multiplyExact(maxRepliesPerRead, replySizes.largest())
                : 0);
  }

  /**
   * Leaves each request's work and wait to {@link Responder#runRequests()}, for the server of a
   * {@link HandOffModel}. Call it before that server starts.
   */
  public void handsOff() {
    handOffEnabled = true;
  }

  /**
   * Reports a new connection that is tuned and about to be read.
   *
   * @param settingsReader called for the first connection only, so that accepting stays cheap
   */
  public Responder accepted(@Nullable SocketAddress peer, SettingsReader settingsReader)
      throws IOException {
    if (settings == null) {
      settings = settingsReader.read();
    }
    Responder responder =
        new Responder(
            this,
            peer instanceof InetSocketAddress inetAddress ? inetAddress.getPort() : 0,
            nextConnectionIndex.getAndIncrement());
    openResponders.add(responder);
    acceptedCount.incrementAndGet();
    return responder;
  }

  /**
   * Reports that the server could not accept or serve a connection, for example because
   * descriptors, threads or memory are exhausted. A reset by the peer is not a server failure.
   */
  public void failed(Throwable cause) {
    onFailure.accept(cause);
  }

  /** How many connections have been accepted, open or not. */
  public long acceptedCount() {
    return acceptedCount.get();
  }

  /** The options of the first connection. */
  public Optional<SocketSettings> settings() {
    return Optional.ofNullable(settings);
  }

  /** The open connections, in no particular order. */
  public List<ConnectionState> connections() {
    return openResponders.stream().map(Responder::getState).toList();
  }

  Workload getWorkload() {
    return workload;
  }

  ReplySizes getReplySizes() {
    return replySizes;
  }

  Payload getReplyPayload() {
    return replyPayload;
  }

  Backend getBackend() {
    return backend;
  }

  boolean isHandingOff() {
    return handOffEnabled;
  }

  void removeResponder(Responder responder) {
    openResponders.remove(responder);
  }
}
