/** Models that give each connection a thread, which blocks in read and write. */
@NullMarked
package dev.socketbench.blocking;

import org.jspecify.annotations.NullMarked;
