package dev.socketbench.cli;

import static java.lang.foreign.ValueLayout.ADDRESS;
import static java.lang.foreign.ValueLayout.JAVA_INT;

import java.io.IOException;
import java.io.OutputStream;
import java.io.UncheckedIOException;
import java.lang.foreign.FunctionDescriptor;
import java.lang.foreign.Linker;
import java.lang.foreign.SymbolLookup;
import java.net.Socket;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;

/**
 * Writes and never reads. Its arguments are HOST PORT platform|timeout|virtual|handler|late_reader.
 */
final class FloodingClient {
  private FloodingClient() {}

  public static void main(String[] args) throws Throwable {
    Socket socket = new Socket(args[0], Integer.parseInt(args[1]));
    if (args[2].equals("timeout")) {
      socket.setSoTimeout(1);
      try {
        socket.getInputStream().read();
      } catch (IOException expectedException) {
        // From now on the socket waits in poll.
      }
    }
    if (args[2].equals("handler")) {
      exitOnSigquit();
    }
    if (args[2].equals("late_reader")) {
      var _ = Executors.newSingleThreadExecutor().submit(() -> readAfterDelay(socket));
    }
    ExecutorService executor =
        args[2].equals("virtual")
            ? Executors.newVirtualThreadPerTaskExecutor()
            : Executors.newSingleThreadExecutor();
    executor.submit(() -> upload(socket)).get();
  }

  private static long readAfterDelay(Socket socket) throws IOException, InterruptedException {
    Thread.sleep(18_000);
    return socket.getInputStream().transferTo(OutputStream.nullOutputStream());
  }

  @SuppressWarnings("restricted")
  private static void exitOnSigquit() throws Throwable {
    Linker linker = Linker.nativeLinker();
    SymbolLookup libc = linker.defaultLookup();
    linker
        .downcallHandle(libc.findOrThrow("signal"), FunctionDescriptor.ofVoid(JAVA_INT, ADDRESS))
        .invokeExact(3, libc.findOrThrow("_exit"));
  }

  private static void upload(Socket socket) {
    try {
      System.out.println("writing");
      socket.getOutputStream().write(new byte[32 << 20]);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }
}
