package dev.socketbench.cli;

import static picocli.CommandLine.Model.UsageMessageSpec.SECTION_KEY_OPTION_LIST;

import dev.socketbench.report.document.TextStyle;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;
import picocli.CommandLine;
import picocli.CommandLine.Help;
import picocli.CommandLine.Model.OptionSpec;

/** Fits the help to the terminal, and groups the many options of run and study by topic. */
final class HelpPage {
  /** The minimum usage width that picocli accepts. */
  private static final int MIN_COLUMNS = 55;

  private record Topic(String heading, String options) {}

  private static final List<Topic> TOPICS =
      List.of(
          new Topic("What to compare", "server client versus program connect"),
          new Topic(
              "Traffic", "connections buffer workload reply pipeline rate arrivals exchanges idle"),
          new Topic(
              "HTTP and other protocols",
              "request mix header body placeholders expect-status expect-body ready send expect"),
          new Topic("The server's work", "service-wait service-pool service-cpu work class-path"),
          new Topic("Output", "out details quiet label profile dry-run print-plan resume"),
          new Topic(
              "Searches and CI gates", "slo search require different-replies precision time-limit"),
          new Topic(
              "Timing", "rounds duration bytes full warmup slice stall-timeout trial-timeout seed"),
          new Topic(
              "Sockets and TLS",
              "socket-buffer server-buffer nodelay backlog transport tls tls-resumption trust"
                  + " insecure unix-socket"),
          new Topic(
              "CPUs and JVMs",
              "cores server-loops client-loops java jvm-option server-java server-jvm"),
          new Topic("Emulated network", "link rtt loss"),
          new Topic("Other machines", "server-host server-address client-hosts data-ports"));

  private HelpPage() {}

  static CommandLine configureHelp(CommandLine rootCommand, TextStyle style) {
    for (CommandLine command : rootCommand.getSubcommands().values()) {
      if (command.getCommand() instanceof MeasuringCommand) {
        command.getHelpSectionMap().put(SECTION_KEY_OPTION_LIST, HelpPage::renderOptionsByTopic);
      }
    }
    return rootCommand
        .setUsageHelpWidth(Math.max(MIN_COLUMNS, style.columns()))
        .setColorScheme(
            Help.defaultColorScheme(style.isColourEnabled() ? Help.Ansi.ON : Help.Ansi.OFF));
  }

  private static String renderOptionsByTopic(Help help) {
    List<OptionSpec> ungroupedOptions = new ArrayList<>(help.commandSpec().options());
    StringBuilder helpText = new StringBuilder();
    for (Topic topic : TOPICS) {
      List<OptionSpec> options =
          Stream.of(topic.options().split(" ", -1))
              .flatMap(
                  optionName -> Stream.ofNullable(help.commandSpec().findOption("--" + optionName)))
              .toList();
      ungroupedOptions.removeAll(options);
      helpText.append(renderSection(help, topic.heading(), options));
    }
    return helpText + renderSection(help, "Other", ungroupedOptions);
  }

  private static String renderSection(Help help, String heading, List<OptionSpec> options) {
    return help.createHeading("%n@|bold " + heading + ":|@%n")
        + help.optionListExcludingGroups(options);
  }
}
