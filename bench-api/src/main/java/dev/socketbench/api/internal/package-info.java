/**
 * Starts, resumes and stops a run, for the Java API and the commands alike. This package is not
 * API: its classes are public only so that the commands can reach them, and may change at any time.
 */
@NullMarked
package dev.socketbench.api.internal;

import org.jspecify.annotations.NullMarked;
