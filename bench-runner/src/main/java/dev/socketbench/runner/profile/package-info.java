/** Flame graphs of the servers, and of their differences. */
@NullMarked
package dev.socketbench.runner.profile;

import org.jspecify.annotations.NullMarked;
