package dev.socketbench.runner;

import dev.socketbench.experiment.plan.Cell;
import dev.socketbench.experiment.trial.Environment;
import dev.socketbench.linux.DaemonThreads;
import dev.socketbench.runner.host.LocalHost;
import dev.socketbench.runner.host.Worker;
import dev.socketbench.runner.placement.Placement;
import dev.socketbench.worker.RequestDispatcher;
import dev.socketbench.worker.protocol.ControlChannel;
import dev.socketbench.worker.protocol.Message;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.channels.Channels;
import java.nio.channels.Pipe;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.function.BiFunction;

/** Workers that run on threads of the test JVM, and use real control channels. */
final class InProcessWorkers implements Placement.Launcher {
  /** Intercepts each request. It may return a substitute reply, or throw to simulate a crash. */
  interface RequestInterceptor {
    Optional<Message> interceptRequest(String side, Cell cell, Message request) throws IOException;
  }

  final List<String> startedSides = new CopyOnWriteArrayList<>();
  final List<Message> requests = new CopyOnWriteArrayList<>();
  volatile RequestInterceptor interceptor = (side, cell, request) -> Optional.empty();

  /** Rewrites each reply of a worker. */
  volatile BiFunction<Cell, Message, Message> replyRewriter = (cell, reply) -> reply;

  /** The coordinator queries a worker's clock only if this is not the local host name. */
  String hostName = Environment.LOCAL;

  @Override
  public Worker startWorker(LocalHost host, String side, Cell cell) {
    startedSides.add(side);
    try {
      Pipe requestPipe = Pipe.open();
      Pipe replyPipe = Pipe.open();
      DaemonThreads.startThread(
          "test-worker",
          () -> {
            try (Pipe.SinkChannel replySink = replyPipe.sink();
                Pipe.SourceChannel requestSource = requestPipe.source()) {
              serveRequests(side, cell, createControlChannel(requestSource, replySink));
            }
          });
      return new Worker(
          side,
          hostName,
          createControlChannel(replyPipe.source(), requestPipe.sink()),
          new PipeTransport(requestPipe.sink()));
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  private static ControlChannel createControlChannel(
      Pipe.SourceChannel sourceChannel, Pipe.SinkChannel sinkChannel) {
    return new ControlChannel(
        Channels.newInputStream(sourceChannel),
        Channels.newOutputStream(sinkChannel),
        ControlChannel.REPLY_LIMIT_BYTES);
  }

  private void serveRequests(String side, Cell cell, ControlChannel controlChannel)
      throws IOException, InterruptedException {
    RequestDispatcher dispatcher = new RequestDispatcher();
    controlChannel.startHeartbeat(() -> {});
    try {
      for (String line = controlChannel.readLine();
          line != null;
          line = controlChannel.readLine()) {
        if (!line.isEmpty()) {
          Message request = ControlChannel.parseMessage(line);
          requests.add(request);
          Optional<Message> injectedReply = interceptor.interceptRequest(side, cell, request);
          controlChannel.sendMessage(
              injectedReply.isPresent()
                  ? injectedReply.get()
                  : replyRewriter.apply(cell, dispatcher.handleRequest(line)));
        }
      }
    } finally {
      // Simulate process exit, which closes all sockets.
      for (int contenderIndex = 0; contenderIndex < 3; contenderIndex++) {
        var _ =
            dispatcher.handleRequest("{\"type\":\"Close\",\"contender\":" + contenderIndex + "}");
      }
    }
  }

  private record PipeTransport(Pipe.SinkChannel requests) implements Worker.WorkerTransport {
    @Override
    public String describeExit() {
      return "the worker died";
    }

    @Override
    public void terminateWorker(boolean isResponsive) {
      try {
        requests.close();
      } catch (IOException e) {
        throw new UncheckedIOException(e);
      }
    }
  }
}
