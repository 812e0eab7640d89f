package dev.socketbench.core;

/**
 * A model whose client can follow a {@link Protocol}, such as HTTP. A model that is not one is
 * skipped there. Real servers close connections as a matter of course, so the client must:
 *
 * <ul>
 *   <li>report I/O errors to {@link Flow#readFailed} and {@link Flow#writeFailed};
 *   <li>ask for the {@link Flow#next()} step after either of those, after {@link
 *       Flow#peerClosed()}, and after receiving bytes, even during a wait;
 *   <li>go on reading after a failed write, since replies may have arrived before it;
 *   <li>read while {@link Flow#isIdle()}, also before its start, or else poll as {@link
 *       Flow#getNanosUntilPoll()} says: a request that is written to a closed connection is
 *       dropped;
 *   <li>report an asynchronous write to {@link Flow#beginWrite} and {@link Flow#endWrite()};
 *   <li>report a TLS stream that ends without close_notify as a read that failed with an {@link
 *       javax.net.ssl.SSLException};
 *   <li>stop reading while {@link Flow#connectionEnded()};
 *   <li>report nothing more of the old socket once it has begun a {@link Flow.Step#RECONNECT}.
 * </ul>
 */
public interface ProtocolModel extends IoModel {}
