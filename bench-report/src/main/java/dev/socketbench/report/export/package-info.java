/**
 * Machine-readable reports. The records define released formats: append fields, and rename none.
 * Output is locale-independent, and a missing value is null or empty.
 */
@NullMarked
package dev.socketbench.report.export;

import org.jspecify.annotations.NullMarked;
