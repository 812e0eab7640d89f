package dev.socketbench.experiment.trial;

/**
 * The slices of a trial, in chronological order. A slice that falls entirely within a pause has 0
 * exchanges and 0 elapsed time.
 *
 * @param startMicros the start of each slice, relative to the start or resumption of the run
 * @param elapsedMicros the time from each slice's first request to its last reply
 */
@SuppressWarnings("ArrayRecordComponent") // Boxed, 100,000 trials would not fit a small heap.
public record Slices(long[] startMicros, long[] elapsedMicros, long[] exchanges) {}
