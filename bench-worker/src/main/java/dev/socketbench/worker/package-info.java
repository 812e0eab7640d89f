/**
 * The worker JVM, which runs the server or client of each trial, detects stalls and reports
 * resource usage.
 */
@NullMarked
package dev.socketbench.worker;

import org.jspecify.annotations.NullMarked;
