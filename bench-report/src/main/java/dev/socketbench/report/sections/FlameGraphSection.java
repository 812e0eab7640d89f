package dev.socketbench.report.sections;

import dev.socketbench.experiment.store.Profile;
import dev.socketbench.report.document.Block;
import java.util.ArrayList;
import java.util.List;

/** Builds the section that links to the flame graph files in the result directory. */
public final class FlameGraphSection {
  private FlameGraphSection() {}

  public static List<Block> buildBlocks(List<Profile> profiles) {
    if (profiles.isEmpty()) {
      return List.of();
    }
    String text =
        "Each graph profiles one server. Profiling ran in an extra round, so it did not affect the"
            + " results above.";
    if (profiles.stream().anyMatch(profile -> Profile.TIMER_EVENT.equals(profile.event()))) {
      text +=
          " The graphs have no kernel frames: perf events were not allowed to sample the kernel, so"
              + " the profiler used a timer.";
    }
    List<Block> blocks =
        new ArrayList<>(List.of(new Block.Heading("Flame graphs"), new Block.Paragraph(text)));
    for (Profile profile : profiles) {
      String cellLabel = profile.cell().toString();
      blocks.add(
          profile.file() == null
              ? new Block.Paragraph(
                  cellLabel + ": no flame graph, because " + profile.message() + ".")
              : new Block.Link(cellLabel, Profile.DIRECTORY + "/" + profile.file()));
      if (profile.differenceFile() != null) {
        String path = Profile.DIRECTORY + "/" + profile.differenceFile();
        blocks.add(new Block.Link("Difference from the baseline: " + cellLabel, path));
      }
    }
    return blocks;
  }
}
