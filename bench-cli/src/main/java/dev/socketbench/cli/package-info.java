/** The CLI commands, which parse arguments, delegate to other modules and print the results. */
@NullMarked
package dev.socketbench.cli;

import org.jspecify.annotations.NullMarked;
