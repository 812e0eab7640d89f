/** The types of the values that axes and options take. */
@NullMarked
package dev.socketbench.experiment.value;

import org.jspecify.annotations.NullMarked;
