/**
 * The network emulator process, which forwards packets between two TUN devices with a rate limit,
 * delay and packet loss. It replaces netem, which many kernels lack.
 */
@NullMarked
package dev.socketbench.worker.wire;

import org.jspecify.annotations.NullMarked;
