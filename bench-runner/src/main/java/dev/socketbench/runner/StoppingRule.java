package dev.socketbench.runner;

import dev.socketbench.experiment.plan.Case;
import dev.socketbench.experiment.plan.Plan;
import dev.socketbench.experiment.store.Results;
import java.util.List;

/** Decides which cases continue after the rounds that every case gets. */
public interface StoppingRule {
  /** Returns the cases of {@code plan} that need another round. */
  List<Case> listUnsettledCases(Plan plan, Results storedResults, boolean isPastTimeLimit);
}
