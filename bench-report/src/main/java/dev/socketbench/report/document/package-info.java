/** The document model and its renderers. Blocks contain raw text, which each renderer escapes. */
@NullMarked
package dev.socketbench.report.document;

import org.jspecify.annotations.NullMarked;
