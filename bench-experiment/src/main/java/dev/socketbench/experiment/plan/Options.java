package dev.socketbench.experiment.plan;

import static dev.socketbench.experiment.plan.Setting.Kind.RUN;
import static dev.socketbench.experiment.plan.Setting.Kind.RUN_LIST;
import static dev.socketbench.experiment.plan.Setting.Kind.RUN_REPEATED;
import static dev.socketbench.experiment.plan.Setting.Kind.RUN_VERBATIM;
import static dev.socketbench.experiment.plan.Setting.Kind.SWEEP;

import dev.socketbench.experiment.text.BadInputException;
import dev.socketbench.experiment.text.Units;
import dev.socketbench.experiment.text.Units.Scale;
import dev.socketbench.experiment.value.Content;
import dev.socketbench.experiment.value.Header;
import dev.socketbench.experiment.value.HostPort;
import dev.socketbench.experiment.value.HostSpec;
import dev.socketbench.experiment.value.JvmOptions;
import dev.socketbench.experiment.value.NumberSyntax;
import dev.socketbench.experiment.value.PortRange;
import dev.socketbench.experiment.value.ProfileKind;
import dev.socketbench.experiment.value.Program;
import dev.socketbench.experiment.value.ServerAddress;
import dev.socketbench.experiment.value.SliceLength;
import dev.socketbench.experiment.value.Slo;
import dev.socketbench.experiment.value.Syntax;
import java.math.BigDecimal;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.OptionalLong;
import java.util.concurrent.TimeUnit;
import java.util.stream.Stream;

/** The settings that are not axes. */
public final class Options {
  private static final long MAX_TIME_NANOS = TimeUnit.HOURS.toNanos(24);
  private static final Syntax<SliceLength> SLICE_SYNTAX =
      createTimeSyntax(1_000_000)
          .withKeywords(
              Map.of("auto", SliceLength.AUTO, "off", SliceLength.OFF),
              SliceLength.Fixed::new,
              slice -> ((SliceLength.Fixed) slice).nanos());
  private static final List<Setting<?>> DEFINED_SETTINGS = new ArrayList<>();

  public static final Setting<String> VERSUS =
      defineSetting("versus", SWEEP, name -> Axis.getByName(name).getName(), "AXIS", "server")
          .withHelp(
              "The option whose values are compared, such as client or tls. Its first value is the"
                  + " baseline.");
  public static final Setting<Long> BYTES =
      defineSetting("bytes", SWEEP, NumberSyntax.of(Scale.BYTES, 1, 1L << 40), "SIZE")
          .withHelp(
              "Send this much on each connection, rounded up to whole messages, instead of running"
                  + " for --duration.");
  public static final Setting<Long> DURATION =
      defineSetting("duration", SWEEP, createTimeSyntax(1_000_000), "TIME", "500ms")
          .withHelp(
              "How long each combination is measured in each round. Under http and raw the default"
                  + " is 2s.");
  public static final Setting<SliceLength> SLICE =
      defineSetting("slice", SWEEP, SLICE_SYNTAX, "TIME", "auto")
          .withHelp(
              "The servers take turns of this length, so that noise hits them alike; off measures"
                  + " each in one piece.");
  public static final Setting<OptionalLong> ROUNDS =
      defineSetting(
              "rounds",
              SWEEP,
              NumberSyntax.of(Scale.COUNT, 1, Plan.MAX_TRIALS).orKeyword("auto"),
              "N",
              "auto")
          .withHelp(
              "How many times to repeat the measurement, each time in fresh JVMs. With auto, a"
                  + " comparison ends once its verdicts are settled, after 3 to 8 rounds.");
  public static final Setting<Boolean> SEARCH =
      defineSetting("search", SWEEP, Syntax.ON_OFF, "on|off", "off")
          .withHelp(
              "Find the message sizes at which traffic slows to a crawl and deadlocks, between the"
                  + " smallest and largest --buffer.");
  public static final Setting<Slo> SLO =
      defineSetting("slo", SWEEP, Slo::parse, "p99=TIME")
          .withHelp(
              "Find the highest request rate that keeps p50, p90, p99 or p999 latency within this"
                  + " time.");
  public static final Setting<BigDecimal> PRECISION =
      defineSetting("precision", RUN, Options::parsePercent, "PERCENT")
          .withHelp(
              "Add rounds until every relative throughput is known to within plus or minus this"
                  + " much.");
  public static final Setting<BigDecimal> REQUIRE =
      defineSetting("require", RUN, Options::parsePercent, "PERCENT")
          .withHelp(
              "Exit 0 only if throughput, CPU and p99 are all proven no more than this much worse"
                  + " than the baseline's. Adds rounds as needed.");
  public static final Setting<Boolean> DIFFERENT_REPLIES =
      defineSetting("different-replies", SWEEP, Syntax.ON_OFF, "on|off", "off")
          .withHelp("Judge servers even if their replies differ in status or size.");
  public static final Setting<Long> TIME_LIMIT =
      defineSetting("time-limit", RUN, createTimeSyntax(1_000_000), "TIME", "15m")
          .withHelp("How long --precision and --require may keep adding rounds.");
  public static final Setting<Long> WARMUP =
      defineSetting("warmup", SWEEP, createTimeSyntax(0), "TIME", "2s")
          .withHelp(
              "The minimum of unmeasured traffic for each fresh JVM; 500ms by default for models"
                  + " without --work. It continues until the JVM is warm, for up to 5 times a value"
                  + " that you give, or else 60s.");
  public static final Setting<Long> STALL_TIMEOUT =
      defineSetting("stall-timeout", RUN, createTimeSyntax(100_000_000), "TIME", "2s")
          .withHelp(
              "A connection counts as hung after this long without progress. Below 1s, a very slow"
                  + " one may be mistaken for hung. Without this option, a server may take up to"
                  + " 30s to reply.");
  public static final Setting<Long> TRIAL_TIMEOUT =
      defineSetting("trial-timeout", RUN, createTimeSyntax(1_000_000), "TIME", "5m")
          .withHelp("Give up on a trial after this long, even if it is making progress.");
  public static final Setting<Long> SEED =
      defineSetting("seed", RUN, NumberSyntax.of(Scale.COUNT, 0, Long.MAX_VALUE), "N")
          .withHelp("Fixes the order of the trials, which is otherwise random.");
  public static final Setting<String> JVM_OPTION =
      defineSetting("jvm-option", RUN_REPEATED, JvmOptions::validateOption, "OPTION")
          .withHelp("An option for the worker JVMs, such as -Xmx2g. Repeat it for more.");
  public static final Setting<String> LABEL =
      defineSetting("label", RUN, Syntax.TEXT, "TEXT")
          .withHelp("A note to store with the results.");

  public static final Setting<Program> PROGRAM =
      defineSetting("program", RUN_REPEATED, Program::parse, "NAME=COMMAND")
          .withHelp(
              "Measure your own server under this name. A shell runs COMMAND, which must listen on"
                  + " {host} and {port}. Repeat it for more.");
  public static final Setting<String> CLASS_PATH =
      defineSetting("class-path", RUN, Syntax.TEXT, "PATH")
          .withHelp(
              "The jars and directories that hold --work classes or your own models, as for java"
                  + " -cp.");
  public static final Setting<String> READY =
      defineSetting("ready", RUN, Options::parsePath, "PATH")
          .withHelp(
              "A program is ready once a GET of this path has a 2xx status, and not as soon as it"
                  + " listens.");
  public static final Setting<Header> HEADER =
      defineSetting("header", RUN_REPEATED, Header::parse, "'Name: value'")
          .withHelp(
              "A header for every HTTP request. Its value is stored only if it is a standard one"
                  + " such as Accept. Repeat it for more.");
  public static final Setting<Content> BODY =
      defineSetting("body", RUN_VERBATIM, Content::parseLiteral, "TEXT|@FILE")
          .withHelp("The body of every HTTP request.");
  public static final Setting<Boolean> PLACEHOLDERS =
      defineSetting("placeholders", RUN, Syntax.ON_OFF, "on|off", "on")
          .withHelp(
              "Replace placeholders such as {{uuid}} in HTTP requests; off sends them as text.");
  public static final Setting<Long> EXPECT_STATUS =
      defineSetting("expect-status", RUN, NumberSyntax.of(Scale.COUNT, 200, 999), "CODE")
          .withHelp("The status that each HTTP reply must have, instead of any 2xx.");
  public static final Setting<String> EXPECT_BODY =
      defineSetting("expect-body", RUN_VERBATIM, Syntax.TEXT, "TEXT")
          .withHelp("Text that the body of each HTTP reply must contain.");
  public static final Setting<Content> SEND =
      defineSetting("send", RUN_VERBATIM, Content::parseEscaped, "TEXT|@FILE")
          .withHelp(
              "A fixed request in any protocol. It implies --workload raw. The text may hold \\r"
                  + ", \\n"
                  + ", \\t, \\\\ and \\xNN.");
  public static final Setting<Content> EXPECT =
      defineSetting("expect", RUN_VERBATIM, Content::parseEscaped, "TEXT|@FILE")
          .withHelp("The exact reply to --send.");
  public static final Setting<ProfileKind> PROFILE =
      defineSetting("profile", RUN, Syntax.oneOf("profile", ProfileKind.class), "cpu|alloc")
          .withHelp("Draw a flame graph of each server, in an extra round that is not measured.");

  public static final Setting<ServerAddress> CONNECT =
      defineSetting("connect", RUN, ServerAddress::parseConnectOption, "HOST:PORT")
          .withHelp(
              "Measure our clients against an echo server that is already running. --versus then"
                  + " defaults to client.");
  public static final Setting<String> TRUST =
      defineSetting("trust", RUN, Syntax.TEXT, "FILE")
          .withHelp(
              "For a program or an address with TLS, trust the certificates in this PEM file"
                  + " instead of the system's.");
  public static final Setting<Boolean> INSECURE =
      defineSetting("insecure", RUN, Syntax.ON_OFF, "on|off", "off")
          .withHelp("For a program or an address with TLS, accept any certificate.");
  public static final Setting<String> UNIX_SOCKET =
      defineSetting("unix-socket", RUN, Syntax.TEXT, "PATH")
          .withHelp("Connect to this Unix-domain socket instead of the host and port of each URL.");
  public static final Setting<HostSpec> SERVER_HOST =
      defineSetting("server-host", RUN, HostSpec::parse, "HOST", "local")
          .withHelp(
              "Where the server runs: ssh://[USER@]HOST[:PORT], agent://HOST:PORT or exec:PREFIX.");
  public static final Setting<String> SERVER_ADDRESS =
      defineSetting("server-address", RUN, HostPort::parseHost, "ADDR")
          .withHelp("The address that clients connect to, if it differs from --server-host.");
  public static final Setting<HostSpec> CLIENT_HOSTS =
      defineSetting("client-hosts", RUN_LIST, HostSpec::parse, "HOST,...", "local")
          .withHelp("Where the clients run. Several hosts share the connections.");
  public static final Setting<PortRange> DATA_PORTS =
      defineSetting("data-ports", RUN, PortRange::parse, "FROM-TO")
          .withHelp("The ports that the server may listen on, for a firewall.");

  /** Every setting: the axes, then the rest. */
  public static final List<Setting<?>> ALL =
      Stream.<Setting<?>>concat(Axis.ALL.stream(), DEFINED_SETTINGS.stream()).toList();

  private Options() {}

  private record Builder<T>(
      String name, Setting.Kind kind, Syntax<T> syntax, String paramLabel, String defaults) {
    /** Completes the definition, and registers the setting. */
    Setting<T> withHelp(String helpText) {
      Setting<T> setting = new Setting<>(name, kind, syntax, paramLabel, defaults, helpText);
      DEFINED_SETTINGS.add(setting);
      return setting;
    }
  }

  private static <T> Builder<T> defineSetting(
      String name, Setting.Kind kind, Syntax<T> syntax, String paramLabel, String defaultsText) {
    return new Builder<>(name, kind, syntax, paramLabel, defaultsText);
  }

  /** Defines a setting that has no default. */
  private static <T> Builder<T> defineSetting(
      String name, Setting.Kind kind, Syntax<T> syntax, String paramLabel) {
    return defineSetting(name, kind, syntax, paramLabel, "");
  }

  /** Rejects values below 1, because 0.05 may have been intended as a fraction. */
  private static BigDecimal parsePercent(String text) {
    return Units.parsePercent(text)
        .filter(percent -> percent.doubleValue() >= 1)
        .orElseThrow(
            () -> BadInputException.ofValue(text, "a percentage from 1% to 99%, such as 5%"));
  }

  private static String parsePath(String text) {
    if (!text.matches("/[!-~]*")) {
      throw BadInputException.ofValue(text, "a path, such as /health");
    }
    return text;
  }

  private static NumberSyntax<Long> createTimeSyntax(long minNanos) {
    return NumberSyntax.of(Scale.NANOS, minNanos, MAX_TIME_NANOS);
  }
}
