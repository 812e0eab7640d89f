/** The JSON Lines control protocol between the coordinator and a local or remote worker. */
@NullMarked
package dev.socketbench.worker.protocol;

import org.jspecify.annotations.NullMarked;
