/**
 * The coordinator. It turns a plan into trials, has workers measure them, and opens no data socket.
 */
@NullMarked
package dev.socketbench.runner;

import org.jspecify.annotations.NullMarked;
