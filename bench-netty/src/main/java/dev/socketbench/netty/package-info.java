/** Netty, with the back-pressure and socket options that make it comparable with the rest. */
@NullMarked
package dev.socketbench.netty;

import org.jspecify.annotations.NullMarked;
