package dev.socketbench.worker;

import com.sun.tools.attach.AgentInitializationException;
import com.sun.tools.attach.AgentLoadException;
import com.sun.tools.attach.AttachNotSupportedException;
import com.sun.tools.attach.VirtualMachine;
import dev.socketbench.linux.ProcessUsage;
import dev.socketbench.support.TemporaryDirectories;
import java.io.File;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.util.Comparator;
import java.util.List;
import java.util.function.Supplier;
import one.profiler.AsyncProfiler;

/** Runs async-profiler's commands in a program's JVM, through the JDK's attach mechanism. */
final class AttachedProfiler implements Profiler.Target {
  private final Supplier<List<ProcessHandle>> processSupplier;
  private final File libraryFile;

  AttachedProfiler(Supplier<List<ProcessHandle>> processSupplier) throws IOException {
    this.processSupplier = processSupplier;
    if (ModuleLayer.boot().findModule("jdk.attach").isEmpty()) {
      throw new IOException("profiling a program needs a JDK, and this is only a JRE");
    }
    String architecture = System.getProperty("os.arch").equals("aarch64") ? "arm64" : "x64";
    libraryFile =
        File.createTempFile(
            "socketbench-", ".so", TemporaryDirectories.findLibraryDirectory().orElse(null));
    libraryFile.deleteOnExit();
    try (InputStream libraryStream =
        AsyncProfiler.class.getResourceAsStream(
            "/linux-" + architecture + "/libasyncProfiler.so")) {
      Files.copy(libraryStream, libraryFile.toPath(), StandardCopyOption.REPLACE_EXISTING);
    }
  }

  @Override
  public String executeCommand(String command) throws IOException {
    Path outputFile = TemporaryDirectories.createFile();
    try {
      AgentLoader.loadAgent(findJvmProcess(), libraryFile, command + ",file=" + outputFile);
      return Files.readString(outputFile);
    } finally {
      Files.delete(outputFile);
    }
  }

  /**
   * Returns the HotSpot process with the most CPU time, to skip launcher JVMs. The attach signal
   * would terminate a process that is not a JVM.
   */
  private ProcessHandle findJvmProcess() throws IOException {
    return processSupplier.get().stream()
        .filter(process -> !ProcessUsage.of(List.of(process)).jitNanosByThread().isEmpty())
        .max(Comparator.comparingLong(process -> ProcessUsage.readCpuNanos(List.of(process))))
        .orElseThrow(() ->
            new IOException("a program can be profiled only if it is a HotSpot JVM, on Linux"));
  }

  /** A separate class, so that a JRE never loads the attach API. */
  private static final class AgentLoader {
    static void loadAgent(ProcessHandle jvmProcess, File libraryFile, String command)
        throws IOException {
      try {
        VirtualMachine virtualMachine = VirtualMachine.attach(String.valueOf(jvmProcess.pid()));
        try {
          virtualMachine.loadAgentPath(libraryFile.getPath(), command);
        } finally {
          virtualMachine.detach();
        }
      } catch (AgentInitializationException e) {
        throw new IllegalStateException("the profiler could not run in the program", e);
      } catch (AttachNotSupportedException | AgentLoadException e) {
        throw new IOException("cannot attach to the program's JVM: " + e.getMessage(), e);
      }
    }
  }
}
