package dev.socketbench.linux;

import static java.lang.foreign.ValueLayout.JAVA_INT;
import static java.lang.foreign.ValueLayout.JAVA_LONG;

import java.io.IOException;
import java.lang.foreign.Arena;
import java.lang.foreign.FunctionDescriptor;
import java.lang.foreign.Linker;
import java.lang.foreign.MemoryLayout;
import java.lang.foreign.MemorySegment;
import java.lang.invoke.MethodHandle;
import java.nio.charset.Charset;
import java.util.Arrays;
import java.util.Collections;
import java.util.Locale;

/**
 * The C library functions that socketbench calls on 64-bit Linux, through the FFM API.
 *
 * <pre>{@code
 * int fd = (int) Libc.checkResult(Libc.SOCKET.call(AF_INET, SOCK_STREAM, 0));
 * }</pre>
 *
 * <p>Every argument is a {@code long}, and a pointer is a {@link MemorySegment#address()}. A call
 * that fails returns its negated errno, as a raw system call or an io_uring completion does.
 *
 * <p>All functions share one downcall handle, because linking a handle takes tens of milliseconds.
 * That is valid under the 64-bit Linux calling conventions, in which integers and pointers use the
 * same slots and a callee ignores surplus arguments.
 */
public enum Libc {
  BIND,
  CLOCK_GETCPUCLOCKID,
  CLOCK_GETTIME,
  CLOSE,
  CONNECT,
  EVENTFD,
  EVENTFD_WRITE,
  GETPAGESIZE,
  GETPEERNAME,
  GETRUSAGE,
  GETSOCKNAME,
  GETSOCKOPT,
  IOCTL,
  LISTEN,
  MMAP,
  MUNMAP,
  OPEN,
  PPOLL,
  PRCTL,
  READ,
  SCHED_GETAFFINITY,
  SCHED_SETAFFINITY,
  SETSOCKOPT,
  SOCKET,
  STRERROR,
  SYSCALL,
  WAITPID,
  WRITE;

  private static final int MAX_ARGUMENTS = 7;
  private static final int PROT_READ_WRITE = 3;

  private static final MethodHandle DOWNCALL_HANDLE =
      Linker.nativeLinker()
          .downcallHandle(
              FunctionDescriptor.of(
                  JAVA_LONG,
                  Collections.nCopies(MAX_ARGUMENTS, JAVA_LONG).toArray(MemoryLayout[]::new)),
              Linker.Option.captureCallState("errno"));

  /** On Linux the captured call state holds only errno. */
  private static final ThreadLocal<MemorySegment> ERRNO =
      ThreadLocal.withInitial(() -> Arena.ofAuto().allocate(Linker.Option.captureStateLayout()));

  @SuppressWarnings("ImmutableEnumChecker") // A symbol's segment has length 0.
  private final MemorySegment symbol =
      Linker.nativeLinker().defaultLookup().findOrThrow(name().toLowerCase(Locale.ROOT));

  /** Calls the function, and returns its result or the negated errno. */
  public long call(long... arguments) {
    long[] paddedArguments = Arrays.copyOf(arguments, MAX_ARGUMENTS);
    return call(
        paddedArguments[0],
        paddedArguments[1],
        paddedArguments[2],
        paddedArguments[3],
        paddedArguments[4],
        paddedArguments[5],
        paddedArguments[6]);
  }

  /** Like {@link #call(long...)}, but allocates nothing. Pass 0 for unused arguments. */
  public long call(long arg1, long arg2, long arg3, long arg4, long arg5, long arg6, long arg7) {
    MemorySegment errnoSegment = ERRNO.get();
    long returnValue;
    try {
      returnValue =
          (long)
              DOWNCALL_HANDLE.invokeExact(
                  symbol, errnoSegment, arg1, arg2, arg3, arg4, arg5, arg6, arg7);
    } catch (RuntimeException | Error uncheckedException) {
      throw uncheckedException;
    } catch (Throwable checkedException) {
      throw new AssertionError(checkedException);
    }
    long result = returnsLong() ? returnValue : (int) returnValue;
    return result == -1 ? -errnoSegment.get(JAVA_INT, 0) : result;
  }

  /** The other functions return a C int, which leaves the register's upper half undefined. */
  private boolean returnsLong() {
    return this == SYSCALL || this == MMAP || this == STRERROR || this == READ || this == WRITE;
  }

  /**
   * Returns {@code result} if it is not negative.
   *
   * @throws IOException with the message of the errno {@code -result}
   */
  public static long checkResult(long result) throws IOException {
    if (result < 0) {
      throw new IOException(describeError(-result));
    }
    return result;
  }

  /** Calls mmap(2) for readable and writable memory, which stays mapped until {@link #MUNMAP}. */
  public static MemorySegment mapMemory(long sizeBytes, int flags, int fd, long offset)
      throws IOException {
    long address = checkResult(MMAP.call(0, sizeBytes, PROT_READ_WRITE, flags, fd, offset));
    return MemorySegment.ofAddress(address).reinterpret(sizeBytes);
  }

  /** Returns the message for {@code errno}, in the language of the process's locale. */
  public static String describeError(long errno) {
    return MemorySegment.ofAddress(STRERROR.call(errno))
        .reinterpret(Long.MAX_VALUE)
        .getString(0, Charset.forName(System.getProperty("native.encoding")));
  }
}
