package dev.socketbench.experiment.value;

import static java.util.Objects.requireNonNullElse;

import dev.socketbench.experiment.text.BadInputException;
import dev.socketbench.experiment.text.TextUtils;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** The host that runs a worker. {@code toString} returns the option value. */
public sealed interface HostSpec {
  HostSpec LOCAL = new Local();

  /** The coordinator's own machine. */
  record Local() implements HostSpec {
    @Override
    public String toString() {
      return "local";
    }
  }

  /**
   * A host that is reached with the system's ssh client.
   *
   * @param user empty, or a user name followed by "@"
   * @param port empty to use the port from the ssh configuration
   */
  record Ssh(String user, String host, Optional<Integer> port) implements HostSpec {
    private static final Pattern SYNTAX =
        Pattern.compile("(\\w[\\w.@-]*@)?" + HostPort.HOST_REGEX + "(?::(\\d{1,5}))?/?");

    private static Optional<HostSpec> parse(String text) {
      Matcher matcher = SYNTAX.matcher(text);
      if (!matcher.matches()
          || (matcher.group(3) != null && !HostPort.isValidPort(matcher.group(3)))) {
        return Optional.empty();
      }
      return Optional.of(
          new Ssh(
              requireNonNullElse(matcher.group(1), ""),
              HostPort.parseHost(matcher.group(2)),
              Optional.ofNullable(matcher.group(3)).map(Integer::valueOf)));
    }

    @Override
    public String toString() {
      return "ssh://"
          + user
          + HostPort.formatHost(host)
          + port.map(portNumber -> ":" + portNumber).orElse("");
    }
  }

  /** A host that is reached by prepending {@code prefix} to the worker's command. */
  record Exec(String prefix) implements HostSpec {
    /** Splits {@code prefix} at unquoted spaces, without shell expansion. */
    public List<String> splitArguments() {
      return TextUtils.splitArguments(prefix);
    }

    @Override
    public String toString() {
      return "exec:" + prefix;
    }
  }

  /** A host on which {@code socketbench agent} runs. */
  record Agent(HostPort address) implements HostSpec {
    @Override
    public String toString() {
      return "agent://" + address;
    }
  }

  static HostSpec parse(String text) {
    String[] parts = text.split(":(//)?", 2);
    String remainder = parts.length > 1 ? parts[1].strip() : "";
    Optional<HostSpec> hostSpec =
        switch (parts[0].toLowerCase(Locale.ROOT)) {
          case "local" -> Optional.of(LOCAL).filter(_ -> remainder.isEmpty());
          case "ssh" -> Ssh.parse(remainder);
          case "exec" ->
              new Exec(remainder).splitArguments().isEmpty()
                  ? Optional.empty()
                  : Optional.of(new Exec(remainder));
          case "agent" -> Optional.of(new Agent(HostPort.parse(remainder)));
          default -> Optional.empty();
        };
    return hostSpec.orElseThrow(() ->
        BadInputException.ofValue(
            text, "ssh://[USER@]HOST[:PORT], agent://HOST:PORT," + " exec:PREFIX or local"));
  }
}
