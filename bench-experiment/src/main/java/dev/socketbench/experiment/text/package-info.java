/** Parsing and formatting of quantities and text, secret detection, and input errors. */
@NullMarked
package dev.socketbench.experiment.text;

import org.jspecify.annotations.NullMarked;
