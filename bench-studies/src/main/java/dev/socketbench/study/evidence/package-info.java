/** Code shared by the studies: trial selection, claim checks and metric formatting. */
@NullMarked
package dev.socketbench.study.evidence;

import org.jspecify.annotations.NullMarked;
