/** What the bundled models share beyond the API. It may change in any release. */
@NullMarked
package dev.socketbench.support;

import org.jspecify.annotations.NullMarked;
