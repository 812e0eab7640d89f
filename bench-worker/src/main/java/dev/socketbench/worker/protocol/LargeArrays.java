package dev.socketbench.worker.protocol;

import static java.util.Objects.requireNonNull;

import dev.socketbench.experiment.text.Json;
import dev.socketbench.experiment.value.Content;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import tools.jackson.core.JsonGenerator;
import tools.jackson.core.JsonParser;
import tools.jackson.core.JsonToken;
import tools.jackson.databind.DeserializationContext;
import tools.jackson.databind.ObjectMapper;
import tools.jackson.databind.SerializationContext;
import tools.jackson.databind.ValueDeserializer;
import tools.jackson.databind.ValueSerializer;
import tools.jackson.databind.module.SimpleModule;

/**
 * Sends each large byte array over a control channel only once, in chunks, and as an id in every
 * message. A request's body would otherwise exceed a line, and be sent again for each session.
 */
final class LargeArrays {
  private static final int CHUNK_BYTES = 256 * 1024;

  /** Its serializer finds the channel's instance in the attribute {@code LargeArrays.class}. */
  static final ObjectMapper MAPPER =
      Json.MAPPER
          .rebuild()
          .addModule(
              new SimpleModule()
                  .addSerializer(byte[].class, new Serializer())
                  .addDeserializer(byte[].class, new Deserializer()))
          .build();

  /** A worker JVM receives requests from only one channel. */
  private static final Map<Integer, byte[]> RECEIVED_ARRAYS = new ConcurrentHashMap<>();

  private final IdentityHashMap<byte[], Integer> idsBySentArray = new IdentityHashMap<>();
  private final List<byte[]> unsentArrays = new ArrayList<>();

  private static final class Serializer extends ValueSerializer<byte[]> {
    @Override
    public void serialize(byte[] bytes, JsonGenerator generator, SerializationContext context) {
      if (bytes.length > CHUNK_BYTES
          && context.getAttribute(LargeArrays.class) instanceof LargeArrays arrays) {
        generator.writeNumber(arrays.assignId(bytes));
      } else {
        generator.writeBinary(bytes);
      }
    }
  }

  private static final class Deserializer extends ValueDeserializer<byte[]> {
    @Override
    public byte[] deserialize(JsonParser parser, DeserializationContext context) {
      if (!parser.hasToken(JsonToken.VALUE_NUMBER_INT)) {
        return parser.getBinaryValue();
      }
      // An agent inspects each message without keeping the chunks that it relays.
      return RECEIVED_ARRAYS.getOrDefault(parser.getIntValue(), new byte[0]);
    }
  }

  private int assignId(byte[] bytes) {
    if (idsBySentArray.putIfAbsent(bytes, idsBySentArray.size()) == null) {
      unsentArrays.add(bytes);
    }
    return requireNonNull(idsBySentArray.get(bytes));
  }

  /** Returns the chunks that must precede the message that was serialized last. */
  List<Message.ArrayChunk> takeUnsentChunks() {
    List<Message.ArrayChunk> chunks = new ArrayList<>();
    for (byte[] bytes : unsentArrays) {
      for (int offset = 0; offset < bytes.length; offset += CHUNK_BYTES) {
        byte[] chunkBytes =
            Arrays.copyOfRange(bytes, offset, Math.min(bytes.length, offset + CHUNK_BYTES));
        chunks.add(new Message.ArrayChunk(assignId(bytes), bytes.length, offset, chunkBytes));
      }
    }
    unsentArrays.clear();
    return chunks;
  }

  /** Stores {@code line} and returns true, if it is a chunk. */
  static boolean receiveChunk(String line) throws IOException {
    if (!line.startsWith("{\"type\":\"ArrayChunk\"")) {
      return false;
    }
    Message.ArrayChunk chunk = ControlChannel.parseMessage(line, Message.ArrayChunk.class);
    byte[] bytes =
        RECEIVED_ARRAYS.computeIfAbsent(
            chunk.id(), _ -> new byte[Math.min(chunk.totalBytes(), Content.MAX_FILE_BYTES)]);
    System.arraycopy(chunk.bytes(), 0, bytes, chunk.offset(), chunk.bytes().length);
    return true;
  }
}
