package dev.socketbench.worker;

import dev.socketbench.core.IoModel;
import dev.socketbench.support.HandOffVariant;
import dev.socketbench.worker.protocol.UserClassPath;
import java.util.List;
import java.util.Optional;

/**
 * The models available in this worker: built-in, from {@code --class-path}, and their hand-off
 * variants.
 */
final class ModelRegistry {
  private static final List<IoModel> MODELS =
      UserClassPath.ofThisWorker().map(UserClassPath::loadModels).orElseGet(IoModel::all);

  private ModelRegistry() {}

  static Optional<IoModel> findModel(String modelName) {
    return HandOffVariant.findModel(modelName, MODELS);
  }
}
