/** NIO.2: each operation is started with a handler, which a pool thread calls when it is done. */
@NullMarked
package dev.socketbench.async;

import org.jspecify.annotations.NullMarked;
