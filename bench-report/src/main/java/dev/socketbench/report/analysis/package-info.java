/** Aggregates stored trials into cell summaries and comparisons between contenders. */
@NullMarked
package dev.socketbench.report.analysis;

import org.jspecify.annotations.NullMarked;
