/**
 * Non-blocking channels on Selector loops. To learn NIO from it, read {@code SelectorLoop}, then
 * {@code ServerConnection}.
 */
@NullMarked
package dev.socketbench.nio;

import org.jspecify.annotations.NullMarked;
