package dev.socketbench.experiment.value;

/** What a flame graph counts. */
public enum ProfileKind {
  CPU,
  ALLOC
}
