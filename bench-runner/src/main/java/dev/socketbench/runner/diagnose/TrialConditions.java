package dev.socketbench.runner.diagnose;

/**
 * The properties of the environment in which a trial ran.
 *
 * @param sharedCpus whether the two sides competed for the same CPUs
 * @param realNetwork whether the traffic may have crossed a network of unknown bandwidth
 * @param modelServer whether the server is an I/O model, whose settings and service time are known
 * @param backlogLimit the maximum listen backlog of the server's kernel
 */
public record TrialConditions(
    boolean sharedCpus,
    boolean realNetwork,
    boolean modelServer,
    long serverTimerStepNanos,
    long clientTimerStepNanos,
    long backlogLimit) {}
