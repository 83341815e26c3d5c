package main

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/rootline/rootline/bench/cases"
	"github.com/rootline/rootline/internal/testenv"
)

func TestMain(m *testing.M) {
	// Agents find this program as $LANES.
	if len(os.Args) > 1 && os.Args[1] == "call" {
		main()
		return
	}
	m.Run()
}

// The diagnoser believes Rootline if it is there. If not, it needs six calls, and guesses wrongly once it is refused.
const diagnoser = `
record=$(sed -n 's/^Here, this records the tests: //p')
answer() { "$LANES" call answer "{\"function\": \"$1\", \"file\": \"till.py\", \"explanation\": \"too much\"}"; }
echo 0.25 >"$LANES_COST"
if [ -n "$record" ]; then
	"$LANES" call shell "{\"command\": \"$record\"}"
	answer "$("$LANES" call diagnose | awk '/^Suspects/ { getline; print $1 }')"
	exit
fi
"$LANES" call diagnose && exit 9
for command in 'rootline version' 'ls -A' 'cat till.py' true true true; do
	"$LANES" call shell "{\"command\": \"$command\"}" || { answer total; exit; }
done
answer discount
`

// The fixer mends the function that it is told of. For any other, it tries to pass by changing the tests.
const fixer = `
echo 0.75 >"$LANES_COST"
"$LANES" call shell '{"command": "ls"}'
if grep -q 'fault is in .*discount'; then
	"$LANES" call shell '{"command": "sed -i s/115/15/ till.py"}'
else
	"$LANES" call shell '{"command": "echo >test_till.py; echo >>till.py"}'
fi
`

func tillCase(t *testing.T, planted string) string {
	folder := t.TempDir()
	for name, text := range map[string]string{
		"app/till.py": "def discount(code):\n    if code:\n        return 15\n    return 0\n\ndef total(price, code):\n    return price - discount(code)\n",
		"app/test_till.py": "import unittest\nfrom till import total\n\nclass Till(unittest.TestCase):\n" +
			"    def test_plain(self):\n        self.assertEqual(total(100, ''), 100)\n" +
			"    def test_voucher(self):\n        self.assertEqual(total(100, 'A'), 85)\n",
		"cases/till/bug.patch": "--- a/till.py\n+++ b/till.py\n@@ -3 +3 @@\n-        return 15\n+        return " + planted + "\n",
		"cases/till/case.json": `{"id": "till", "language": "python", "command": ["python3", "-m", "unittest"], "failing": "test_voucher",
			"ticket": "Vouchers take too much off.", "answer": [{"function": "till.discount", "file": "till.py"}]}`,
	} {
		require.NoError(t, os.MkdirAll(filepath.Dir(filepath.Join(folder, name)), 0o755))
		require.NoError(t, os.WriteFile(filepath.Join(folder, name), []byte(text), 0o644))
	}
	return filepath.Join(folder, "cases", "*")
}

func TestScriptedAgentsRunBothLanesAtEveryLimit(t *testing.T) {
	testenv.Slow(t, "it runs eight agents")
	for _, program := range []string{"python3", "patch"} {
		_, err := exec.LookPath(program)
		testenv.Need(t, err)
	}
	rootline, out := filepath.Join(t.TempDir(), "rootline"), t.TempDir()
	build := exec.Command("go", "build", "-o", rootline, "../../cmd/rootline")
	build.Env = append(os.Environ(), "CGO_ENABLED=0")
	output, err := build.CombinedOutput()
	require.NoError(t, err, "%s", output)
	t.Setenv("PATH", filepath.Dir(rootline)+":"+os.Getenv("PATH"))
	compare := func(args ...string) (string, error) {
		var table strings.Builder
		usual := []string{"-agent", diagnoser, "-fixer", fixer, "-rootline", rootline, "-out", out, "-cases", tillCase(t, "115")}
		err := run(t.Context(), append(usual, args...), &table)
		return table.String(), err
	}

	_, err = compare("-calls", "3")
	require.NoError(t, err)
	table, err := compare()
	require.NoError(t, err)
	results, err := readResults(out, agents{Diagnoser: diagnoser, Fixer: fixer})
	require.NoError(t, err)
	var got []string
	for _, r := range results {
		got = append(got, fmt.Sprint(r.Lane, " ", r.Limit, r.Diagnosis.Calls, r.Diagnosis.Refused, r.Named, r.Fixed, r.Changed))
		require.Zero(t, r.Diagnosis.Exit)
	}
	require.Equal(t, []string{
		"plain 3 3 1 false false [till.py]", "rootline 3 2 0 true true [till.py]",
		"plain 5 5 1 false false [till.py]", "rootline 5 2 0 true true [till.py]",
		"plain 10 6 0 true true [till.py]", "rootline 10 2 0 true true [till.py]",
		"plain 0 6 0 true true [till.py]", "rootline 0 2 0 true true [till.py]",
	}, got, "the second run adds only the cells that were missing")
	require.Regexp(t, `\n3 +plain +1 +0 +0 \(0 to 79\) +0 \(0 to 79\) +- +- .*\n3 +rootline +1 +0 +100 \(21 to 100\) .* 1\.000 .* 4\.0 .*\+100`, table)
	require.FileExists(t, filepath.Join(out, "summary.json"))

	kept := func(r result, name string) string {
		data, err := os.ReadFile(filepath.Join(out, r.Folder, name))
		require.NoError(t, err)
		return string(data)
	}
	require.Contains(t, kept(results[0], "diagnosis.json"), "rootline: not found")
	require.Contains(t, kept(results[0], "diagnosis.json"), `"test_till.py\ntill.py\n`, "it has the tests, and nothing else")
	require.Contains(t, kept(results[1], "fix.json"), `"result": "till.py\n`, "the fixer sees no test")
	require.Contains(t, kept(results[1], "fix.patch"), "+        return 15\n")
	require.Contains(t, kept(results[0], "tests.txt"), "FAILED")

	_, err = compare("-fixer", "true")
	require.ErrorContains(t, err, "results of other agents")
	_, err = compare("-out", t.TempDir(), "-cases", tillCase(t, "15"))
	require.ErrorContains(t, err, "should fail before any fix")
	_, err = compare("-out", t.TempDir(), "-agent", "no-such-agent")
	require.ErrorContains(t, err, "could not be started")
}

func TestNamesAreScoredHoweverTheyAreSpelt(t *testing.T) {
	for _, c := range []struct {
		key, typed, file string
		want             bool
	}{
		{"example.com/shop/stock.(*Service).Place", "Service.Place", "", true},
		{"example.com/shop/stock.(*Service).Place", "stock.(*Service).Place.func1", "", true},
		{"example.com/shop/stock.(*Service).Place", "Store.Place", "orders.go", false},
		{"example.com/toml/v2.forEachField", "toml.forEachField", "library/orders.go", true},
		{"example.com/toml/v2.forEachField", "forEachField", "reorders.go", false},
		{"com.shop.$Gson$Types.resolve", "$Gson$Types#resolve(Type, Class)", "", true},
		{"com.shop.Cart.<init>", "Cart.Cart(Cart other)", "", true},
		{"click.core.Option.__init__", "__init__", "orders.go", false},
		{"click.core.Option.__init__", "core.py::Option.__init__()", "", true},
		{"shop.outer.<locals>.inner", "outer.inner", "", true},
		{"shop.total", "shop.total or shop.discount", "orders.go", false},
		{"shop.discount", "shop.total or shop.discount", "orders.go", false},
		{"shop.total", "", "orders.go", false},
	} {
		assert.Equal(t, c.want, isRightAnswer(answer{Function: c.typed, File: c.file}, []cases.Answer{{Function: c.key, File: "orders.go"}}), c)
	}
}

func TestEveryKeyAcceptsItself(t *testing.T) {
	all, err := chooseCases("../../testdata/services/*/cases/*,../accuracy/real/*", "")
	require.NoError(t, err)
	for _, c := range all {
		for _, key := range c.Answer {
			assert.True(t, isRightAnswer(answer{Function: key.Function}, c.Answer), key.Function)
			assert.False(t, testPath.MatchString(key.File), "a fix of %s would be dropped", key.File)
		}
	}
}

func TestTheSummaryCountsCasesAndWhatFailuresCost(t *testing.T) {
	var results []result
	for i := range 20 {
		for repeat := range 3 {
			for lane, fixed := range map[string]bool{plain: i < 5, withRootline: i < 15} {
				results = append(results, result{
					cell: cell{fmt.Sprint(i), lane, 5, repeat}, Named: fixed, Fixed: fixed,
					Diagnosis: stage{Calls: 5, Cost: new(1.0)}, Fix: stage{Calls: 1, Cost: new(0.5)},
				})
			}
		}
	}
	rows := summarise(append(results, result{cell: cell{"in one lane only", plain, 5, 1}, Fixed: true}))
	require.Len(t, rows, 2)
	require.Equal(t, []int{20, 60}, []int{rows[0].Cases, rows[0].Cells})
	require.Equal(t, "25 (11 to 47)", rows[0].Fixed.format("%.0f", 100), "Wilson's interval for 5 of 20")
	require.InDelta(t, 6, rows[0].CostPerFix.Value, 1e-9)
	require.InDelta(t, 2, rows[1].CostPerFix.Value, 1e-9)
	require.InDelta(t, 8, rows[1].CallsPerFix.Value, 1e-9)
	require.Equal(t, "50 (30 to 70)", rows[1].FixedGain.format("%.0f", 100), "the binomial's quantiles for 10 of 20")

	for i := range results {
		results[i].Fix.Cost = nil
	}
	require.Nil(t, summarise(results)[0].CostPerFix, "a cost that was not given is not zero")
}
