import java.nio.file.Files;
import java.nio.file.Paths;

/** Has JavaCPP load the native libraries of the classes named, and prints what the process then has mapped. */
public class LoadAndList {
  public static void main(String[] classes) throws Exception {
    for (String name : classes) org.bytedeco.javacpp.Loader.load(Class.forName(name));
    Files.readAllLines(Paths.get("/proc/self/maps")).forEach(System.out::println);
    // The libraries would ask the driver to clean up.
    Runtime.getRuntime().halt(0);
  }
}
