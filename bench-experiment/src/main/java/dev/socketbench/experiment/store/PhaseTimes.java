package dev.socketbench.experiment.store;

/**
 * Where the wall-clock time of a run went.
 *
 * @param startNanos starting and stopping workers and programs
 * @param sessionNanos the untimed parts of measured sessions: connect, lead-in and close
 * @param measurementNanos timed traffic, including the gaps between its slices
 * @param reportNanos computing the provisional tables and writing the report
 */
public record PhaseTimes(
    long startNanos,
    long warmUpNanos,
    long sessionNanos,
    long measurementNanos,
    long profileNanos,
    long reportNanos) {
  public static final PhaseTimes ZERO = ofReport(0);

  public static PhaseTimes ofReport(long reportNanos) {
    return new PhaseTimes(0, 0, 0, 0, 0, reportNanos);
  }

  public PhaseTimes plus(PhaseTimes other) {
    return new PhaseTimes(
        startNanos + other.startNanos,
        warmUpNanos + other.warmUpNanos,
        sessionNanos + other.sessionNanos,
        measurementNanos + other.measurementNanos,
        profileNanos + other.profileNanos,
        reportNanos + other.reportNanos);
  }
}
