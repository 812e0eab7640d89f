/**
 * io_uring without Netty. A loop queues sends and receives in memory that it shares with the
 * kernel, and one system call starts them all and collects the results. Start reading at {@code
 * ServerConnection}. {@code Channel} keeps memory and descriptors alive while the kernel uses them,
 * and only {@code Ring} knows the kernel's layouts.
 */
@NullMarked
package dev.socketbench.uring;

import org.jspecify.annotations.NullMarked;
