/**
 * The built-in studies. Each has a plan in the resource {@code NAME.yaml}, a class that evaluates
 * its trials, and an entry in {@link dev.socketbench.study.Study}.
 */
@NullMarked
package dev.socketbench.study;

import org.jspecify.annotations.NullMarked;
