/** Linux system calls, and readers of procfs, sysfs and cgroups. */
@NullMarked
package dev.socketbench.linux;

import org.jspecify.annotations.NullMarked;
