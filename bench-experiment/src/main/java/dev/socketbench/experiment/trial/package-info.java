/** Measurement results. These records define the format of {@code trials.jsonl}. */
@NullMarked
package dev.socketbench.experiment.trial;

import org.jspecify.annotations.NullMarked;
