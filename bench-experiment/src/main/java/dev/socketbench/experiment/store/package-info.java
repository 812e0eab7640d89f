/** The result directory, which is the only input of every report. */
@NullMarked
package dev.socketbench.experiment.store;

import org.jspecify.annotations.NullMarked;
