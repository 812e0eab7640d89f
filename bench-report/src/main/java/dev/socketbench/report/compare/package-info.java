/** Compares separate measurements: result directories, or files of numbers. */
@NullMarked
package dev.socketbench.report.compare;

import org.jspecify.annotations.NullMarked;
