package dev.socketbench.cli;

import static dev.socketbench.experiment.plan.Axis.BUFFER;
import static dev.socketbench.experiment.plan.Axis.NODELAY;
import static dev.socketbench.experiment.plan.Axis.SERVER_LOOPS;
import static dev.socketbench.experiment.plan.Axis.SOCKET_BUFFER;
import static dev.socketbench.experiment.plan.Axis.TLS;
import static java.util.Objects.requireNonNullElse;
import static java.util.concurrent.TimeUnit.MINUTES;

import dev.socketbench.core.IoModel;
import dev.socketbench.core.Server;
import dev.socketbench.core.Service;
import dev.socketbench.core.Tls;
import dev.socketbench.core.TlsModel;
import dev.socketbench.core.Transport;
import dev.socketbench.core.Tuning;
import dev.socketbench.experiment.plan.Cell;
import dev.socketbench.experiment.text.BadInputException;
import dev.socketbench.experiment.text.TextUtils;
import dev.socketbench.hang.StalledClients;
import dev.socketbench.support.HandOffVariant;
import dev.socketbench.worker.protocol.Credentials;
import dev.socketbench.worker.protocol.PemFiles;
import dev.socketbench.worker.protocol.SelfSignedCertificate;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.nio.ByteBuffer;
import java.nio.channels.SocketChannel;
import java.nio.file.Path;
import java.util.Locale;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

@Command(name = "serve", description = "Runs one model as an echo server (RFC 862), until stopped.")
final class ServeCommand extends ListeningCommand {
  @Option(
      names = "--model",
      required = true,
      paramLabel = "MODEL",
      description = "The server model (doctor lists them), or MODEL+pool:N or MODEL+virtual.")
  private String modelName = "";

  @Option(
      names = "--port",
      paramLabel = "N",
      description = "The port to listen on; 0 picks a free one. Default: 7007.")
  private int port = 7007;

  @Option(
      names = "--buffer",
      paramLabel = "SIZE",
      description = "The most to read at once. Default: 64k.")
  private String bufferSize = "64k";

  @Option(
      names = "--socket-buffer",
      paramLabel = "SIZE",
      description = "SO_SNDBUF and SO_RCVBUF. Default: auto.")
  private String socketBufferSize = "auto";

  @Option(names = "--nodelay", paramLabel = "on|off", description = "TCP_NODELAY. Default: on.")
  private String noDelay = "on";

  @Option(
      names = "--tls",
      paramLabel = "off|jdk|openssl",
      description = "The TLS 1.3 provider. Default: off.")
  private String tls = "off";

  @Option(
      names = "--certificate",
      paramLabel = "FILE",
      description =
          "The certificate chain for --tls, in PEM. Default: a new self-signed one, which is"
              + " printed.")
  private @Nullable Path certificateFile;

  @Option(
      names = "--key",
      paramLabel = "FILE",
      description = "The private key, in PEM. Default: the key in the --certificate file.")
  private @Nullable Path keyFile;

  private long nextFailureLogNanos = System.nanoTime();

  @Override
  public Integer call() throws IOException {
    IoModel model =
        HandOffVariant.findModel(modelName.toLowerCase(Locale.ROOT), IoModel.all())
            .orElseThrow(() ->
                TextUtils.createUnknownNameError(
                        "model", modelName, IoModel.all().stream().map(IoModel::id).toList())
                    .withLocation("--model"));
    Cell cell =
        Cell.DEFAULT
            .with(BUFFER, parseOption(BUFFER, bufferSize))
            .with(SOCKET_BUFFER, parseOption(SOCKET_BUFFER, socketBufferSize))
            .with(NODELAY, parseOption(NODELAY, noDelay));
    InetSocketAddress address = resolveBindAddress(port);
    Optional<Tls.Provider> provider = parseOption(TLS, tls).findProvider();
    Credentials.Identity identity = loadConfiguredIdentity(provider.isPresent());
    String generatedPem = "";
    if (provider.isPresent() && identity == null) {
      SelfSignedCertificate certificate = SelfSignedCertificate.generateCertificate();
      identity = certificate.identity();
      generatedPem = certificate.toPem();
    }
    Optional<String> unavailableReason =
        model
            .whyUnavailable(Transport.TCP)
            .or(() -> provider.flatMap(tlsProvider -> TlsModel.whyNot(model, tlsProvider)));
    if (unavailableReason.isPresent()) {
      throw new IOException(model.id() + " cannot run here: " + unavailableReason.get());
    }
    Tuning tuning =
        cell.createTuning(
            SERVER_LOOPS, cell.getBufferBytes(), Runtime.getRuntime().availableProcessors());

    preloadSocketClasses(model, tuning, cell);
    Service service = new Service(cell.getWorkload(), tuning, this::logFailureRateLimited);
    try (var _ = new InterruptOnShutdown();
        Server server =
            identity == null
                ? model.serve(address, tuning, service)
                : ((TlsModel) model)
                    .serve(address, tuning, service, identity.toTls(provider.orElseThrow()))) {
      int boundPort = ((InetSocketAddress) server.address()).getPort();
      getOut().println("listening on " + toHostPort(address.getAddress(), boundPort));
      getOut().append(generatedPem).flush();
      StalledClients.reportStalls(service, boundPort, this::printWarning);
    } catch (IOException e) {
      throw createBindException(address, e);
    } catch (InterruptedException _) {
      // A termination signal is the normal way to stop the server.
    }
    return 0;
  }

  /**
   * Serves one loopback connection before accepting clients. The JDK opens a file descriptor on the
   * first socket write or close. If descriptors are exhausted at that point, all later writes and
   * closes fail.
   */
  private static void preloadSocketClasses(IoModel model, Tuning tuning, Cell cell)
      throws IOException {
    try (Server server =
            model.serve(
                new InetSocketAddress(InetAddress.getLoopbackAddress(), 0),
                tuning,
                new Service(cell.getWorkload(), tuning, _ -> {}));
        SocketChannel client = SocketChannel.open(server.address())) {
      client.write(ByteBuffer.allocate(1));
      client.read(ByteBuffer.allocate(1));
    }
  }

  /**
   * Logs at most one failure per minute, because file descriptor exhaustion causes many per second.
   */
  private synchronized void logFailureRateLimited(Throwable failure) {
    if (System.nanoTime() - nextFailureLogNanos >= 0) {
      nextFailureLogNanos = System.nanoTime() + MINUTES.toNanos(1);
      printWarning(
          failure + "; still listening, but further failures are not reported for a minute");
    }
  }

  private Credentials.@Nullable Identity loadConfiguredIdentity(boolean usesTls) {
    if (!usesTls && (certificateFile != null || keyFile != null)) {
      throw new BadInputException("applies only with --tls jdk or --tls openssl")
          .withLocation(certificateFile != null ? "--certificate" : "--key");
    } else if (certificateFile == null && keyFile != null) {
      throw new BadInputException("needs --certificate too").withLocation("--key");
    }
    return certificateFile == null
        ? null
        : PemFiles.readIdentity(certificateFile, requireNonNullElse(keyFile, certificateFile));
  }
}
