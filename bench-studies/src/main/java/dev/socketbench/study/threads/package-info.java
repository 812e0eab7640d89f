/** A thread pool, virtual threads and an event loop, for requests that block. */
@NullMarked
package dev.socketbench.study.threads;

import org.jspecify.annotations.NullMarked;
