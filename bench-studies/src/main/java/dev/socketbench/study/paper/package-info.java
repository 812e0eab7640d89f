/** Viktorov and Dichter's comparison of blocking and non-blocking sockets. */
@NullMarked
package dev.socketbench.study.paper;

import org.jspecify.annotations.NullMarked;
