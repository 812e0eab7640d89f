package dev.socketbench.experiment.plan;

import static dev.socketbench.experiment.plan.Axis.Trait.ALLOWS_COMMAS;
import static dev.socketbench.experiment.plan.Axis.Trait.REQUIRES_MODEL_SERVER;
import static dev.socketbench.experiment.plan.Axis.Trait.REQUIRES_SEPARATE_JVMS;
import static dev.socketbench.experiment.plan.Axis.Trait.SERVER_ONLY;
import static java.util.Comparator.comparing;
import static java.util.concurrent.TimeUnit.MINUTES;
import static java.util.concurrent.TimeUnit.SECONDS;

import dev.socketbench.core.Arrivals;
import dev.socketbench.core.ReplySizes;
import dev.socketbench.core.ServiceWaits;
import dev.socketbench.core.Transport;
import dev.socketbench.core.Tuning;
import dev.socketbench.experiment.text.TextUtils;
import dev.socketbench.experiment.text.Units.Scale;
import dev.socketbench.experiment.value.ArrivalsSyntax;
import dev.socketbench.experiment.value.Cores;
import dev.socketbench.experiment.value.HttpUrl;
import dev.socketbench.experiment.value.JvmOptions;
import dev.socketbench.experiment.value.Loops;
import dev.socketbench.experiment.value.LossSyntax;
import dev.socketbench.experiment.value.MixSyntax;
import dev.socketbench.experiment.value.NumberSyntax;
import dev.socketbench.experiment.value.RequestSyntax;
import dev.socketbench.experiment.value.Syntax;
import dev.socketbench.experiment.value.TlsChoice;
import dev.socketbench.experiment.value.WorkloadKind;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.OptionalLong;
import java.util.Set;

/**
 * A setting that a sweep varies. Each cell has one value of every axis. An axis's definition here
 * gives it its option, plan key, help, JSON field and report column.
 */
public final class Axis<T> extends Setting<T> {
  /** A property of an axis that affects scheduling or validation. */
  public enum Trait {
    /** The axis configures only the server, so one client can be used for all its values. */
    SERVER_ONLY,
    /** The axis does not apply to an external server. {@code SERVER_ONLY} implies this trait. */
    REQUIRES_MODEL_SERVER,
    /** Each value of the axis requires separate worker JVMs. */
    REQUIRES_SEPARATE_JVMS,
    /** A comma is part of a value, so the option is repeated for each value. */
    ALLOWS_COMMAS
  }

  /** The client value that selects the same model as the server. */
  public static final String SAME = "same";

  private static final String NONE = "none";

  /** The value of {@link #CLIENT} that a new run replaces with a model. */
  public static final String FASTEST = "fastest";

  /** The model that {@link #FASTEST} selects where it can run. */
  public static final String URING = "uring";

  /** The value of {@link #CONNECTIONS} for auto, which a run replaces with a number. */
  public static final long AUTO_CONNECTIONS = 0;

  /** The maximum {@code --rate}, in requests per second. */
  public static final long MAX_RATE = 100_000_000;

  /** Accepts any name, so that stored results open without the jar of a user's model. */
  private static final Syntax<String> MODEL_SYNTAX = name -> name.toLowerCase(Locale.ROOT);

  private static final NumberSyntax<Long> SIZE_SYNTAX = NumberSyntax.of(Scale.BYTES, 1, 1 << 30);
  private static final Syntax<ServiceWaits> WAIT_SYNTAX =
      MixSyntax.ofTimes(createOptionalTimeSyntax(MINUTES.toNanos(1)));
  private static final Syntax<OptionalLong> LINK_SYNTAX =
      NumberSyntax.of(Scale.BITS_PER_SECOND, 1_000_000, 100_000_000_000L).orKeyword("loopback");
  private static final Syntax<Loops> LOOPS_SYNTAX =
      createCountSyntax(1, 4096)
          .withKeywords(
              Map.of("auto", Loops.Keyword.AUTO, "per-connection", Loops.Keyword.PER_CONNECTION),
              Loops.Count::new,
              loops -> ((Loops.Count) loops).threads());
  private static final Syntax<Cores> CORES_SYNTAX =
      createCountSyntax(1, 4096)
          .withKeywords(
              Map.of("auto", Cores.Keyword.AUTO, "shared", Cores.Keyword.SHARED),
              Cores.Count::new,
              cores -> cores.findCount().orElseThrow());
  private static final long MAX_CONNECTIONS = 1_000_000;
  private static final List<Axis<?>> DEFINED_AXES = new ArrayList<>();

  public static final Axis<String> SERVER =
      defineAxis("server", "server", HttpUrl::normalizeServerName, "MODEL", "blocking,nio,netty")
          .withTraits(SERVER_ONLY, REQUIRES_SEPARATE_JVMS)
          .withHelp(
              "The servers to measure: models (doctor lists them), all, MODEL+pool:N,"
                  + " MODEL+virtual, names from --program, URLs, or"
                  + " tcp://HOST:PORT. Name one twice to see how much two equal servers differ."
                  + " With --work, the default is blocking,nio+pool:200,nio+virtual.");
  public static final Axis<String> CLIENT =
      defineAxis("client", "client", MODEL_SYNTAX, "MODEL", "blocking")
          .withTraits(REQUIRES_SEPARATE_JVMS)
          .withHelp(
              "The client models, or all. With same, each server gets a client of its own model."
                  + " fastest picks the client that needs the least CPU here: uring, or else nio.");
  public static final Axis<Long> CONNECTIONS =
      defineAxis(
              "connections",
              "connections",
              createCountSyntax(1, MAX_CONNECTIONS)
                  .withKeywords(Map.of("auto", AUTO_CONNECTIONS), Long::valueOf, Long::longValue),
              "N",
              "1,8,64")
          .withHelp(
              "Concurrent connections. A blocking client uses one thread per connection. Under http"
                  + " and raw the default is auto, which raises them until throughput stops"
                  + " growing.");
  public static final Axis<Long> BUFFER =
      defineAxis("buffer", "bufferBytes", SIZE_SYNTAX, "SIZE", "8k,64k")
          .withHelp(
              "The message size, which is also the size of the read and write buffers. Under http"
                  + " and raw it is only the client's read size, and defaults to 64k.");
  public static final Axis<OptionalLong> SERVER_BUFFER =
      defineAxis("server-buffer", "serverBufferBytes", SIZE_SYNTAX.orKeyword(SAME), "SIZE", SAME)
          .withTraits(SERVER_ONLY)
          .withHelp("The most that the server reads at once; same uses --buffer.");
  public static final Axis<OptionalLong> SOCKET_BUFFER =
      defineAxis(
              "socket-buffer", "socketBufferBytes", SIZE_SYNTAX.orKeyword("auto"), "SIZE", "auto")
          .withHelp("SO_SNDBUF and SO_RCVBUF; auto leaves the kernel's autotuning on.");
  public static final Axis<Boolean> NODELAY =
      defineAxis("nodelay", "nodelay", Syntax.ON_OFF, "on|off", "on").withHelp("TCP_NODELAY.");
  public static final Axis<Transport> TRANSPORT =
      defineAxis(
              "transport",
              "transport",
              Syntax.oneOf("transport", Transport.class),
              "tcp|unix",
              "tcp")
          .withTraits(REQUIRES_MODEL_SERVER)
          .withHelp("TCP or Unix-domain sockets.");
  public static final Axis<WorkloadKind> WORKLOAD =
      defineAxis(
              "workload", "workload", Syntax.oneOf("workload", WorkloadKind.class), "NAME", "echo")
          .withTraits(REQUIRES_MODEL_SERVER)
          .withHelp(
              "The traffic pattern: echo, ack, rpc, stream, write-write-read or connect. For your"
                  + " own servers, http or raw.");
  public static final Axis<Long> EXCHANGES =
      defineAxis("exchanges", "exchangesPerConnection", createCountSyntax(0, 1_000_000), "N", "1")
          .withTraits(REQUIRES_MODEL_SERVER)
          .withHelp("With --workload connect, the requests sent on each new connection.");
  public static final Axis<Long> PIPELINE =
      defineAxis("pipeline", "pipeline", createCountSyntax(1, 100_000), "N", "1")
          .withHelp("Requests in flight per connection.");
  public static final Axis<OptionalLong> RATE =
      defineAxis("rate", "rate", createCountSyntax(1, MAX_RATE).orKeyword("none"), "N", "none")
          .withHelp(
              "Send this many requests a second in total, without waiting for replies (open"
                  + " loop).");
  public static final Axis<ServiceWaits> SERVICE_WAIT =
      defineAxis("service-wait", "serviceWaitNanos", WAIT_SYNTAX, "TIME", "none")
          .withTraits(SERVER_ONLY)
          .withHelp(
              "The server waits this long before each reply, as if calling a database. A weighted"
                  + " mix such as 5ms:99+200ms:1 gives it a slow tail.");
  public static final Axis<Long> IDLE =
      defineAxis("idle", "idle", createCountSyntax(0, MAX_CONNECTIONS), "N", "0")
          .withHelp("Extra connections that stay open and send nothing.");
  public static final Axis<Long> BACKLOG =
      defineAxis(
              "backlog",
              "backlog",
              createCountSyntax(1, 65_535),
              "N",
              String.valueOf(Tuning.DEFAULT_BACKLOG))
          .withTraits(SERVER_ONLY)
          .withHelp("The listen backlog: how many connections may wait to be accepted.");
  public static final Axis<Loops> SERVER_LOOPS =
      defineAxis("server-loops", "serverLoops", LOOPS_SYNTAX, "N", "auto")
          .withTraits(SERVER_ONLY)
          .withHelp("The server's event-loop threads; auto is one per CPU.");
  public static final Axis<Loops> CLIENT_LOOPS =
      defineAxis("client-loops", "clientLoops", LOOPS_SYNTAX, "N", "auto")
          .withHelp(
              "The client's event-loop threads; per-connection gives each connection its own.");
  public static final Axis<Cores> CORES =
      defineAxis("cores", "cores", CORES_SYNTAX, "N", "auto")
          .withTraits(REQUIRES_SEPARATE_JVMS)
          .withHelp(
              "CPUs to pin each side to. auto gives the server and the client half each, where"
                  + " possible; shared pins nothing.");
  public static final Axis<OptionalLong> LINK =
      defineAxis("link", "link", LINK_SYNTAX, "RATE", "loopback")
          .withTraits(REQUIRES_MODEL_SERVER, REQUIRES_SEPARATE_JVMS)
          .withHelp("Emulate an Ethernet link of this speed, such as 1gbit or 100mbit.");
  public static final Axis<String> JAVA =
      defineAxis("java", "java", Syntax.TEXT, "HOME", "default")
          .withTraits(REQUIRES_SEPARATE_JVMS)
          .withHelp(
              "JDK homes for the workers; default is this JVM, or java on a remote host's PATH.");

  public static final Axis<Long> RTT =
      defineAxis("rtt", "rttNanos", createOptionalTimeSyntax(SECONDS.toNanos(2)), "TIME", "none")
          .withTraits(REQUIRES_MODEL_SERVER, REQUIRES_SEPARATE_JVMS)
          .withHelp("Add this round-trip delay, half in each direction.");

  public static final Axis<Double> LOSS =
      defineAxis("loss", "lossPercent", new LossSyntax(), "PERCENT", "none")
          .withTraits(REQUIRES_MODEL_SERVER, REQUIRES_SEPARATE_JVMS)
          .withHelp("Drop this share of frames at random in each direction, such as 0.1%.");

  public static final Axis<ReplySizes> REPLY =
      defineAxis("reply", "reply", MixSyntax.ofSizes(SIZE_SYNTAX), "SIZE", "4")
          .withTraits(REQUIRES_MODEL_SERVER)
          .withHelp("With --workload rpc, the reply size, or a weighted mix such as 512:9+64k:1.");

  public static final Axis<Long> SERVICE_CPU =
      defineAxis(
              "service-cpu",
              "serviceCpuNanos",
              createOptionalTimeSyntax(SECONDS.toNanos(1)),
              "TIME",
              "none")
          .withTraits(SERVER_ONLY)
          .withHelp(
              "The server computes for about this long on each request, on the thread that read"
                  + " it.");

  public static final Axis<TlsChoice> TLS =
      defineAxis(
              "tls", "tls", Syntax.oneOf("TLS provider", TlsChoice.class), "off|jdk|openssl", "off")
          .withHelp(
              "Use TLS 1.3, with this provider on the server. openssl is BoringSSL, and needs a"
                  + " Netty server. For a program or an address, use jdk, which also allows TLS"
                  + " 1.2.");

  public static final Axis<Boolean> TLS_RESUMPTION =
      defineAxis("tls-resumption", "tlsResumption", Syntax.ON_OFF, "on|off", "off")
          .withTraits(REQUIRES_MODEL_SERVER)
          .withHelp(
              "With --workload connect, http or raw, resume TLS sessions instead of making full"
                  + " handshakes.");

  public static final Axis<JvmOptions> SERVER_JVM =
      defineAxis("server-jvm", "serverJvm", JvmOptions::parse, "OPTIONS", "none")
          .withTraits(SERVER_ONLY, REQUIRES_SEPARATE_JVMS, ALLOWS_COMMAS)
          .withHelp(
              "JVM options for the server alone, such as -XX:+UseZGC. Repeat it for each value.");

  public static final Axis<String> SERVER_JAVA =
      defineAxis("server-java", "serverJava", Syntax.TEXT, "HOME", SAME)
          .withTraits(SERVER_ONLY, REQUIRES_SEPARATE_JVMS)
          .withHelp("JDK homes for the server alone; same uses --java.");

  public static final Axis<OptionalLong> SERVICE_POOL =
      defineAxis(
              "service-pool",
              "servicePool",
              createCountSyntax(1, MAX_CONNECTIONS).orKeyword(NONE),
              "N",
              NONE)
          .withTraits(SERVER_ONLY)
          .withHelp(
              "At most this many --service-wait calls run at once, as behind a pool of database"
                  + " connections. The others queue.");
  public static final Axis<Arrivals> ARRIVALS =
      defineAxis("arrivals", "arrivals", new ArrivalsSyntax(), "even|poisson|burst:N", "even")
          .withHelp(
              "How requests are spaced under --rate and --slo: evenly, at random, or N at once.");
  public static final Axis<String> WORK =
      defineAxis("work", "work", Syntax.TEXT, "CLASS", NONE)
          .withTraits(SERVER_ONLY, REQUIRES_SEPARATE_JVMS)
          .withHelp(
              "Your own Runnable or Callable, which the server runs for each request. See"
                  + " --class-path.");

  public static final Axis<String> REQUEST =
      defineAxis("request", "request", new RequestSyntax(), "'GET /path'", RequestSyntax.NONE)
          .withTraits(ALLOWS_COMMAS)
          .withHelp(
              "An HTTP/1.1 request, for a program or an address. It implies --workload http. Repeat"
                  + " it for each value.");

  public static final Axis<RequestMix> MIX =
      defineAxis("mix", "mix", new RequestMixSyntax(), "FILE", NONE)
          .withTraits(ALLOWS_COMMAS)
          .withHelp(
              "A YAML list of named HTTP requests that are sent together, by weight or on"
                  + " connections of their own. It implies --workload http.");

  /** Every axis, in the order of a cell's fields. */
  public static final List<Axis<?>> ALL = List.copyOf(DEFINED_AXES);

  private final String fieldName;
  private final Set<Trait> traits;
  private final int index;

  private Axis(Builder<T> builder, String helpText) {
    Kind kind = builder.traits.contains(ALLOWS_COMMAS) ? Kind.AXIS_REPEATED : Kind.AXIS;
    super(builder.name, kind, builder.syntax, builder.paramLabel, builder.defaults, helpText);
    fieldName = builder.fieldName;
    traits = builder.traits;
    index = DEFINED_AXES.size();
  }

  private record Builder<T>(
      String name,
      String fieldName,
      Syntax<T> syntax,
      String paramLabel,
      String defaults,
      Set<Trait> traits) {
    Builder<T> withTraits(Trait... newTraits) {
      return new Builder<>(name, fieldName, syntax, paramLabel, defaults, Set.of(newTraits));
    }

    /** Completes the definition, and registers the axis. */
    Axis<T> withHelp(String helpText) {
      Axis<T> axis = new Axis<>(this, helpText);
      DEFINED_AXES.add(axis);
      return axis;
    }
  }

  /** Defines an axis. Its first default must match the behavior of releases that lack the axis. */
  private static <T> Builder<T> defineAxis(
      String name, String fieldName, Syntax<T> syntax, String paramLabel, String defaultsText) {
    return new Builder<>(name, fieldName, syntax, paramLabel, defaultsText, Set.of());
  }

  private static NumberSyntax<Long> createCountSyntax(long minCount, long maxCount) {
    return NumberSyntax.of(Scale.COUNT, minCount, maxCount);
  }

  private static NumberSyntax<Long> createOptionalTimeSyntax(long maxNanos) {
    return NumberSyntax.of(Scale.NANOS, 0, maxNanos)
        .withKeywords(Map.of(NONE, 0L), Long::valueOf, Long::longValue);
  }

  /** Returns the axis called {@code name}. The paper's "threads" is an alias for "connections". */
  public static Axis<?> getByName(String name) {
    String lowerCaseName = name.toLowerCase(Locale.ROOT);
    String canonicalName = lowerCaseName.equals("threads") ? "connections" : lowerCaseName;
    return ALL.stream()
        .filter(axis -> axis.getName().equals(canonicalName))
        .findFirst()
        .orElseThrow(() ->
            TextUtils.createUnknownNameError(
                "axis", name, ALL.stream().map(Axis::getName).toList()));
  }

  public boolean hasTrait(Trait trait) {
    return traits.contains(trait)
        || (trait == REQUIRES_MODEL_SERVER && traits.contains(SERVER_ONLY));
  }

  /** Whether the values have a numeric order. */
  public boolean isNumeric() {
    return getSyntax().findNumericComparator().isPresent();
  }

  /** Orders numeric values ascending, and other values alphabetically. */
  public Comparator<T> getComparator() {
    return getSyntax().findNumericComparator().orElse(comparing(this::format));
  }

  /** The name of this axis in JSON and CSV. */
  public String getFieldName() {
    return fieldName;
  }

  /** The cell's value of this axis, as a report shows it. */
  public String formatCellValue(Cell cell) {
    return formatForDisplay(cell.get(this));
  }

  /** The cell's value in a sentence, such as "8 connections" or "buffer 8 KiB". */
  public String describeCellValue(Cell cell) {
    return equals(CONNECTIONS)
        ? TextUtils.formatCount(cell.get(CONNECTIONS), "connection")
        : getName() + " " + formatCellValue(cell);
  }

  int getIndex() {
    return index;
  }
}
