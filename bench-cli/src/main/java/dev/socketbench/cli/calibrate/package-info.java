/** Compares the I/O models with C echo servers, iperf3 and sockperf. */
@NullMarked
package dev.socketbench.cli.calibrate;

import org.jspecify.annotations.NullMarked;
