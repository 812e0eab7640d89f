/** JMH benchmarks of the I/O models that sweeps use. Each isolates one design choice. */
@NullMarked
package dev.socketbench.jmh;

import org.jspecify.annotations.NullMarked;
