package dev.socketbench.report.analysis;

/** What limited the throughput of a cell. */
public enum Bottleneck {
  ERRORS,
  CPU_QUOTA,
  SERVICE_POOL,
  BLOCKED_LOOP,
  BUSY_MACHINE,
  TCP_TIMERS,
  WAITING,
  LINK,
  WIRE_CPU,
  LATE_WIRE,
  BOTH_CPUS,
  CLIENT_CPU,
  SERVER_CPU,
  USER_WORK,
  THREAD_POOL,
  THREAD_POOL_OR_USER_WORK,
  ROUND_TRIPS,
  SLO,
  TARGET_RATE,
  SERVER_CONCURRENCY
}
