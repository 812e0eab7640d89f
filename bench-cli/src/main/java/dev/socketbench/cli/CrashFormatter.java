package dev.socketbench.cli;

import dev.socketbench.experiment.text.SecretSyntax;
import dev.socketbench.experiment.text.TextUtils;
import dev.socketbench.linux.ThreadLimit;
import java.io.PrintWriter;
import java.io.StringWriter;
import java.nio.file.InvalidPathException;

/**
 * Formats an unexpected exception as one line. The usual cause is resource exhaustion in the JVM.
 */
final class CrashFormatter {
  private CrashFormatter() {}

  static String describeFailure(Throwable failure) {
    if (System.getenv("SOCKETBENCH_TRACE") != null) {
      StringWriter stackTraceWriter = new StringWriter();
      failure.printStackTrace(new PrintWriter(stackTraceWriter));
      System.err.print(
          TextUtils.escapeControls(SecretSyntax.hideSecrets(stackTraceWriter.toString())));
    }
    for (Throwable cause = failure; cause != null; cause = cause.getCause()) {
      String message = SecretSyntax.hideSecrets(String.valueOf(cause.getMessage()));
      if (cause instanceof OutOfMemoryError) {
        return message.contains("native thread")
            ? "ran out of threads; " + ThreadLimit.describeLowestLimit()
            : "ran out of memory (" + message + "); give java a larger -Xmx";
      } else if (cause instanceof InvalidPathException) {
        return message
            + "; file names are in "
            + System.getProperty("sun.jnu.encoding")
            + " here, so try LC_ALL=C.UTF-8";
      }
    }
    return "unexpected "
        + SecretSyntax.hideSecrets(failure.toString())
        + "; set SOCKETBENCH_TRACE=1 for a stack trace";
  }
}
