package jvm

import (
	"encoding/hex"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/rootline/rootline/internal/testenv"
	"github.com/rootline/rootline/probes/batch"
	"github.com/rootline/rootline/probes/batch/batchtest"
	"github.com/rootline/rootline/trace"
)

// These tests run parts of the agent with no collector, from the small programs in testdata.

const builtJar = "built/" + jarName

// jdkTool returns a command of the JDK in ROOTLINE_TEST_JDK, or else of the JDK on PATH.
func jdkTool(name string, args ...string) *exec.Cmd {
	if home := os.Getenv("ROOTLINE_TEST_JDK"); home != "" {
		name = filepath.Join(home, "bin", name)
	}
	return exec.Command(name, args...)
}

// A harness is a compiled program that calls the agent's classes.
type harness struct{ folder, class string }

func compileHarness(t *testing.T, class, moreSource string) harness {
	_, err := os.Stat(builtJar)
	testenv.Need(t, err)
	testenv.Need(t, jdkTool("javac").Err)
	folder := t.TempDir()
	// With this file the agent only gains its access to memory, and records nothing.
	require.NoError(t, os.WriteFile(filepath.Join(folder, forkServerName), nil, 0o644))
	more := filepath.Join(folder, "More.java")
	require.NoError(t, os.WriteFile(more, []byte(moreSource), 0o644))
	output, err := jdkTool("javac", "-cp", builtJar, "-d", folder, "testdata/"+class+".java", more).CombinedOutput()
	require.NoError(t, err, "%s", output)
	return harness{folder, class}
}

// run gives the program some lines of input, and returns its lines of output.
func (h harness) run(t *testing.T, input []string, options ...string) []string {
	java := jdkTool("java", append(options, "-javaagent:"+builtJar+"="+h.folder, "-cp", h.folder, h.class)...)
	var stderr strings.Builder
	java.Stdin, java.Stderr = strings.NewReader(strings.Join(input, "\n")), &stderr
	output, err := java.Output()
	require.NoError(t, err, stderr.String())
	return strings.Split(strings.TrimSpace(string(output)), "\n")
}

// A reading is what the agent's value reader makes of one object.
type reading struct {
	trace.Value
	fingerprint string
	isMutable   bool
}

func readValues(t *testing.T, reader harness, input ...string) (readings []reading) {
	for _, line := range reader.run(t, input) {
		columns := strings.Fields(line)
		encoded, err := hex.DecodeString(columns[0])
		require.NoError(t, err)
		readings = append(readings, reading{batch.Rules(nil).ParseValue(encoded), columns[1], columns[2] == "true"})
	}
	require.Len(t, readings, len(input))
	return readings
}

func TestTheAgentCutsValuesAsTheVectorsSay(t *testing.T) {
	t.Parallel()
	vectors := batchtest.Values(t, batchtest.JVM)
	var input []string
	var classes strings.Builder
	for _, vector := range vectors {
		input = append(input, fmt.Sprintf("%s %d", vector.Shape, vector.Size))
		if vector.Shape == "fields" {
			fmt.Fprintf(&classes, "class Fields%d {", vector.Size)
			for field := range vector.Size {
				fmt.Fprintf(&classes, " int f%d;", field)
			}
			classes.WriteString(" }\n")
		}
	}
	for i, read := range readValues(t, compileHarness(t, "ReadValues", classes.String()), input...) {
		vector, value, shown := vectors[i], read.Value, 0
		switch vector.Shape {
		case "nested", "linked":
			for ; len(value.Items) == 1; value = value.Items[0].Value {
				shown++
			}
			assert.Equal(t, vector.Shown, shown, input[i])
			continue
		case "inner-text":
			require.Len(t, value.Items, 1)
			value = value.Items[0].Value
		}
		assert.Equal(t, vector.Shown, len(value.Text)+len(value.Items), input[i])
		assert.EqualValues(t, vector.Size-vector.Shown, value.More, input[i])
	}
}

func TestTheAgentReadsValuesWithoutRunningThem(t *testing.T) {
	t.Parallel()
	examples := []struct {
		name, shown string
		isMutable   bool
	}{
		{"null", "null", false},
		{"float", "0.1", false},
		{"decimal", "19.90", false},
		{"big", "-1180591620717411303424", false},
		{"unicode", `"naïve €"`, false},
		{"builder", `"abc"`, true},
		{"enum", "DayOfWeek.MONDAY", false},
		{"time", "2020-01-02T03:04:00", false},
		{"date", "1970-01-01T00:00:01Z", true},
		{"uuid", "00000000-0000-0001-0000-000000000002", false},
		{"atomic", "7", true},
		{"optional", "Optional[1]", false},
		{"ints", "[1, 2]", true},
		{"other-ints", "[2, 1]", true},
		{"set", "set[1, 2]", true},
		{"empty", "[]", false},
		{"lambda", "<lambda>", false},
		{"money", `Money{cents: 1990, currency: "EUR"}`, false},
		{"cart", `Cart{items: ["tea"], total: <Money>}`, true},
		{"cycle", "Link{next: <Link>}", true},
		{"trap", "Trap{loads: 0}", true},
	}
	var names []string
	for _, example := range examples {
		names = append(names, example.name)
	}
	// The second half of the readings are of new objects in the same states.
	readings := readValues(t, compileHarness(t, "ReadValues", ""), append(names, names...)...)
	fingerprints := map[string]bool{}
	for i, example := range examples {
		assert.Equal(t, example.shown, readings[i].String(), example.name)
		assert.Equal(t, example.isMutable, readings[i].isMutable, example.name)
		assert.Equal(t, readings[i].fingerprint, readings[len(examples)+i].fingerprint, example.name)
		fingerprints[readings[i].fingerprint] = true
	}
	assert.Len(t, fingerprints, len(examples), "different values have different fingerprints")
}

// countCalls returns how many calls some records send, and how many they only count.
func countCalls(t *testing.T, records []byte) (sent, counted int) {
	for in := batch.NewReader(records); in.Left() > 0; require.False(t, in.Failed()) {
		kind := batch.Kind(in.Byte())
		lastNumber := in.Uint()
		for _, code := range batch.Layouts[kind].Codes {
			switch code {
			case 'u', 'p', 'i':
				lastNumber = in.Uint()
			case 's':
				in.Bytes()
			case 'l':
				for range in.Count() {
					in.Operand()
				}
			default:
				in.Operand()
			}
		}
		if kind == batch.Call {
			sent++
		}
		if kind == batch.Count {
			counted += int(lastNumber)
		}
	}
	return sent, counted
}

func TestTheAgentSpendsTheBudgetAsTheVectorsSay(t *testing.T) {
	t.Parallel()
	vectors := batchtest.Budgets(t, batchtest.JVM)
	input, totals := make([]string, len(vectors)), make([]int, len(vectors))
	for i, vector := range vectors {
		input[i] = strconv.Itoa(vector.Budget)
		for _, run := range vector.Runs {
			input[i] += fmt.Sprintf(" %d %s", run.Calls, run.Behavior)
			totals[i] += run.Calls
		}
	}
	output := compileHarness(t, "SpendBudget", "").run(t, input)
	require.Len(t, output, len(vectors))
	for i, vector := range vectors {
		records, err := hex.DecodeString(output[i])
		require.NoError(t, err)
		sent, counted := countCalls(t, records)
		assert.Equal(t, vector.Sent, sent, input[i])
		assert.Equal(t, totals[i]-vector.Sent, counted, input[i])
	}
}

func TestIdentitiesSurviveEachGarbageCollector(t *testing.T) {
	t.Parallel()
	tracker := compileHarness(t, "TrackObjects", "")
	for _, flags := range []string{
		"-XX:+UseSerialGC", "-XX:+UseParallelGC", "-XX:+UseG1GC", "-XX:+UseG1GC -XX:-UseCompressedOops", "-XX:+UseZGC", "-XX:+UseShenandoahGC",
	} {
		// The heap is large enough for the program's own calls of System.gc to be the only collections.
		options := append(strings.Fields(flags), "-Xms512m", "-Xmx512m")
		version, err := jdkTool("java", append(options, "-version")...).CombinedOutput()
		var major int
		if match := javaVersion.FindSubmatch(version); match != nil {
			major, _ = strconv.Atoi(string(match[2]))
		}
		// Before JDK 16 the agent does not follow the moves of a concurrent collector.
		isConcurrent := strings.Contains(flags, "ZGC") || strings.Contains(flags, "Shenandoah")
		if isConcurrent && (err != nil || major < 16) {
			t.Logf("%s is left out on this JDK", flags)
			continue
		}
		assert.Equal(t, []string{"first=1 last=1000 hashed=0 changed=0 retained=0 reused=0"}, tracker.run(t, nil, options...), flags)
	}
}
