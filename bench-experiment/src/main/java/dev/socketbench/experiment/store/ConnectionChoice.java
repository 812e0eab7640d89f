package dev.socketbench.experiment.store;

/** The value that {@code --connections auto} found for a sweep. */
public record ConnectionChoice(String sweep, long connections, Reason reason) {
  /** Why the search ended. */
  public enum Reason {
    /** No server's throughput grew in the last step. */
    SATURATED,
    /** Most connections were idle at the requested rate. */
    RATE,
    /** A server needed more connections than the limit. */
    LIMIT,
    /** A saturated server was too slow to be given more, although another still gained. */
    LATENCY,
    /** A server failed at the next step, or at the first. */
    ERRORS
  }
}
