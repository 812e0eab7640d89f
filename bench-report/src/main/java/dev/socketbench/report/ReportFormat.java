package dev.socketbench.report;

/** The output formats of a report. */
public enum ReportFormat {
  TEXT,
  MD,
  CSV,
  JSON,
  HTML,
  JMH
}
