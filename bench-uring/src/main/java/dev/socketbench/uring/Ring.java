package dev.socketbench.uring;

import static java.lang.invoke.MethodHandles.byteBufferViewVarHandle;
import static java.nio.ByteOrder.nativeOrder;
import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.SECONDS;

import dev.socketbench.linux.Libc;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.lang.foreign.MemorySegment;
import java.lang.invoke.VarHandle;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;

/**
 * One io_uring instance: three circular queues in memory that is shared with the kernel.
 *
 * <pre>
 *   submissions  we write, the kernel reads   operations to start, each with user_data
 *   buffers      we write, the kernel reads   empty buffers, of which a receive takes the next
 *   completions  the kernel writes, we read   results, each with its operation's user_data
 * </pre>
 *
 * <p>In each queue the writer fills an entry and then moves the tail with a release-write. The
 * reader loads the tail with an acquire-read, and frees an entry by moving the head in the same
 * way. Only the thread that calls {@link #enableForCurrentThread()} may use the ring. Names and
 * offsets are those of {@code linux/io_uring.h} in Linux 6.1.
 */
class Ring implements AutoCloseable {
  static final long NO_TIMEOUT = Long.MAX_VALUE;
  static final int SQ_ENTRY_COUNT = 256;
  static final int CQ_ENTRY_COUNT = 1024;
  static final int BUFFER_RING_ENTRY_COUNT = 256;

  private static final long SUBMIT_TIMEOUT_NANOS = SECONDS.toNanos(10);

  private static final int SYS_SETUP = 425;
  private static final int SYS_ENTER = 426;
  private static final int SYS_REGISTER = 427;

  private static final int SETUP_CQSIZE = 1 << 3;
  private static final int SETUP_R_DISABLED = 1 << 6;
  private static final int SETUP_SUBMIT_ALL = 1 << 7;
  private static final int SETUP_SINGLE_ISSUER = 1 << 12;
  private static final int SETUP_DEFER_TASKRUN = 1 << 13;
  private static final int REGISTER_ENABLE_RINGS = 12;
  private static final int REGISTER_PBUF_RING = 22;
  private static final int ENTER_GETEVENTS = 1;
  private static final int ENTER_EXT_ARG = 1 << 3;
  private static final long OFF_SQ_RING = 0;
  private static final long OFF_SQES = 0x10000000;

  private static final int OP_POLL_ADD = 6;
  private static final int OP_ACCEPT = 13;
  private static final int OP_ASYNC_CANCEL = 14;
  private static final int OP_CONNECT = 16;
  private static final int OP_SEND = 26;
  private static final int OP_RECV = 27;
  private static final byte SQE_BUFFER_SELECT = 1 << 5;
  private static final int POLL_ADD_MULTI = 1;
  private static final short ACCEPT_MULTISHOT = 1;
  private static final int RECVSEND_POLL_FIRST = 1;
  private static final int RECV_MULTISHOT = 1 << 1;
  private static final int CQE_F_BUFFER = 1;
  private static final int CQE_F_MORE = 1 << 1;
  private static final int CQE_BUFFER_SHIFT = 16;

  private static final int POLLIN = 1;
  private static final int MSG_NOSIGNAL = 0x4000;
  private static final int MAP_SHARED_POPULATE = 0x8001;

  /** struct io_uring_params. The kernel answers with where each part of the queues is. */
  private static final class Params {
    static final int BYTES = 120, CQ_ENTRIES = 4, FLAGS = 8;
    static final int SQ_HEAD = 40, SQ_TAIL = 44, SQ_ARRAY = 64;
    static final int CQ_HEAD = 80, CQ_TAIL = 84, CQES = 100;
  }

  /** struct io_uring_sqe. */
  private static final class Sqe {
    static final int BYTES = 64, OPCODE = 0, FLAGS = 1, IOPRIO = 2, FD = 4, OFF = 8, ADDR = 16;
    static final int LEN = 24, OP_FLAGS = 28, USER_DATA = 32;
  }

  /** struct io_uring_cqe. */
  private static final class Cqe {
    static final int BYTES = 16, USER_DATA = 0, RES = 8, FLAGS = 12;
  }

  /** struct io_uring_buf. The queue's tail is in the last two bytes of its first entry. */
  private static final class Buf {
    static final int BYTES = 16, ADDR = 0, LEN = 8, BID = 12, TAIL = 14;
  }

  /** struct io_uring_buf_reg. */
  private static final class BufReg {
    static final int BYTES = 40, RING_ADDR = 0, RING_ENTRIES = 8;
  }

  /** struct io_uring_getevents_arg, followed by the timespec that it points to. */
  private static final class GetEventsArg {
    static final int BYTES = 24, TS = 16, TV_SEC = 24, TV_NSEC = 32, END = 40;
  }

  private static final VarHandle INT_HANDLE = byteBufferViewVarHandle(int[].class, nativeOrder());
  private static final VarHandle SHORT_HANDLE =
      byteBufferViewVarHandle(short[].class, nativeOrder());

  private final Buffer paramsBuffer = Buffer.allocate(Params.BYTES);
  private final Buffer registrationBuffer = Buffer.allocate(BufReg.BYTES);
  private final Buffer timeoutBuffer = Buffer.allocate(GetEventsArg.END);
  private final Buffer bufferRing =
      Buffer.allocate(BUFFER_RING_ENTRY_COUNT * Buf.BYTES, (int) Libc.GETPAGESIZE.call());
  private final List<MemorySegment> mappings = new ArrayList<>();
  private final int fd;
  private final ByteBuffer queueMemory;
  private final ByteBuffer submissionEntries;
  private int submissionTail;
  private int completionHead;
  private short bufferTail;
  private boolean isClosed;

  // The completion that nextCompletion() last read.
  private long userData;
  private int completionResult;
  private int completionFlags;

  Ring() throws IOException {
    // With DEFER_TASKRUN the kernel finishes operations in batches, when this thread asks it to.
    int setupFlags =
        SETUP_R_DISABLED | SETUP_SINGLE_ISSUER | SETUP_DEFER_TASKRUN | SETUP_SUBMIT_ALL;
    paramsBuffer.bytes().putInt(Params.FLAGS, setupFlags | SETUP_CQSIZE);
    paramsBuffer.bytes().putInt(Params.CQ_ENTRIES, CQ_ENTRY_COUNT);
    fd =
        (int)
            checkMemlockResult(
                Libc.SYSCALL.call(SYS_SETUP, SQ_ENTRY_COUNT, paramsBuffer.address()));
    try {
      int arrayEnd = getParam(Params.SQ_ARRAY) + SQ_ENTRY_COUNT * Integer.BYTES;
      queueMemory =
          mapRegion(
              OFF_SQ_RING, Math.max(arrayEnd, getParam(Params.CQES) + CQ_ENTRY_COUNT * Cqe.BYTES));
      submissionEntries = mapRegion(OFF_SQES, SQ_ENTRY_COUNT * Sqe.BYTES);
      for (int i = 0; i < SQ_ENTRY_COUNT; i++) {
        queueMemory.putInt(
            getParam(Params.SQ_ARRAY) + i * Integer.BYTES, i); // Entries are used in order.
      }
      registrationBuffer.bytes().putLong(BufReg.RING_ADDR, bufferRing.address());
      registrationBuffer.bytes().putInt(BufReg.RING_ENTRIES, BUFFER_RING_ENTRY_COUNT);
      checkMemlockResult(
          Libc.SYSCALL.call(SYS_REGISTER, fd, REGISTER_PBUF_RING, registrationBuffer.address(), 1));
      timeoutBuffer.bytes().putLong(GetEventsArg.TS, timeoutBuffer.address() + GetEventsArg.TV_SEC);
    } catch (IOException e) {
      close();
      throw e;
    }
  }

  /** Checks a call whose memory may count against the user's limit on locked memory. */
  private static long checkMemlockResult(long result) throws IOException {
    if (result == -Errno.ENOMEM) {
      throw new IOException("io_uring could not lock the memory for a ring; check ulimit -l");
    }
    return Libc.checkResult(result);
  }

  private int getParam(int fieldOffset) {
    return paramsBuffer.bytes().getInt(fieldOffset);
  }

  private ByteBuffer mapRegion(long offset, int size) throws IOException {
    MemorySegment mapping = Libc.mapMemory(size, MAP_SHARED_POPULATE, fd, offset);
    mappings.add(mapping);
    return mapping.asByteBuffer().order(nativeOrder());
  }

  /** Enables the ring, with the calling thread as its single issuer. */
  void enableForCurrentThread() throws IOException {
    Libc.checkResult(Libc.SYSCALL.call(SYS_REGISTER, fd, REGISTER_ENABLE_RINGS));
  }

  /**
   * Adds {@code buffer} to the buffer ring. {@code bufferId} must be unused and below {@link
   * #BUFFER_RING_ENTRY_COUNT}.
   */
  void provideBuffer(int bufferId, Buffer buffer) {
    int entryOffset = (bufferTail++ & (BUFFER_RING_ENTRY_COUNT - 1)) * Buf.BYTES;
    bufferRing.bytes().putLong(entryOffset + Buf.ADDR, buffer.address());
    bufferRing
        .bytes()
        .putInt(entryOffset + Buf.LEN, buffer.size())
        .putShort(entryOffset + Buf.BID, (short) bufferId);
    SHORT_HANDLE.setRelease(bufferRing.bytes(), Buf.TAIL, bufferTail);
  }

  /**
   * Queues a receive, which selects a buffer only when data has arrived.
   *
   * @param isMultishot whether it stays active after its first completion
   * @param skipInitialPoll whether to attempt the receive before polling for readiness
   */
  void prepareReceive(long userData, int socketFd, boolean isMultishot, boolean skipInitialPoll) {
    int entryOffset = prepareSubmission(OP_RECV, userData, socketFd);
    int receiveFlags =
        (isMultishot ? RECV_MULTISHOT : 0) | (skipInitialPoll ? 0 : RECVSEND_POLL_FIRST);
    submissionEntries
        .put(entryOffset + Sqe.FLAGS, SQE_BUFFER_SELECT)
        .putShort(entryOffset + Sqe.IOPRIO, (short) receiveFlags);
  }

  /** Queues a send, which completes as soon as the socket has taken some of the bytes. */
  void prepareSend(long userData, int socketFd, Buffer sourceBuffer, int offset, int length) {
    Objects.checkFromIndexSize(offset, length, sourceBuffer.size());
    int entryOffset = prepareSubmission(OP_SEND, userData, socketFd);
    submissionEntries.putLong(entryOffset + Sqe.ADDR, sourceBuffer.address() + offset);
    submissionEntries
        .putInt(entryOffset + Sqe.LEN, length)
        .putInt(entryOffset + Sqe.OP_FLAGS, MSG_NOSIGNAL);
  }

  /** Queues a multishot accept. */
  void prepareAccept(long userData, int listenerFd) {
    int entryOffset = prepareSubmission(OP_ACCEPT, userData, listenerFd);
    submissionEntries.putShort(entryOffset + Sqe.IOPRIO, ACCEPT_MULTISHOT);
    submissionEntries.putInt(entryOffset + Sqe.OP_FLAGS, Socket.O_CLOEXEC);
  }

  void prepareConnect(long userData, int socketFd, Buffer address) {
    int entryOffset = prepareSubmission(OP_CONNECT, userData, socketFd);
    submissionEntries
        .putLong(entryOffset + Sqe.ADDR, address.address())
        .putLong(entryOffset + Sqe.OFF, address.size());
  }

  /** Queues a multishot poll, which completes each time that {@code eventFd} is signalled. */
  void prepareMultishotPoll(long userData, int eventFd) {
    int entryOffset = prepareSubmission(OP_POLL_ADD, userData, eventFd);
    submissionEntries
        .putInt(entryOffset + Sqe.LEN, POLL_ADD_MULTI)
        .putInt(entryOffset + Sqe.OP_FLAGS, POLLIN);
  }

  /**
   * Queues a cancellation. The target operation is active until its own last completion arrives.
   */
  void prepareCancel(long userData, long targetUserData) {
    submissionEntries.putLong(
        prepareSubmission(OP_ASYNC_CANCEL, userData, -1) + Sqe.ADDR, targetUserData);
  }

  /** Initializes the next SQE, and returns its offset. The next io_uring_enter submits it. */
  private int prepareSubmission(int opcode, long userData, int descriptor) {
    if (isClosed) {
      throw new IllegalStateException("the ring is closed");
    }
    if (countUnsubmittedEntries() == SQ_ENTRY_COUNT) {
      drainSubmissionQueue();
    }
    int entryOffset = (submissionTail++ & (SQ_ENTRY_COUNT - 1)) * Sqe.BYTES;
    for (int i = 0; i < Sqe.BYTES; i += Long.BYTES) {
      submissionEntries.putLong(entryOffset + i, 0);
    }
    submissionEntries
        .put(entryOffset + Sqe.OPCODE, (byte) opcode)
        .putInt(entryOffset + Sqe.FD, descriptor);
    submissionEntries.putLong(entryOffset + Sqe.USER_DATA, userData);
    return entryOffset;
  }

  /** After EAGAIN or EBUSY, io_uring_enter(2) says to let operations complete and to retry. */
  private void drainSubmissionQueue() {
    long deadlineNanos = System.nanoTime() + SUBMIT_TIMEOUT_NANOS;
    checkEnterResult(enterRing(0, 0));
    while (countUnsubmittedEntries() == SQ_ENTRY_COUNT) {
      if (System.nanoTime() - deadlineNanos > 0) {
        throw new UncheckedIOException(
            new IOException("io_uring_enter accepted no submission for 10 s"));
      }
      submitAndWait(MILLISECONDS.toNanos(1));
    }
  }

  private int countUnsubmittedEntries() {
    return submissionTail - (int) INT_HANDLE.getAcquire(queueMemory, getParam(Params.SQ_HEAD));
  }

  /**
   * Submits the queued operations, and waits up to {@code timeoutNanos} for a completion. It may
   * return early without one. It also flushes completions from the kernel's overflow list.
   */
  void submitAndWait(long timeoutNanos) {
    int enterFlags = ENTER_GETEVENTS;
    if (timeoutNanos > 0 && timeoutNanos != NO_TIMEOUT) {
      timeoutBuffer.bytes().putLong(GetEventsArg.TV_SEC, timeoutNanos / SECONDS.toNanos(1));
      timeoutBuffer.bytes().putLong(GetEventsArg.TV_NSEC, timeoutNanos % SECONDS.toNanos(1));
      enterFlags |= ENTER_EXT_ARG;
    }
    checkEnterResult(enterRing(timeoutNanos > 0 ? 1 : 0, enterFlags));
  }

  /** Calls io_uring_enter. Tests override it to inject errors. */
  long enterRing(int minComplete, int enterFlags) {
    INT_HANDLE.setRelease(queueMemory, getParam(Params.SQ_TAIL), submissionTail);
    long argumentAddress = (enterFlags & ENTER_EXT_ARG) != 0 ? timeoutBuffer.address() : 0;
    return Libc.SYSCALL.call(
        SYS_ENTER,
        fd,
        countUnsubmittedEntries(),
        minComplete,
        enterFlags,
        argumentAddress,
        GetEventsArg.BYTES);
  }

  private static void checkEnterResult(long result) {
    switch ((int) -Math.min(result, 0)) {
      // Success, a timeout, a signal, or a shortage that ends when operations complete.
      case 0, Errno.ETIME, Errno.EINTR, Errno.EAGAIN, Errno.EBUSY -> {}
      default ->
          throw new UncheckedIOException(
              new IOException("io_uring_enter failed: " + Libc.describeError(-result)));
    }
  }

  /** Moves to the next completion, if there is one, and frees its entry. */
  boolean pollCompletion() {
    if (completionHead == (int) INT_HANDLE.getAcquire(queueMemory, getParam(Params.CQ_TAIL))) {
      return false;
    }
    int entryOffset = getParam(Params.CQES) + (completionHead & (CQ_ENTRY_COUNT - 1)) * Cqe.BYTES;
    userData = queueMemory.getLong(entryOffset + Cqe.USER_DATA);
    completionResult = queueMemory.getInt(entryOffset + Cqe.RES);
    completionFlags = queueMemory.getInt(entryOffset + Cqe.FLAGS);
    INT_HANDLE.setRelease(queueMemory, getParam(Params.CQ_HEAD), ++completionHead);
    return true;
  }

  long getUserData() {
    return userData;
  }

  /** What the matching system call would return, or minus its errno. */
  int getResult() {
    return completionResult;
  }

  /**
   * Whether this is the operation's last completion. A multishot operation can end even on success.
   */
  boolean isLastCompletion() {
    return (completionFlags & CQE_F_MORE) == 0;
  }

  /** The id of the buffer that the operation took, or -1. */
  int getBufferId() {
    return (completionFlags & CQE_F_BUFFER) != 0 ? completionFlags >>> CQE_BUFFER_SHIFT : -1;
  }

  /**
   * The kernel cancels pending operations asynchronously, so wait for all of them before closing.
   */
  @Override
  public void close() {
    isClosed = true;
    mappings.forEach(mapping -> Libc.MUNMAP.call(mapping.address(), mapping.byteSize()));
    Libc.CLOSE.call(fd);
  }
}
