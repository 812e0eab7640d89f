/** The sections of a human-readable report, each a function from the analysis to blocks. */
@NullMarked
package dev.socketbench.report.sections;

import org.jspecify.annotations.NullMarked;
