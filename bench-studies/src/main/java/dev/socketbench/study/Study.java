package dev.socketbench.study;

import dev.socketbench.experiment.store.Results;
import dev.socketbench.experiment.text.BadInputException;
import dev.socketbench.experiment.text.TextFile;
import dev.socketbench.experiment.text.TextUtils;
import dev.socketbench.report.Report;
import dev.socketbench.report.analysis.Analysis;
import dev.socketbench.report.sections.StudyResult;
import dev.socketbench.study.paper.PaperStudy;
import dev.socketbench.study.threads.ThreadsStudy;
import java.util.List;
import java.util.Optional;
import java.util.function.Function;

/** A built-in plan and the function that evaluates its claims from the trials. */
public final class Study {
  public static final List<Study> ALL_STUDIES =
      List.of(
          new Study(
              "quick",
              "Which server to choose, and how to avoid a deadlock, in a few minutes",
              QuickStudy::evaluateStudy),
          new Study(
              "service",
              "How many requests a second an RPC service carries within a p99 limit",
              analysis -> new ServiceStudy(analysis).evaluateStudy()),
          new Study(
              "threads",
              "A thread pool, virtual threads or an event loop, for code that blocks",
              analysis -> new ThreadsStudy(analysis).evaluateStudy()),
          new Study(
              "paper",
              "Which claims of Viktorov and Dichter's paper on blocking I/O hold today",
              PaperStudy::evaluateStudy),
          new Study(
              "deadlock",
              "How much a blocking client can write before it slows down or hangs",
              analysis -> new DeadlockStudy(analysis).evaluateStudy()),
          new Study(
              "scale",
              "Throughput, memory and tail latency from 1 to 16,000 connections",
              analysis -> new ScaleStudy(analysis).evaluateStudy()),
          new Study(
              "latency",
              "How much of a request's time is latency, and how much is bandwidth",
              analysis -> new LatencyStudy(analysis).evaluateStudy()),
          new Study(
              "wan",
              "Which socket buffer suits a long round trip, and what packet loss costs",
              analysis -> new WanStudy(analysis).evaluateStudy()),
          new Study(
              "nagle",
              "When Nagle's algorithm stalls a request, and two ways to avoid it",
              analysis -> new NagleStudy(analysis).evaluateStudy()),
          new Study(
              "unix",
              "Whether Unix-domain sockets beat TCP for small requests",
              UnixStudy::evaluateStudy),
          new Study(
              "stream",
              "Throughput by write size, the connect rate, and a full listen backlog",
              StreamStudy::evaluateStudy));

  private final String name;
  private final String description;
  private final Function<Analysis, StudyResult> evaluator;

  private Study(String name, String description, Function<Analysis, StudyResult> evaluator) {
    this.name = name;
    this.description = description;
    this.evaluator = evaluator;
  }

  public static Optional<Study> findByName(String name) {
    return ALL_STUDIES.stream().filter(study -> study.name.equalsIgnoreCase(name)).findFirst();
  }

  /** Returns the study called {@code name}, or throws a user-facing error if there is none. */
  public static Study getByName(String name) {
    return findByName(name)
        .orElseThrow(() ->
            TextUtils.createUnknownNameError(
                "study", name, ALL_STUDIES.stream().map(Study::getName).toList()));
  }

  public String getName() {
    return name;
  }

  public String getDescription() {
    return description;
  }

  /** Returns the plan's YAML source, including comments. */
  public String readPlanYaml(boolean includeFullSweeps) {
    String planYaml = TextFile.readResource(Study.class, name + ".yaml");
    String fullSweepsResource = name + "-full.yaml";
    if (includeFullSweeps && Study.class.getResource(fullSweepsResource) == null) {
      throw new BadInputException(
              "study " + name + " has one size; lengthen it with --rounds, --duration or --bytes")
          .withLocation("--full");
    }
    return includeFullSweeps
        ? planYaml + TextFile.readResource(Study.class, fullSweepsResource)
        : planYaml;
  }

  /** Creates the report for {@code results}, with findings if the run is a built-in study. */
  public static Report createReport(Results results) {
    Analysis analysis = Analysis.of(results);
    return new Report(
        analysis,
        Optional.ofNullable(results.run().study())
            .flatMap(Study::findByName)
            .map(study -> study.evaluator.apply(analysis)));
  }
}
