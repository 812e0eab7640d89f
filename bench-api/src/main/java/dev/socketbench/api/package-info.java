/**
 * The Java API: {@link dev.socketbench.api.Socketbench} runs a plan, and {@link
 * dev.socketbench.api.Result} tells what it found. This package stays compatible between releases.
 */
@NullMarked
package dev.socketbench.api;

import org.jspecify.annotations.NullMarked;
