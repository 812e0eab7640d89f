package dev.socketbench.experiment.value;

import dev.socketbench.core.Workload;

/** A value of {@code --workload}. */
public enum WorkloadKind {
  ECHO(Workload.Reply.ECHO),
  ACK(Workload.Reply.ACK),
  RPC(Workload.Reply.ACK),
  STREAM(Workload.Reply.NONE),
  WRITE_WRITE_READ(Workload.Reply.ACK),
  CONNECT(Workload.Reply.ACK),
  HTTP(Workload.Reply.ACK),
  RAW(Workload.Reply.ACK);

  private final Workload.Reply reply;

  WorkloadKind(Workload.Reply reply) {
    this.reply = reply;
  }

  public Workload.Reply getReply() {
    return reply;
  }

  /**
   * Whether the workload targets external servers, whose replies need protocol-specific framing.
   */
  public boolean usesExternalProtocol() {
    return this == HTTP || this == RAW;
  }
}
