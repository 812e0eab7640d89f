/** Which host, CPUs and link each side of a cell gets. */
@NullMarked
package dev.socketbench.runner.placement;

import org.jspecify.annotations.NullMarked;
