/** Turns stored trials into reports. It runs nothing, so any report can be made again later. */
@NullMarked
package dev.socketbench.report;

import org.jspecify.annotations.NullMarked;
