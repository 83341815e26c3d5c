package e2e

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// stepsOf gives each of a call's steps as its line and its locals.
func stepsOf(s span) (steps []string) {
	for _, step := range s.Steps {
		text := fmt.Sprint(step.Line)
		if step.Omitted > 0 {
			text = fmt.Sprint("omitted ", step.Omitted)
		}
		for _, name := range slices.Sorted(maps.Keys(step.Locals)) {
			text += " " + name + "=" + step.Locals[name]
		}
		steps = append(steps, text)
	}
	return steps
}

func zooming(names ...string) (flags []string) {
	for _, name := range names {
		flags = append(flags, "--zoom", name)
	}
	return append(flags, "--")
}

// expectZoomed checks what the programs of all runtimes have in common: spin adds up 1,000 numbers, login passes a secret
// through a local with an innocent name, hot is called 3,000 times, and only the last goes another way.
func (r *recorded) expectZoomed() {
	r.t.Helper()
	spin := r.one(".spin")
	steps := stepsOf(spin)
	require.Len(r.t, steps, 201)
	assert.Regexp(r.t, `^omitted 180\d .*sum=\d+$`, steps[100])
	assert.Contains(r.t, strings.Join(steps[197:], "\n"), "sum=499500")

	assert.Regexp(r.t, `raw=<secret.*\n.*password=<secret`, strings.Join(stepsOf(r.one(".login")), "\n"))
	assert.NotContains(r.t, fmt.Sprint(r.one(".login")), "canary")

	hot := r.named(".hot")
	require.Len(r.t, hot, 101)
	assert.Contains(r.t, strings.Join(stepsOf(hot[100]), "\n"), "next=3000", "a call over the budget")
	assert.Empty(r.t, r.one(".untouched").Steps)

	assert.Regexp(r.t, `(?m)^ +\d+  +sum \+= i;? +\| sum=1$`, r.stderr, "a run in which nothing failed shows steps")
	assert.Contains(r.t, r.stderr, "Note: --zoom absent did nothing: no function of that name ran")
	assert.Equal(r.t, 1, strings.Count(r.stderr, "Note:"), r.stderr)
	assert.LessOrEqual(r.t, len(r.must(rootline, "diagnose", r.path, "--max-chars", "3000")), 3000)

	focus := fmt.Sprint("#", spin.ID)
	assert.Regexp(r.t, `… 180\d steps not kept`, r.must(rootline, "tree", r.path, "--focus", focus, "--max-chars", "0"))
	small := r.must(rootline, "tree", r.path, "--focus", focus, "--max-chars", "1500")
	assert.LessOrEqual(r.t, len(small), 1500)
	assert.Regexp(r.t, `(?s)sum=0\n.*… 19\d\d steps: tree --focus '`+focus+`' --max-chars 0\n.*sum=499500\n`, small)
}

// expectSameWithAllZoomed has every function that a command runs zoomed.
func (p place) expectSameWithAllZoomed(command ...string) {
	p.t.Helper()
	before := p.record(append([]string{"--"}, command...)...)
	var names []string
	for _, f := range before.Functions() {
		// An empty function has no line to go to.
		if len(before.node(before.named(f.Name)[0]).Path()) > 1 {
			names = append(names, f.Name)
		}
	}
	require.Greater(p.t, len(names), 5)
	r := p.record(append(zooming(names...), command...)...)
	assert.Equal(p.t, before.stdout, r.stdout)
	assert.Equal(p.t, before.code, r.code)
	assert.NotContains(p.t, r.stderr, "Note:")
	stepped := column(r.where(func(s span) bool { return s.Steps != nil }), nameOf)
	assert.Subset(p.t, stepped, names)
}

const zoomedPython = `import weakref

class Cart:
    def __init__(self):
        self.name, self.total = "a", 0

    def __repr__(self):
        raise SystemExit("the probe ran the program's code")

    def add(self, prices):
        seen = []
        for price in prices:
            if price > 0:
                self.total += price
            seen.append(price)
        return len(seen)

def outer(n):
    def inner():
        nonlocal n
        n += 1
        yield n
        doubled = [x * 2 for x in (n, 5)]
        raise ValueError(doubled.pop())
    try:
        list(inner())
    except ValueError:
        cart = Cart()
    gone = weakref.ref(cart)
    cart = None
    return gone() is None

def spin():
    sum = 0
    for i in range(1000):
        sum += i
    return sum

def login():
    raw = "-".join(["hunter2", "can" + "ary"])
    password = raw
    return password

def hot(n):
    next = n + 1
    if next == 3000:
        return 0
    return next

def untouched():
    return 1

print(Cart().add([3, -1]), outer(1), spin(), len(login()), untouched())
for n in range(3000):
    hot(n)
`

func TestPythonZoomsInOnAFunction(t *testing.T) {
	t.Parallel()
	p := scratch(t, "shop/pay.py", zoomedPython, "main.py", "import shop.pay\n").python()
	r := p.record(append(zooming("Cart.add", "shop.pay.outer.<locals>.inner", "pay.outer", "spin", "login", "hot", "absent"), "python", "main.py")...)
	assert.Equal(t, "2 True 499500 14 1\n", r.stdout, r.stderr)
	r.expectZoomed()
	assert.Equal(t, []string{
		"11 seen=[]", "12 price=3", "13", "14 self=Cart{total: 3, …+1}", "15 seen=[3]", "12 price=-1", "13", "15 seen=[3, -1]", "12", "16",
	}, stepsOf(r.one("Cart.add")))
	assert.Equal(t, []string{"21 n=2", "22", "23 doubled=[4, 10]", "24 doubled=[4]"}, stepsOf(r.one(".inner")))
	assert.Contains(t, stepsOf(r.one("pay.outer")), "26 n=2")
}

func TestPythonKeepsTheStepsOfACallThatIsKilled(t *testing.T) {
	t.Parallel()
	p := scratch(t, "main.py", "import os\ndef die():\n    how = 9\n    os.kill(os.getpid(), how)\ndie()\n").python()
	assert.Equal(t, []string{"3 how=9", "4"}, stepsOf(p.record("--zoom", "die", "--", "python", "main.py").one(".die")))
}

func TestPythonReportOfAFailureHasTheZoomedLines(t *testing.T) {
	t.Parallel()
	p := scratch(t, "main.py", "def share(total, heads):\n    left = heads - 2\n    return total / left\nshare(8, 4)\nshare(6, 2)\n").python()
	r := p.record("--zoom", "share", "--", "python", "main.py")
	assert.Regexp(t, `Line by line\n.*share\(total=6, heads=2\).*\n +2  left = heads - 2 +\| left=0\n`, r.stderr)
}

const zoomedJava = `package shop;

import java.lang.ref.WeakReference;
import java.util.*;

public class Pay {
    static class Cart {
        String name = "a";
        long total;

        public String toString() { throw new Error("the probe ran the program's code"); }

        int add(int[] prices, double rate) {
            List<Integer> seen = new ArrayList<>();
            for (int price : prices) {
                if (price > 0) {
                    double taxed = price * rate;
                    total += taxed;
                    taxed = 0;
                }
                seen.add(price);
            }
            return seen.size();
        }
    }

    static boolean frees() {
        Object big = new Object();
        WeakReference<Object> gone = new WeakReference<>(big);
        System.gc();
        return gone.get() == null;
    }

    static int spin() {
        int sum = 0;
        for (int i = 0; i < 1000; i++) {
            sum += i;
        }
        return sum;
    }

    static String login() {
        String raw = String.join("", "hunter2-can", "ary");
        String password = raw;
        return password;
    }

    static int hot(int n) {
        int next = n + 1;
        if (next == 3000) {
            return 0;
        }
        return next;
    }

    static int untouched() { return 1; }

    public static void main(String[] args) {
        System.out.println(new Cart().add(new int[] {3, -1}, 1.5) + " " + frees() + " " + spin() + " " + login().length() + " " + untouched());
        for (int n = 0; n < 3000; n++) {
            hot(n);
        }
    }
}
`

func TestJVMZoomsInOnAMethod(t *testing.T) {
	t.Parallel()
	p := scratch(t, "src/shop/Pay.java", zoomedJava).java(8)
	java := []string{"java", "-cp", "out", "shop.Pay"}
	p.ok("sh", "-c", "mkdir out && javac -g -d out src/shop/Pay.java")
	r := p.record(append(zooming("Pay$Cart.add", "shop.Pay.frees", "Pay.spin", "login", "hot", "absent"), java...)...)
	assert.Equal(t, p.ok(java...), r.stdout, r.stderr)
	r.expectZoomed()
	assert.Equal(t, []string{
		"14 seen=[]", "15 price=3", "16", "17 taxed=4.5", "18 this=Cart{total: 4, …+1}", "19 taxed=0.0", "21 seen=[3]",
		"15 price=-1", "16", "21 seen=[3, -1]", "15", "23",
	}, stepsOf(r.one("Cart.add")))

	p.ok("javac", "-d", "out", "src/shop/Pay.java")
	r = p.record(append(zooming("login"), java...)...)
	assert.Equal(t, []string{"43", "44", "45"}, stepsOf(r.one(".login")))
	assert.Contains(t, r.stderr, "Note: shop.Pay.login has no locals: its class was compiled without -g")
}

func TestJVMBehavesTheSameZoomed(t *testing.T) {
	t.Parallel()
	javaZoo(t).expectSameWithAllZoomed(zooProgram("Calls")...)
}

const zoomedGo = `package pay

import (
	"runtime"
	"strings"
	"time"
)

type Cart struct {
	name  string
	total int
}

func (c *Cart) Add(prices []int) int {
	var seen []int
	for _, price := range prices {
		if half := price / 2; half > 0 {
			seen := half
			c.total += seen
			seen++
		}
		seen = append(seen, price)
	}
	return len(seen)
}

func Kinds[T any](v any, base T) (n int) {
	switch v := v.(type) {
	case int:
		const base = 2
		n = v * base
	}
	func() {
		n++
	}()
	return n
}

func Frees() bool {
	gone, big := make(chan bool, 1), new([64]int)
	runtime.SetFinalizer(big, func(*[64]int) { gone <- true })
	runtime.GC()
	select {
	case freed := <-gone:
		return freed
	case <-time.After(10 * time.Second):
		return false
	}
}

func spin() int {
	sum := 0
	for i := 0; i < 1000; i++ {
		sum += i
	}
	return sum
}

func login() string {
	raw := strings.Join([]string{"hunter2-can", "ary"}, "")
	password := raw
	return password
}

func hot(n int) int {
	next := n + 1
	if next == 3000 {
		return 0
	}
	return next
}

func untouched() int { return 1 }

func Rest() int {
	for n := 0; n < 3000; n++ {
		hot(n)
	}
	return spin() + len(login()) + untouched()
}
`

func zoomedShop(t *testing.T, pay string) place {
	return scratch(t, "go.mod", "module example.com/zoomed\n\ngo 1.22\n", "pay/pay.go", pay,
		"other/other.go", "package other\n\nfunc One() int { return 1 }\n", "main.go", `package main

import ("example.com/zoomed/other"; "example.com/zoomed/pay")

func main() { print(new(pay.Cart).Add([]int{6, -1}), pay.Kinds(4, "x"), pay.Frees(), pay.Rest(), other.One(), "\n") }
`).by(woven)
}

var compiledPackage = regexp.MustCompile(`/compile -o .* -p (\S+)`)

func (r *recorded) compiled() (packages []string) {
	for _, match := range compiledPackage.FindAllStringSubmatch(r.stderr, -1) {
		packages = append(packages, match[1])
	}
	return packages
}

func TestWovenCodeZoomsInOnAFunction(t *testing.T) {
	t.Parallel()
	p := zoomedShop(t, zoomedGo)
	names := zooming("pay.(*Cart).Add", "example.com/zoomed/pay.Kinds", "pay.Kinds.func1", "Frees", "pay.spin", "login", "hot", "absent")
	r := p.record(append(names, "go", "run", ".")...)
	assert.Contains(t, r.stderr, "29true4995151\n")
	r.expectZoomed()
	assert.Equal(t, []string{
		"15 seen=nil", "16 price=6", "17 half=3", "18 seen=3", "19 c={total: 3, …+1}", "20 seen=4", "22 seen=[6]",
		"16 price=-1", "17 half=0", "22 seen=[6, -1]", "24",
	}, stepsOf(r.one(".Add")))
	assert.Equal(t, []string{"28", "29 v=4", "30", "31 n=8", "33 n=9", "36"}, stepsOf(r.one("pay.Kinds")))
	assert.Equal(t, []string{"34 n=9"}, stepsOf(r.one("Kinds.func1")))

	for _, flag := range []string{"-gcflags=-l", "-gcflags=example.com/...=-l", "-gcflags=./...=-l"} {
		assert.NotEmpty(t, p.record("--zoom", "pay.spin", "--", "go", "run", flag, ".").one(".spin").Steps, flag)
	}
}

func TestWovenCodeComesFromTheCacheUnlessItIsZoomed(t *testing.T) {
	t.Parallel()
	p, command := zoomedShop(t, zoomedGo), []string{"go", "run", "-x", "."}
	require.Contains(t, p.record(append(zooming(), command...)...).compiled(), "example.com/zoomed/other")
	assert.Equal(t, []string{"example.com/zoomed/pay", "main"}, p.record(append(zooming("spin"), command...)...).compiled())
	later := p.record(append(zooming(), command...)...)
	assert.Empty(t, later.compiled())
	assert.Empty(t, later.one(".spin").Steps)
}

func TestWovenCodeFallsBackWhereItCannotBeZoomed(t *testing.T) {
	t.Parallel()
	const line = "\tsum := 0\n"
	r := zoomedShop(t, strings.Replace(zoomedGo, line, "\tsum, _rlStep := 0, 0; _ = _rlStep\n", 1)).record("--zoom", "spin", "--", "go", "run", ".")
	assert.Equal(t, "499500", r.one(".spin").Result)
	assert.Contains(t, r.stderr, "Note: example.com/zoomed/pay has no steps, as it could not be built with --zoom")

	r = zoomedShop(t, strings.Replace(zoomedGo, line, "\tsum, idle := 0, 0\n", 1)).record("--zoom", "spin", "--", "go", "run", ".")
	assert.Contains(t, r.stderr, "declared and not used: idle")
	assert.Equal(t, 1, r.code)
}

func TestWovenCodeBehavesTheSameZoomed(t *testing.T) {
	t.Parallel()
	in(t, "zoo").by(woven).expectSameWithAllZoomed("go", "run", "./syntax")
}

func TestUprobesSayThatTheyCannotZoom(t *testing.T) {
	t.Parallel()
	r := shop(t).by(uprobes).record("--zoom", "pay.Fee", "--", "go", "run", ".")
	assert.Empty(t, r.one(".Fee").Steps)
	assert.Contains(t, r.stderr, "Note: --zoom pay.Fee did nothing: uprobes cannot see lines or locals")
}
