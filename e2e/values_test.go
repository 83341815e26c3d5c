package e2e

import (
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/rootline/rootline/internal/testenv"
)

type args = map[string]string

const floatInRegister = "<unreadable: float in a register>"

// The same source gives the same values, however it was built.
func TestValues(t *testing.T) {
	t.Parallel()
	byEachRoute(t, testValues)
}

func testValues(t *testing.T, via route) {
	for name, c := range map[string]struct {
		env, flags []string
		needs      string
	}{
		"plain":       {},
		"pie":         {flags: []string{"-buildmode=pie"}},
		"unoptimised": {flags: []string{"-gcflags=-N -l"}},
		"trimpath":    {flags: []string{"-trimpath"}},
		"external":    {flags: []string{"-buildmode=pie", "-ldflags=-linkmode=external"}, env: []string{"CGO_ENABLED=1"}, needs: "gcc"},
	} {
		t.Run(name, func(t *testing.T) {
			if slices.Contains(c.flags, "-buildmode=pie") || slices.Contains(c.flags, "-trimpath") {
				testenv.Slow(t, "it compiles the standard library anew")
			}
			if c.needs != "" {
				needProgram(t, c.needs)
			}
			zoo := in(t, "zoo", c.env...).by(via)
			checkValues(t, zoo.record("--", zoo.build("./values", c.flags...)))
		})
	}
	t.Run("go run", func(t *testing.T) { checkValues(t, in(t, "zoo").by(via).record("--", "go", "run", "./values")) })
}

func checkValues(t *testing.T, r *recorded) {
	assert.Equal(t, "calls of Error: 0\n", r.stdout, "the program's own code is never run")
	float := func(text string) string {
		return map[route]string{uprobes: floatInRegister, woven: text}[r.route]
	}
	for name, want := range map[string]struct {
		args   args
		result string
	}{
		"scalars": {args{"a": "-8", "b": "65535", "c": "-32", "d": "9223372036854775808", "e": "true", "f": "3"}, "(32, false)"},
		"floats": {
			args{"a": float("1.5"), "b": "7", "c": `{SKU: "tea", Price: ` + float("2.25") + `}`, "d": `{SKU: "jam", Price: 0.1}`},
			"(" + float("1.5") + `, "tea")`,
		},
		"texts": {args{
			"short": `"a \"b\"\n\x1b[2J"`, "long": `"` + strings.Repeat("x", 256) + `"…+44`,
			"unicode": `"` + strings.Repeat("é", 127) + `"…+3`, "raw": "0x0001ff", "text": `"hi"`,
		}, `"a \"b\"\n\x1b[2J"`},
		"lists": {args{
			"none": "nil", "empty": "[]", "many": "[1, 2, 3, 4, 5, 6, 7, 8, …+2]", "nested": `[["a"], ["b", "c"]]`,
			"array": "[1, 2, 3]", "prices": "[0.5]",
		}, ""},
		"structs": {args{
			"o":    `{ID: 42, Paid: false, Note: "", Lines: [{SKU: "tea", Price: 2.25}], Next: nil}`,
			"p":    `{ID: 1, Paid: false, Note: "", Lines: nil, Next: {ID: 2, Paid: false, Note: "", Lines: nil, Next: …}}`,
			"none": "nil", "f": `{On: true, Name: "on"}`,
		}, `{On: true, Name: "on"}`},
		"(*account).deposit": {args{"a": `{Owner: "ana", balance: 5}`, "amount": "10"}, "(balance: 15, err: nil)"},
		"interfaces": {args{
			"none": "nil", "number": "7", "text": `"text"`, "plain": "main.bare{X: 1, Y: -2}",
			"pointer": "*main.square{Side: 2}", "s": "main.square{Side: 3}",
		}, "main.square{Side: 3}"},
		"times": {args{
			"utc": "2024-02-29T12:30:00.0000005Z", "zoned": "2024-02-29T18:00:00.0000005+05:30", "zero": "0001-01-01T00:00:00Z", "d": "1.5s",
		}, ""},
		"standard": {args{
			"ctx": "<context.Context>", "n": "-123456789012345678901234567890", "b": `"unread"`, "ip": "127.0.0.1",
			"t": "time.Time", "f": "main.fail", "c": "<chan int>",
		}, ""},
		"crowd": {args{
			"a": "1", "b": "2", "c": "3", "d": "4", "e": "5", "f": "6", "g": "7", "h": "8", "i": "9", "j": "10", "k": "11",
			"l": `"twelve"`, "m": float("13"),
		}, `(11, ["twelve", "z"])`},
		"identity": {args{"n": "5"}, "5"},
		"sparse":   {args{"w": `{B: "b", Q: "q", 15 zero fields}`}, ""},
		"wild":     {args{"p": "<unreadable: bad address>"}, ""},
	} {
		got := r.one("main." + name)
		assert.Equal(t, want.args, got.Args, name)
		assert.Equal(t, want.result, got.Result, name)
		assert.Equal(t, "main.main", r.parent(got).Name, name)
	}

	scalars := r.one("main.scalars")
	assert.True(t, strings.HasSuffix(scalars.File, "zoo/values/main.go"), scalars.File)
	assert.Equal(t, lineOf(t, "zoo/values/main.go", "func scalars"), scalars.Line)
	assert.Contains(t, r.one("main.circle").Args["self"], "[[[[…]]]]")

	// Before Go 1.23 a blank parameter can be missing from the debug information.
	if blanks := r.one("main.blanks"); blanks.Unreadable == "" {
		assert.Equal(t, "3", blanks.Args["kept"])
	} else {
		assert.Less(t, goMinor, 23)
		assert.Empty(t, blanks.Args)
	}

	now := r.one("main.now")
	moment, err := time.Parse(time.RFC3339Nano, now.Args["t"])
	require.NoError(t, err)
	assert.Equal(t, now.Args["unix"], strconv.FormatInt(moment.UnixNano(), 10), "a time with a monotonic reading")

	assert.Equal(t, []string{
		"", "*errors.errorString: plain", "*fmt.wrapError: load: file does not exist",
		"*fs.PathError: open /nonexistent/file: no such file or directory",
		`*strconv.NumError: strconv.Atoi: parsing "x1": invalid syntax`,
		"*errors.joinError: one\nopen /nonexistent/file: no such file or directory",
		`*main.quotaError: {User: "ana", Limit: 3}`, "context.deadlineExceededError: context deadline exceeded",
	}, column(r.named("main.fail"), errorOf))

	assert.Equal(t, []string{"", `*main.quotaError: {User: "bo", Limit: 1}`}, column(r.named("main.refuse"), errorOf))

	assert.Equal(t, []string{"4", "{Side: 6}", "2024-02-29T12:30:00.0000005Z"}, column(r.named("main.first"), resultOf))
	assert.Equal(t, []args{
		{"s": "{items: nil}", "item": "{Side: 7}"}, {"s": `{items: ["a"]}`, "item": `"b"`},
	}, column(r.named("main.(*stack).push"), func(s span) args { return s.Args }))
	checkMaps(t, r.one("main.maps").Args)
}

func checkMaps(t *testing.T, got args) {
	assert.Equal(t, "nil", got["none"])
	if goMinor < 24 {
		assert.Equal(t, "<unreadable: map of 2, in a layout other than Go 1.24's>", got["small"])
		return
	}
	assert.Equal(t, `{"a": 1, "b": 2}`, got["small"])
	assert.Equal(t, `{"list": [1, "x"], "map": {"k": nil}}`, got["deep"])
	entries := strings.Split(strings.Trim(got["large"], "{}"), ", ")
	last := len(entries) - 1
	assert.Equal(t, "…+"+strconv.Itoa(100-last), entries[last])
	assert.False(t, slices.ContainsFunc(entries[:last], func(entry string) bool { return !strings.HasSuffix(entry, ": true") }), entries)
}
