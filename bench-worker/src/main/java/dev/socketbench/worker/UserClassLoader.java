package dev.socketbench.worker;

import dev.socketbench.worker.protocol.UserClassPath;
import java.io.File;
import java.io.IOException;
import java.net.URL;
import java.net.URLClassLoader;
import java.util.Enumeration;
import org.jspecify.annotations.Nullable;

/**
 * The system class loader of a worker that has a {@code --class-path}. It sees the JDK and those
 * entries, as under {@code java -cp}. The threads of fork-join pools, {@code getSystemResource} and
 * the JDK's own service lookups all use the system class loader, whatever the caller's is.
 */
public final class UserClassLoader extends URLClassLoader {
  static {
    registerAsParallelCapable();
  }

  /**
   * Called by the JVM, for {@code -Djava.system.class.loader}.
   *
   * @param applicationLoader the JDK's own system class loader, which loads socketbench
   */
  public UserClassLoader(ClassLoader applicationLoader) {
    super(
        UserClassPath.ofThisWorker().orElseThrow().toUrls(),
        new JdkOnlyClassLoader(applicationLoader));
  }

  /** Called by the JVM, with the jar of each {@code -javaagent}. */
  void appendToClassPathForInstrumentation(String path) throws IOException {
    addURL(new File(path).toURI().toURL());
  }

  /**
   * Hides socketbench's class path, except for the main class that the launcher asks for. The
   * application loader stays an ancestor, because it defines JDK modules that provide services.
   */
  private static final class JdkOnlyClassLoader extends ClassLoader {
    static {
      registerAsParallelCapable();
    }

    JdkOnlyClassLoader(ClassLoader applicationLoader) {
      super(applicationLoader);
    }

    @Override
    protected Class<?> loadClass(String name, boolean resolve) throws ClassNotFoundException {
      return name.equals(WorkerMain.class.getName())
          ? WorkerMain.class
          : getPlatformClassLoader().loadClass(name);
    }

    @Override
    public @Nullable URL getResource(String name) {
      return getPlatformClassLoader().getResource(name);
    }

    @Override
    public Enumeration<URL> getResources(String name) throws IOException {
      return getPlatformClassLoader().getResources(name);
    }
  }
}
