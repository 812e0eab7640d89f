/**
 * Finds send/receive deadlocks in other processes. A {@code Snapshot} is the kernel's view of the
 * sockets, an {@code SocketOwner} is the wait state of a process on one, and {@code
 * ConnectionClassifier} decides from those alone. Nothing here signals a process, except to ask a
 * JVM for a thread dump or to stop what {@code Squeeze} has started.
 */
package dev.socketbench.hang;
