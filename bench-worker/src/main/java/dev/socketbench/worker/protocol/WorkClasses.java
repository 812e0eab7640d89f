package dev.socketbench.worker.protocol;

import dev.socketbench.experiment.plan.Axis;
import dev.socketbench.experiment.plan.Hosts;
import dev.socketbench.experiment.plan.Plan;
import dev.socketbench.experiment.plan.SettingValues;
import dev.socketbench.experiment.plan.Sweep;
import dev.socketbench.experiment.text.BadInputException;
import dev.socketbench.experiment.text.TextUtils;
import java.io.File;
import java.lang.reflect.Modifier;
import java.net.URLClassLoader;
import java.util.List;
import java.util.concurrent.Callable;

/** Loads the {@code --work} classes: in the coordinator to validate them, and in the server. */
public final class WorkClasses {
  private WorkClasses() {}

  /**
   * Loads and validates the {@code --work} class {@code className} without initializing it. The
   * class sees only the JDK and {@code classPath}, so its Netty or Jackson cannot conflict with
   * socketbench's. A class that is not in {@code classPath} is loaded by the context class loader,
   * as for a study or a test that calls the Java API.
   *
   * @param userLoader the class loader of {@code classPath}
   * @throws UnsupportedClassVersionError if the class was compiled for a later Java version
   */
  public static Class<?> loadWorkClass(
      UserClassPath classPath, String className, ClassLoader userLoader) {
    String resourceName = className.replace('.', '/') + ".class";
    boolean isOnUserClassPath = userLoader.getResource(resourceName) != null;
    try {
      Class<?> workClass =
          Class.forName(
              className,
              false,
              isOnUserClassPath ? userLoader : Thread.currentThread().getContextClassLoader());
      if (!Runnable.class.isAssignableFrom(workClass)
          && !Callable.class.isAssignableFrom(workClass)) {
        throw new BadInputException(className + " must implement Runnable or Callable");
      } else if (!Modifier.isPublic(workClass.getModifiers())
          || Modifier.isAbstract(workClass.getModifiers())) {
        throw new BadInputException(className + " must be a public class, and not abstract");
      }
      var _ = workClass.getConstructor();
      return workClass;
    } catch (ClassNotFoundException e) {
      throw new BadInputException(
          "no class "
              + TextUtils.quoteValue(className)
              + " was found"
              + suggestFix(classPath, resourceName, userLoader));
    } catch (NoSuchMethodException e) {
      throw new BadInputException(className + " needs a public constructor with no arguments");
    } catch (UnsupportedClassVersionError e) {
      throw e;
    } catch (LinkageError e) {
      throw new BadInputException(
          className
              + " cannot be loaded ("
              + e
              + "); check its name, and that --class-path has its libraries");
    }
  }

  private static String suggestFix(
      UserClassPath classPath, String resourceName, ClassLoader userLoader) {
    for (String directory : List.of("BOOT-INF", "WEB-INF")) {
      if (userLoader.getResource(directory + "/classes/" + resourceName) != null
          || userLoader.getResource(directory + "/lib/") != null) {
        return ": java -cp cannot load the classes of a Spring Boot jar or a war; extract it with 'unzip FILE -d app', and give --class-path 'app/%1$s/classes%2$sapp/%1$s/lib/*'"
            .formatted(directory, File.pathSeparator);
      }
    }
    return "; give its full name, such as com.example.Query or com.example.Outer$Query, and "
        + (classPath.entries().isEmpty()
            ? "its jar or directory with --class-path"
            : "check that --class-path has its jar, or the directory that holds its package");
  }

  /** Throws if a {@code --work} class of {@code plan} is missing or invalid. */
  public static void validateWorkClasses(UserClassPath classPath, Plan plan) {
    ClassLoader loader =
        new URLClassLoader(classPath.toUrls(), ClassLoader.getPlatformClassLoader());
    for (Sweep sweep : plan.listSweeps()) {
      SettingValues settingValues = sweep.values();
      for (String className : settingValues.listValues(Axis.WORK)) {
        try {
          if (!Axis.WORK.getDefaults().contains(className)) {
            var _ = loadWorkClass(classPath, className, loader);
          }
        } catch (BadInputException e) {
          throw settingValues.createValidationError(Axis.WORK, String.valueOf(e.getMessage()));
        } catch (UnsupportedClassVersionError e) {
          // A server on another JDK may be able to load it, and checks it again.
          if (!settingValues.hasSetting(Axis.JAVA)
              && !settingValues.hasSetting(Axis.SERVER_JAVA)
              && !Hosts.of(plan).hasRemoteHost()) {
            String reason =
                " was compiled for a later Java than this one; give that JDK's home with --java";
            throw settingValues.createValidationError(Axis.WORK, className + reason);
          }
        }
      }
    }
  }
}
