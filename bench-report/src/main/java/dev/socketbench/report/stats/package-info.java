/** Statistical tests and confidence intervals, independent of the benchmark domain. */
@NullMarked
package dev.socketbench.report.stats;

import org.jspecify.annotations.NullMarked;
