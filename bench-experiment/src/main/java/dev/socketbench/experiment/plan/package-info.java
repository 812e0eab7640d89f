/** Benchmark definitions: settings, axes, plans and sweeps, and their expansion into cells. */
@NullMarked
package dev.socketbench.experiment.plan;

import org.jspecify.annotations.NullMarked;
