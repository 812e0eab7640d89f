/** The hosts that run workers, and the coordinator's control channel to each worker. */
@NullMarked
package dev.socketbench.runner.host;

import org.jspecify.annotations.NullMarked;
