package dev.socketbench.report.analysis;

import dev.socketbench.experiment.trial.Trial;

/** A rule of {@link Validity} that a pair of cells does not satisfy. */
public sealed interface Violation {
  Evidence evidence();

  /** A trial of the contender was corrupt, stalled or an error. */
  record Crash(Trial trial) implements Violation {
    @Override
    public Evidence evidence() {
      return Evidence.PROVEN;
    }
  }

  /** An event is more frequent for {@code pair.cell()} than for the reference. */
  record HigherRate(CellPair pair, Evidence evidence, Event event, Rate rate, Rate referenceRate)
      implements Violation {}

  /** The mean reply sizes are not proven to be similar. */
  record DifferentReplySizes(
      CellPair pair, Evidence evidence, double meanBytes, double referenceMeanBytes)
      implements Violation {}

  /** Too few rounds had two warm servers. */
  record ColdServer(CellPair pair, Evidence evidence) implements Violation {}

  /** The CPU time of a server is unknown, although it is required. */
  record UnmeteredServer(String name) implements Violation {
    @Override
    public Evidence evidence() {
      return Evidence.UNAVAILABLE;
    }
  }

  /** A server failed in the search of {@code --connections auto}, which then reduced the load. */
  record FailedProbe(long connectionCount) implements Violation {
    @Override
    public Evidence evidence() {
      return Evidence.UNAVAILABLE;
    }
  }

  /** The result of a request that a {@link Rate} counts. */
  sealed interface Event {
    /** A reply with the HTTP status {@code code}. */
    record Status(int code) implements Event {}

    /** An HTTP reply with an empty body. */
    record EmptyBody() implements Event {}

    /** A dropped or failed request. */
    record Failure() implements Event {}
  }

  /** The number of events in a number of requests. */
  record Rate(double eventCount, double requestCount) {
    double getFraction() {
      return eventCount / requestCount;
    }
  }

  /** How certain the violation is, from strongest to weakest. */
  enum Evidence {
    /** The contender violates the rule, so a gate fails. */
    PROVEN,
    /** The trials cannot satisfy the rule, and more rounds would not change that. */
    UNAVAILABLE,
    /** The estimate violates the rule, and more rounds could prove or refute it. */
    SUSPECTED,
    /** The estimate satisfies the rule, but its interval is too wide to prove it. */
    IMPRECISE
  }
}
