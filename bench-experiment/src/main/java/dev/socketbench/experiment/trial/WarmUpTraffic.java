package dev.socketbench.experiment.trial;

import com.fasterxml.jackson.annotation.JsonInclude;

/**
 * The untimed traffic before a trial.
 *
 * @param warmUpNanos the warm-up time of the JVMs in this round, shared by all cases of the
 *     workload
 * @param jitQuiet whether the warm-up ended because the JIT was idle, and not at its time limit
 * @param leadInNanos the lead-in time on the trial's own connections
 * @param repeatedSessions how many sessions were measured again because a JIT was compiling
 */
public record WarmUpTraffic(
    long warmUpNanos,
    boolean jitQuiet,
    long leadInNanos,
    @JsonInclude(JsonInclude.Include.NON_DEFAULT) int repeatedSessions) {}
