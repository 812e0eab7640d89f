/**
 * What an I/O model implements, and the state machines that tell it which bytes to move.
 *
 * <p>A model owns sockets, threads and buffers. It owns no clock, histogram or timeout, and does
 * not know which workload it carries: a {@link dev.socketbench.core.Flow} steers each client
 * connection and a {@link dev.socketbench.core.Responder} each server connection.
 */
@NullMarked
package dev.socketbench.core;

import org.jspecify.annotations.NullMarked;
