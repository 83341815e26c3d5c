package e2e

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/rootline/rootline/trace"
)

func needSecurityManager(t *testing.T) {
	if kit, _ := jdkUnderTest(); kit.version >= 24 {
		t.Skip("JDK 24 removed the security manager")
	}
}

func TestJVMRecordsUnderASecurityManager(t *testing.T) {
	t.Parallel()
	needSecurityManager(t)
	p := compiled(t, `import com.sun.net.httpserver.HttpServer;
import java.net.*;
import java.nio.file.*;
import java.util.*;
public class App extends ClassLoader {
  static class Shelf { final List<String> books = new ArrayList<>(); }
  static class Full extends RuntimeException { int limit = 1; }
  public static class Plugin { public Plugin() {} }
  static int put(Shelf shelf, String book) { shelf.books.add(book); if (shelf.books.size() > 2) throw new Full(); return shelf.books.size(); }
  public static void main(String[] args) throws Exception {
    Shelf shelf = new Shelf();
    put(shelf, "a");
    Thread other = new Thread(() -> put(shelf, "b"));
    other.start();
    other.join();
    try { put(shelf, "c"); } catch (Full e) { System.out.println("full"); }
    byte[] code = Files.readAllBytes(Paths.get("App$Plugin.class"));
    new App().defineClass("App$Plugin", code, 0, code.length, App.class.getProtectionDomain()).getConstructor().newInstance();
    HttpServer server = HttpServer.create(new InetSocketAddress("127.0.0.1", 0), 0);
    server.createContext("/", exchange -> { exchange.sendResponseHeaders(204, -1); exchange.close(); });
    server.start();
    URL url = new URL("http://127.0.0.1:" + server.getAddress().getPort() + "/books");
    System.out.println(((HttpURLConnection) url.openConnection()).getResponseCode());
    server.stop(0);
    try { System.getProperty("user.home"); } catch (SecurityException e) { System.out.println("still denied"); }
  }
}`)
	require.NoError(t, os.WriteFile(filepath.Join(p.folder, "policy"), []byte(`grant {
  permission java.lang.RuntimePermission "createClassLoader"; permission java.lang.RuntimePermission "getProtectionDomain";
  permission java.net.SocketPermission "127.0.0.1", "listen,accept,connect";
};`), 0o644))
	r := p.undisturbed("java", "-Djava.security.manager", "-Djava.security.policy=policy", "App")
	assert.Equal(t, "full\n204\nstill denied\n", r.stdout)
	assert.Equal(t, "Shelf{books: []}", r.one("Shelf.<init>").Result)
	assert.Equal(t, []string{"1", "2", ""}, column(r.named(".put"), resultOf))
	assert.Equal(t, map[string]string{"shelf.books": `["a", "b"]`}, r.named(".put")[1].Changed)
	assert.Contains(t, r.named(".put")[2].Error, "limit: 1")
	assert.Equal(t, "Plugin{}", r.one("Plugin.<init>").Result)
	assert.Equal(t, "204", r.one("GET /books").Result)
	assert.Equal(t, "http_out", r.parent(r.one("GET /books")).Kind)
	assert.Empty(t, r.Notes)
}

func TestJVMGoesOnWhereASecurityManagerForbidsTheProbe(t *testing.T) {
	t.Parallel()
	needSecurityManager(t)
	p := scratch(t, "App.java", `public class App {
  int size = 3;
  static int measure(App app) { return app.size; }
  public static void main(String[] args) {
    if (System.getSecurityManager() == null) System.setSecurityManager(new Guard());
    System.out.println(measure(new App()));
  }
}`, "Guard.java", `public class Guard extends SecurityManager {
  public void checkPermission(java.security.Permission p) {
    if (p.getName().equals("accessDeclaredMembers") || p.getName().endsWith("/settings")) throw new SecurityException("no");
  }
}`).java(8)
	p.ok("javac", "-g", "App.java", "Guard.java")
	allow := "-Dunused"
	if kit, _ := jdkUnderTest(); kit.version >= 12 {
		allow = "-Djava.security.manager=allow"
	}
	r := p.record("--exclude", "Guard", "--", "java", allow, "App")
	assert.Equal(t, "3\n", r.stdout)
	assert.Equal(t, "3", r.one(".measure").Result)
	assert.Contains(t, r.one("App.<init>").Result, "the security manager forbids reading App")
	assert.Empty(t, r.where(func(s span) bool { return s.Kind == "call" && s.Ending != "" && s.Ending != "returned" }))

	// From the start it forbids reading the agent's settings too.
	r = p.record("--", "java", "-Djava.security.manager=Guard", "App")
	assert.Equal(t, "3\n", r.stdout)
	assert.Zero(t, r.code)
	assert.Contains(t, r.stderr, "was not recorded: java.lang.SecurityException: no")
}

func TestJVMMarksAGapWhereCallsAreLost(t *testing.T) {
	t.Parallel()
	r := compiled(t, `public class App {
  static int ran;
  static void visit(int[] box) { ran++; }
  static String later() { return "later"; }
  public static void main(String[] args) {
    visit(new int[1]);
    Deep.dive();
    System.out.println(later());
  }
}
class Deep {
  static void dive() {
    try { dive(); } catch (StackOverflowError e) { }
    if (App.ran < 200) App.visit(new int[] {App.ran});
  }
}`).record("--exclude", "Deep", "--", "java", "-Xint", "App")
	assert.Equal(t, "later\n", r.stdout)
	assert.Less(t, len(r.named(".visit")), 200)
	assert.Equal(t, "App.main", r.parent(r.one(".later")).Name)
	assert.Empty(t, r.where(func(s span) bool { return s.Ending == "running" }))
	gaps := slices.DeleteFunc(slices.Clone(r.Notes), func(n trace.Note) bool { return n.Kind != trace.Gap })
	require.Len(t, gaps, 1)
	assert.Contains(t, r.stderr, "some calls in a JVM were lost, as a thread's stack was nearly full")
	assert.GreaterOrEqual(t, gaps[0].Time, r.node(r.named(".visit")[0]).End())
	assert.Greater(t, gaps[0].Until, gaps[0].Time)
	assert.Less(t, gaps[0].Until, r.node(r.one(".later")).End(), "what comes after the loss is outside the gap")
}

func TestJVMAMethodThatIsTooLargeCountsAsLostOnlyIfItRuns(t *testing.T) {
	t.Parallel()
	// The method has room for the probe that says that it has run, and for no other.
	p := compiled(t, "public class App {\nstatic int huge(int n) {"+strings.Repeat("n++;", 21_840)+"return n; }\n"+
		"public static void main(String[] args) { System.out.println(args.length > 0 ? huge(0) : 0); }}")
	isUnrecorded := func(n trace.Note) bool { return n.Kind == trace.Unrecorded }
	assert.False(t, slices.ContainsFunc(p.record("--", "java", "App").Notes, isUnrecorded))
	r := p.record("--", "java", "App", "call")
	assert.Equal(t, "21840\n", r.stdout)
	assert.True(t, slices.ContainsFunc(r.Notes, isUnrecorded))
	assert.Contains(t, r.stderr, "App.huge is too large to be recorded at all")
}

func TestJVMNamesAHookThatFails(t *testing.T) {
	t.Parallel()
	// The class has the name of Logback's, but not its method's parameter.
	p := scratch(t, "Logger.java", "package ch.qos.logback.classic; public class Logger { public void callAppenders() {} }", "App.java", `public class App {
  static int after() { return 7; }
  public static void main(String[] args) { new ch.qos.logback.classic.Logger().callAppenders(); System.out.println(after()); }
}`).java(8)
	p.ok("javac", "-d", ".", "App.java", "Logger.java")
	path := filepath.Join(t.TempDir(), "run.rootline")
	out := p.plain(rootline, "run", "--out", path, "--", "java", "App")
	assert.Equal(t, "7\n", out.stdout)
	assert.Contains(t, p.must(rootline, "tree", path), "App.after() -> 7")
	const note = "the probe's hook on ch.qos.logback.classic.Logger.callAppenders failed"
	assert.Contains(t, out.stderr, note)
	p.must("cp", path, "copy.rootline")
	compared := p.plain(rootline, "diff", path, "copy.rootline")
	assert.Contains(t, compared.stdout, note)
	assert.Equal(t, 1, compared.code, "what was not recorded is not known to have held")
}
