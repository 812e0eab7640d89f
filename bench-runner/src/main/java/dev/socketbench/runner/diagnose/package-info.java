/** Derives a trial's outcome, metrics and warnings from the workers' raw counts, without I/O. */
@NullMarked
package dev.socketbench.runner.diagnose;

import org.jspecify.annotations.NullMarked;
