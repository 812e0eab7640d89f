/** From a plan and a seed to the order of rounds, sessions and slices. Nothing here does I/O. */
@NullMarked
package dev.socketbench.runner.schedule;

import org.jspecify.annotations.NullMarked;
