package dev.socketbench.hang;

/**
 * The process that holds a socket.
 *
 * @param command the program's name, without the arguments, which can hold secrets
 * @param writer the thread that waits to write, by its id in the process's own PID namespace, or 0
 */
record SocketOwner(long pid, String command, WaitState waitState, long writer) {
  /** Such as "java (pid 12)". */
  String formatName() {
    return command + " (pid " + pid + ")";
  }
}
