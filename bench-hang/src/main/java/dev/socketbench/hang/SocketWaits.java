package dev.socketbench.hang;

import dev.socketbench.linux.ControlGroup;
import dev.socketbench.linux.ProcFs;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.BitSet;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Reads what one process is waiting for, from its threads' system calls and its epoll sets. */
final class SocketWaits {
  private static final Pattern EPOLL_ENTRY =
      Pattern.compile("events: +(\\p{XDigit}+) .* ino:(\\p{XDigit}+)");
  private static final int POLLIN = 1;
  private static final int POLLOUT = 4;
  private static final int EPOLLET = 1 << 31;
  private static final int POLLFD_BYTES = 8;
  private static final int MAX_DESCRIPTORS = 1 << 20;

  private final ProcFs procFs = ProcFs.forCurrentSystem();
  private final long pid;
  private final long liveThreadId;
  private final String procDirectory;
  private final Map<Integer, String> descriptors;

  // These maps are keyed by socket inode.
  private final Map<Long, WaitState> threadWaits = new HashMap<>();
  private final Map<Long, WaitState> epollWaits = new HashMap<>();
  private final Map<Long, Long> writerThreadIdsByInode = new HashMap<>();

  /** The state of a socket that is in no thread's system call and in no epoll set. */
  private WaitState defaultState = WaitState.NOT_WAITING;

  /** Takes the link target of each file descriptor of {@code pid} in {@code descriptors}. */
  SocketWaits(long pid, Map<Integer, String> descriptors) {
    this.pid = pid;
    this.descriptors = descriptors;
    liveThreadId = ProcessTable.findLiveThread(pid);
    procDirectory = "proc/" + liveThreadId;
  }

  /** Returns the inodes of the sockets among {@code descriptors}. */
  static List<Long> parseInodes(Map<Integer, String> descriptors) {
    return descriptors.values().stream()
        .flatMap(linkTarget -> parseInode(linkTarget).stream())
        .toList();
  }

  private static Optional<Long> parseInode(String linkTarget) {
    return linkTarget.startsWith("socket:[")
        ? Optional.of(
            Long.valueOf(linkTarget.substring("socket:[".length(), linkTarget.length() - 1)))
        : Optional.empty();
  }

  /** Returns the owner and wait state of each socket of the process, keyed by inode. */
  Map<Long, SocketOwner> readOwners() {
    descriptors.forEach((descriptor, linkTarget) -> {
      if (linkTarget.equals("anon_inode:[eventpoll]")) {
        readEpollSet(descriptor);
      }
    });
    // Beside an epoll set that is in use, as in Node.js, a ring only batches epoll_ctl calls.
    if (epollWaits.isEmpty() && descriptors.containsValue("anon_inode:[io_uring]")) {
      defaultState = WaitState.UNKNOWN;
    }
    procFs.listTasks(liveThreadId).forEach(this::readThread);
    boolean isStopped =
        ControlGroup.isFrozen(liveThreadId)
            || procFs
                .readField(procDirectory + "/status", "State")
                .filter(state -> state.matches("[Tt] .*"))
                .isPresent();
    String command = ProcessTable.readProcessName(pid);
    Map<Long, SocketOwner> ownersByInode = new HashMap<>();
    for (long inode : parseInodes(descriptors)) {
      WaitState state = isStopped ? WaitState.STOPPED : getWaitState(inode);
      ownersByInode.put(
          inode,
          new SocketOwner(pid, command, state, writerThreadIdsByInode.getOrDefault(inode, 0L)));
    }
    return ownersByInode;
  }

  /**
   * A thread's system call takes precedence: an event loop that blocks in a write leaves EPOLLIN
   * set.
   */
  private WaitState getWaitState(long inode) {
    WaitState epollState = epollWaits.getOrDefault(inode, defaultState);
    return threadWaits.getOrDefault(
        inode,
        epollState == WaitState.READING && defaultState == WaitState.ACCESS_DENIED
            ? defaultState
            : epollState);
  }

  private void readEpollSet(int descriptor) {
    Matcher entryMatcher =
        EPOLL_ENTRY.matcher(procFs.readFile(procDirectory + "/fdinfo/" + descriptor).orElse(""));
    while (entryMatcher.find()) {
      int eventMask = Integer.parseUnsignedInt(entryMatcher.group(1), 16);
      WaitState waitState = decodeEvents(eventMask);
      if (waitState != WaitState.NOT_WAITING) {
        epollWaits.merge(
            Long.parseUnsignedLong(entryMatcher.group(2), 16),
            (eventMask & EPOLLET) != 0 && waitState == WaitState.READING_AND_WRITING
                ? WaitState.UNKNOWN
                : waitState,
            (firstState, otherState) ->
                firstState.isUnknown() || otherState.isUnknown()
                    ? WaitState.UNKNOWN
                    : firstState.mergeState(otherState));
      }
    }
  }

  private static WaitState decodeEvents(int eventMask) {
    return WaitState.of((eventMask & POLLIN) != 0, (eventMask & POLLOUT) != 0);
  }

  private void readThread(String taskDirectory) {
    try {
      // The call's number and then its arguments, or the one word "running".
      String[] syscallFields =
          Files.readString(Path.of("/" + taskDirectory + "/syscall")).split(" ", -1);
      switch (SystemCall.ofNumber(syscallFields[0])) {
        case READ ->
            recordWait(taskDirectory, (int) parseArgument(syscallFields, 1), WaitState.READING);
        case WRITE ->
            recordWait(taskDirectory, (int) parseArgument(syscallFields, 1), WaitState.WRITING);
        case POLL, PPOLL ->
            readPoll(
                taskDirectory,
                parseArgument(syscallFields, 1),
                (int) parseArgument(syscallFields, 2));
        case SELECT ->
            readSelect(
                taskDirectory,
                (int) parseArgument(syscallFields, 1),
                parseArgument(syscallFields, 2),
                parseArgument(syscallFields, 3));
        case OPAQUE -> defaultState = WaitState.UNKNOWN;
        case NANOSLEEP, CLOCK_NANOSLEEP, FUTEX, EPOLL, CHILD_OR_SIGNAL, OTHER -> {}
      }
    } catch (IOException e) {
      if (Files.exists(Path.of("/" + taskDirectory))) {
        defaultState = WaitState.ACCESS_DENIED;
      }
    }
  }

  static long parseArgument(String[] syscallFields, int argumentIndex) {
    return Long.parseUnsignedLong(syscallFields[argumentIndex].substring("0x".length()), 16);
  }

  private void readPoll(String taskDirectory, long address, int descriptorCount)
      throws IOException {
    ByteBuffer pollEntries =
        readMemory(
            taskDirectory, address, POLLFD_BYTES * Math.min(descriptorCount, MAX_DESCRIPTORS));
    for (int offset = 0; offset < pollEntries.capacity(); offset += POLLFD_BYTES) {
      recordWait(
          taskDirectory,
          pollEntries.getInt(offset),
          decodeEvents(pollEntries.getShort(offset + Integer.BYTES)));
    }
  }

  private void readSelect(
      String taskDirectory, int descriptorCount, long readSetAddress, long writeSetAddress)
      throws IOException {
    int byteCount = (Math.min(descriptorCount, MAX_DESCRIPTORS) + Byte.SIZE - 1) / Byte.SIZE;
    BitSet.valueOf(readMemory(taskDirectory, readSetAddress, byteCount)).stream()
        .forEach(descriptor -> recordWait(taskDirectory, descriptor, WaitState.READING));
    BitSet.valueOf(readMemory(taskDirectory, writeSetAddress, byteCount)).stream()
        .forEach(descriptor -> recordWait(taskDirectory, descriptor, WaitState.WRITING));
  }

  /** Reads an argument that a system call of {@code taskDirectory} takes by address. */
  static ByteBuffer readMemory(String taskDirectory, long address, int byteCount)
      throws IOException {
    if (address <= 0 || byteCount <= 0) {
      return ByteBuffer.allocate(0);
    }
    try (FileChannel memoryChannel = FileChannel.open(Path.of("/" + taskDirectory + "/mem"))) {
      ByteBuffer memoryCopy = ByteBuffer.allocate(byteCount).order(ByteOrder.nativeOrder());
      memoryChannel.read(memoryCopy, address);
      return memoryCopy.clear();
    }
  }

  private void recordWait(String taskDirectory, int descriptor, WaitState waitState) {
    Optional<Long> inode = parseInode(descriptors.getOrDefault(descriptor, ""));
    if (inode.isPresent() && waitState != WaitState.NOT_WAITING) {
      threadWaits.merge(inode.get(), waitState, WaitState::mergeState);
      if (waitState.isWriting()) {
        writerThreadIdsByInode.put(inode.get(), readNamespacePid(taskDirectory));
      }
    }
  }

  /** Returns the id of a process or thread in its own PID namespace. */
  static long readNamespacePid(String procDirectory) {
    return Long.parseLong(
        ProcFs.forCurrentSystem()
            .readField(procDirectory + "/status", "NSpid")
            .orElse("0")
            .replaceFirst(".*\\s", ""));
  }
}
