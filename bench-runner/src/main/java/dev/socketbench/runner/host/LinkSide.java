package dev.socketbench.runner.host;

/** An end of an emulated link. */
enum LinkSide {
  SERVER,
  CLIENT;

  /** From the range that RFC 2544 sets aside for benchmarks. */
  String getAddress() {
    return this == SERVER ? "198.18.0.1" : "198.18.0.2";
  }
}
