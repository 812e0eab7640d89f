package dev.socketbench.cli;

import com.tngtech.archunit.base.DescribedPredicate;
import com.tngtech.archunit.core.domain.JavaAccess;
import com.tngtech.archunit.core.domain.JavaClass;
import com.tngtech.archunit.core.domain.JavaClasses;
import com.tngtech.archunit.core.domain.properties.HasName;
import com.tngtech.archunit.core.importer.ClassFileImporter;
import com.tngtech.archunit.core.importer.ImportOption;
import com.tngtech.archunit.lang.syntax.ArchRuleDefinition;
import com.tngtech.archunit.library.dependencies.SlicesRuleDefinition;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Enforces dependency rules between packages. Maven enforces them between modules. */
class ArchitectureTest {
  private static final JavaClasses CLASSES =
      new ClassFileImporter()
          .withImportOption(new ImportOption.DoNotIncludeTests())
          .importPackages("dev.socketbench");

  @Test
  void packagesHaveNoDependencyCycles() {
    SlicesRuleDefinition.slices()
        .matching("dev.socketbench.(**)")
        .should()
        .beFreeOfCycles()
        .check(CLASSES);
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          linux           | linux
          experiment      | core support
          worker          | core support linux experiment
          runner.schedule | core experiment worker.protocol
          runner.diagnose | core experiment worker.protocol
          report          | core support experiment
          study           | core support experiment report
          report.stats    | report.stats
          report.document | experiment.text report.stats
          report.analysis | core experiment report.stats
          """)
  void packageDependsOnlyOnLowerLayers(String packageName, String allowedDependencies) {
    String[] allowedPackages =
        Stream.of((packageName + " " + allowedDependencies).split(" ", -1))
            .map(suffix -> "dev.socketbench." + suffix + "..")
            .toArray(String[]::new);

    ArchRuleDefinition.noClasses()
        .that()
        .resideInAPackage(allowedPackages[0])
        .should()
        .dependOnClassesThat(
            JavaClass.Predicates.resideInAPackage("dev.socketbench..")
                .and(JavaClass.Predicates.resideOutsideOfPackages(allowedPackages)))
        .check(CLASSES);
  }

  @Test
  void analysisAndStatisticsHoldNoProse() {
    ArchRuleDefinition.noClasses()
        .that()
        .resideInAnyPackage("..report.analysis..", "..report.stats..")
        .should()
        .dependOnClassesThat()
        .resideInAnyPackage("..experiment.text..", "..report.document..", "..report.sections..")
        .orShould()
        .accessTargetWhere(
            JavaAccess.Predicates.targetOwner(JavaClass.Predicates.type(String.class))
                .and(JavaAccess.Predicates.target(HasName.Predicates.nameStartingWith("format"))))
        .check(CLASSES);
  }

  /** The coordinator also uses {@code ProcessMeter}, for a local server that has no worker. */
  @Test
  void runnerKnowsOnlyProtocolAndEntryPointsOfWorkers() {
    ArchRuleDefinition.noClasses()
        .that()
        .resideInAPackage("dev.socketbench.runner..")
        .should()
        .dependOnClassesThat(
            JavaClass.Predicates.resideInAPackage("dev.socketbench.worker..")
                .and(JavaClass.Predicates.resideOutsideOfPackage("..worker.protocol"))
                .and(
                    DescribedPredicate.not(
                        HasName.Predicates.nameMatching(
                            ".*\\.(WorkerMain|WireMain|UserClassLoader|ProcessMeter)"))))
        .check(CLASSES);
  }

  @Test
  void studiesDoNotDependOnEachOther() {
    SlicesRuleDefinition.slices()
        .matching("dev.socketbench.study.(*)..")
        .should()
        .notDependOnEachOther()
        .ignoreDependency(
            DescribedPredicate.alwaysTrue(),
            JavaClass.Predicates.resideInAPackage("..study.evidence"))
        .check(CLASSES);
  }
}
