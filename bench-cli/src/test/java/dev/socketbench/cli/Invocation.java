package dev.socketbench.cli;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.PrintWriter;
import java.io.StringWriter;

/** A command that has run in this JVM, with its exit code and what it printed. */
record Invocation(int exitCode, String out, String err) {
  static Invocation of(String... args) {
    StringWriter out = new StringWriter();
    StringWriter err = new StringWriter();
    int exitCode =
        Main.executeCommand(new PrintWriter(out), new PrintWriter(err), Terminal.NONE, args);
    return new Invocation(exitCode, out.toString(), err.toString());
  }

  Invocation assertExitCode(int expectedExitCode) {
    assertThat(exitCode).as(err + out).isEqualTo(expectedExitCode);
    return this;
  }
}
