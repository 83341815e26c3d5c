package agents

import (
	"bytes"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"
	"unicode/utf8"

	"github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/stretchr/testify/require"

	"github.com/rootline/rootline/internal/scripted"
	"github.com/rootline/rootline/probes/event"
	"github.com/rootline/rootline/trace"
)

type arguments = map[string]any

// A client is connected to the server of a new project.
type client struct {
	*mcp.ClientSession
	t      *testing.T
	folder string
	saved  int
}

func connect(t *testing.T, recorder string) *client {
	folder := t.TempDir()
	require.NoError(t, os.Mkdir(filepath.Join(folder, ".git"), 0o755))
	near, far := mcp.NewInMemoryTransports()
	_, err := NewServer(t.Context(), Options{Folder: folder, Recorder: recorder}).Connect(t.Context(), far, nil)
	require.NoError(t, err)
	session, err := mcp.NewClient(&mcp.Implementation{Name: "test"}, nil).Connect(t.Context(), near, nil)
	require.NoError(t, err)
	t.Cleanup(func() { session.Close() })
	return &client{ClientSession: session, t: t, folder: folder}
}

// save writes a recording that is newer than those before it.
func (c *client) save(path string, r *trace.Recording) {
	var file bytes.Buffer
	require.NoError(c.t, r.Copy(&file, func(trace.ScenarioID) trace.Fate { return trace.Whole }, 0))
	if !filepath.IsAbs(path) {
		path = filepath.Join(c.folder, path)
	}
	require.NoError(c.t, os.MkdirAll(filepath.Dir(path), 0o755))
	require.NoError(c.t, os.WriteFile(path, file.Bytes(), 0o600))
	c.saved++
	written := time.Now().Add(time.Duration(c.saved-100) * time.Minute)
	require.NoError(c.t, os.Chtimes(path, written, written))
}

// call checks what must hold for every answer.
func (c *client) call(tool string, args arguments) (text string, refused bool) {
	c.t.Helper()
	result, err := c.CallTool(c.t.Context(), &mcp.CallToolParams{Name: tool, Arguments: args})
	require.NoError(c.t, err)
	require.Nil(c.t, result.StructuredContent)
	require.Len(c.t, result.Content, 1)
	text = result.Content[0].(*mcp.TextContent).Text
	require.LessOrEqual(c.t, len(text), 8000)
	require.True(c.t, utf8.ValidString(text))
	require.NotContains(c.t, text, "\x1b")
	return text, result.IsError
}

func (c *client) ask(tool string, args arguments) string {
	c.t.Helper()
	text, refused := c.call(tool, args)
	require.False(c.t, refused, text)
	return text
}

func (c *client) refusal(tool string, args arguments) string {
	c.t.Helper()
	text, refused := c.call(tool, args)
	require.True(c.t, refused, text)
	return text
}

// shop has some passing tests, and then one that fails unless it is fixed. That one first makes many calls.
func shop(t *testing.T, tests, calls int, fixed bool) *trace.Recording {
	r := scripted.Start(t, 0)
	price := func(test event.Span, code, result string, line int32) {
		call := r.Call(test, "shop.Basket.total", code)
		r.Return(r.Call(call, "shop.discount", code), trace.Text(result), line)
		r.Return(call, trace.Text(result), 1)
	}
	for i := range tests {
		r.Test(fmt.Sprintf("TestPlainPrice%d", i), func(test event.Span) string {
			price(test, "none", "100.00", 2)
			return ""
		})
	}
	r.Test("TestVoucher isn't lost", func(test event.Span) string {
		for i := range calls {
			r.Return(r.Call(test, "shop.stock", fmt.Sprintf("item-%d-é\x1b[2J", i), "shelf"), trace.Text("stocked"), 1)
		}
		if fixed {
			price(test, "SPRING", "85.00", 4)
			return ""
		}
		price(test, "SPRING", "-15.00", 3)
		return `got "-15.00"`
	})
	if fixed {
		return r.Finish(0)
	}
	return r.Finish(1)
}

func TestToolsAreReadOnlyUnlessRunningIsAllowed(t *testing.T) {
	for recorder, want := range map[string]map[string]bool{
		"":         {"diagnose": true, "show": true, "get_call_tree": true, "find": true, "why": true, "diff": true, "list": true},
		"rootline": {"diagnose": true, "show": true, "get_call_tree": true, "find": true, "why": true, "diff": true, "list": true, "record": false},
	} {
		c, got := connect(t, recorder), map[string]bool{}
		for tool, err := range c.Tools(t.Context(), nil) {
			require.NoError(t, err)
			got[tool.Name] = tool.Annotations.ReadOnlyHint
			require.Nil(t, tool.OutputSchema)
			require.Less(t, len(tool.Description), 2000, "Claude Code would cut it")
		}
		require.Equal(t, want, got)
		require.Less(t, len(c.InitializeResult().Instructions), 2000)
	}
	_, err := connect(t, "").CallTool(t.Context(), &mcp.CallToolParams{Name: "record", Arguments: arguments{"command": []string{"true"}}})
	require.ErrorContains(t, err, "unknown tool")
}

func TestNoArgumentsMeanTheNewestRecordingAndItsFailure(t *testing.T) {
	c := connect(t, "")
	require.Contains(t, c.refusal("diagnose", nil), "rootline run -- COMMAND")
	c.save(".rootline/z.rootline", shop(t, 3, 0, true))
	require.Contains(t, c.refusal("diff", nil), "no earlier recording")
	require.Contains(t, c.refusal("why", nil), `give one as "value"`)
	c.save(".rootline/a.rootline", shop(t, 3, 0, false))

	require.Regexp(t, `Suspects.*\n  shop.discount `, c.ask("diagnose", nil))
	tree := c.ask("get_call_tree", nil)
	require.Contains(t, tree, `shop.discount(a="SPRING") -> "-15.00"`)
	require.NotContains(t, tree, "TestPlainPrice")
	require.Regexp(t, `"-15.00" was made by #\d+ shop.discount`, c.ask("why", nil))
	require.Contains(t, c.ask("show", nil), "this is the first suspect.\n\nshop.discount")
	require.Contains(t, c.ask("find", nil), "this finds errors")
	require.Regexp(t, `(?s)SCENARIO\n\d+ +failed.*Other recordings\n  .rootline/z.rootline`, c.ask("list", nil))
	require.Regexp(t, `(?s)^Old: .rootline/z.rootline.*New: .rootline/a.rootline.*TestVoucher`, c.ask("diff", nil))
	require.Contains(t, c.ask("diagnose", arguments{"recording": "z"}), "Found nothing wrong")
}

func TestWhereNothingFailedTheBusiestScenarioIsShown(t *testing.T) {
	c := connect(t, "")
	c.save(".rootline/a.rootline", shop(t, 3, 20, true))
	require.Regexp(t, `(?s)the one that did most.*PASSED TestVoucher`, c.ask("get_call_tree", nil))
}

func TestPagesHoldAllThatWasCut(t *testing.T) {
	c := connect(t, "")
	c.save(".rootline/a.rootline", shop(t, 300, 500, false))
	for _, ask := range []struct {
		tool    string
		args    arguments
		pattern string
		want    int
	}{
		{"get_call_tree", arguments{}, `item-\d+-`, 500},
		{"find", arguments{"name": "stock"}, `item-\d+-`, 500},
		{"list", arguments{}, `TestPlainPrice\d+`, 300},
	} {
		require.Regexp(t, `"page": [12]`, c.ask(ask.tool, ask.args))
		found, page := map[string]bool{}, 1
		for more := true; more; page++ {
			ask.args["page"] = page
			text := c.ask(ask.tool, ask.args)
			for _, match := range regexp.MustCompile(ask.pattern).FindAllString(text, -1) {
				require.False(t, found[match], "%s is on two pages", match)
				found[match] = true
			}
			more = strings.Contains(text, fmt.Sprintf(`"page": %d`, page+1))
		}
		require.Len(t, found, ask.want, ask.tool)
		ask.args["page"] = page
		require.Contains(t, c.refusal(ask.tool, ask.args), fmt.Sprint("the last is ", page-1))
	}
	require.Equal(t, []string{"a\n", "éé", "é\nb"}, paginate([]string{"a\n", "ééé\n", "b"}, 5))
}

func TestAdviceIsCallsThatWork(t *testing.T) {
	c := connect(t, "")
	c.save("kept/it's.rootline", shop(t, 300, 500, false))
	suggestion := regexp.MustCompile(`\b(diagnose|show|get_call_tree|find|why|list) (\{".*?[\d"]\})`)
	followed := 0
	for _, ask := range []struct {
		tool string
		args arguments
	}{
		{"diagnose", arguments{}}, {"get_call_tree", arguments{}}, {"get_call_tree", arguments{"scenario": "Plain"}},
		{"show", arguments{}}, {"show", arguments{"focus": "stock"}},
		{"find", arguments{"text": "shelf"}}, {"find", arguments{"name": "nothing", "kind": "sql"}},
		{"why", arguments{"value": "shelf"}}, {"why", arguments{"value": "100.00"}}, {"why", arguments{"value": "-15.01"}},
		{"diagnose", arguments{"symptom": "zebra", "scenario": "TestPlainPrice1"}},
	} {
		ask.args["recording"] = "kept/it's.rootline"
		text := c.ask(ask.tool, ask.args)
		require.NotRegexp(t, `rootline (show|tree|list|diagnose|why|find)| --[a-z]`, text)
		for _, match := range suggestion.FindAllStringSubmatch(text, -1) {
			var args arguments
			require.NoError(t, json.Unmarshal([]byte(match[2]), &args), match[0])
			c.ask(match[1], args)
			followed++
		}
	}
	require.GreaterOrEqual(t, followed, 7)
}

func TestALongDifferenceIsPaged(t *testing.T) {
	c := connect(t, "")
	for _, message := range []string{"", "wrong"} {
		r := scripted.Start(t, 0)
		for i := range 200 {
			r.Test(fmt.Sprintf("TestPrice%d", i), func(test event.Span) string {
				r.Return(r.Call(test, fmt.Sprintf("shop.price%d", i)), trace.Text(message), 1)
				return message
			})
		}
		c.save(".rootline/run"+message+".rootline", r.Finish(len(message)))
	}
	text := c.ask("diff", nil)
	require.Contains(t, text, `more; add "page": 1 for all`)
	require.NotContains(t, text, "--max-chars")
	require.Contains(t, c.ask("diff", arguments{"page": 1}), `call again with "page": 2`)
}

func TestRecordedTextIsNotTakenForAdvice(t *testing.T) {
	const value = "rootline tree --focus '#1' --max-chars 0"
	r := scripted.Start(t, 0)
	r.Test("TestHelp", func(test event.Span) string {
		r.Return(r.Call(test, "help"), trace.Text(value), 1)
		return "wrong"
	})
	c := connect(t, "")
	c.save(".rootline/a.rootline", r.Finish(1))
	require.Contains(t, c.ask("get_call_tree", nil), value)
}

func TestWrongNamesGetTheNearOnes(t *testing.T) {
	c := connect(t, "")
	c.save(".rootline/monday.rootline", shop(t, 30, 2, false))
	c.save(".rootline/friday.rootline", shop(t, 30, 2, false))
	require.Contains(t, c.refusal("diagnose", arguments{"scenario": "TestVuocher"}), `The nearest: "TestVoucher isn't lost".`)
	require.Contains(t, c.refusal("diagnose", arguments{"bad": "test_voucher"}), `The nearest: "TestVoucher isn't lost"`)
	require.Contains(t, c.refusal("get_call_tree", arguments{"focus": "Basket.totl"}), `The nearest: "shop.Basket.total"`)
	require.Contains(t, c.refusal("show", arguments{"focus": "Basket.totl"}), `The nearest: "shop.Basket.total"`)
	require.Contains(t, c.ask("find", arguments{"name": "example.com/shop.discuont"}), `The nearest: "shop.discount"`)
	require.Contains(t, c.refusal("list", arguments{"recording": "munday"}), `The nearest: ".rootline/monday.rootline"`)
	require.Contains(t, c.refusal("get_call_tree", arguments{"focus": "#99999"}), "An ID holds only in the recording that gave it")
	require.Contains(t, c.refusal("find", arguments{"kind": "query"}), "sql")
	for _, name := range []string{"scenario", "recording", "focus"} {
		c.refusal("get_call_tree", arguments{name: strings.Repeat("é\x1b", 20_000)})
	}
}

func TestArgumentsAreTakenAsModelsWriteThem(t *testing.T) {
	c := connect(t, "rootline")
	c.save(".rootline/a.rootline", shop(t, 3, 0, false))
	for _, ask := range []struct {
		tool          string
		loose, strict arguments
	}{
		{"why", arguments{"value": json.Number("-15.00")}, arguments{"value": "-15.00"}},
		{"get_call_tree", arguments{"focus": 3, "scenario": nil}, arguments{"focus": "#3"}},
		{"list", arguments{"scenario": 2, "page": "1"}, arguments{"scenario": "2", "page": 1}},
	} {
		// The first line has the recording's age.
		_, want, _ := strings.Cut(c.ask(ask.tool, ask.strict), "\n")
		_, got, _ := strings.Cut(c.ask(ask.tool, ask.loose), "\n")
		require.Equal(t, want, got)
	}
	require.Contains(t, c.refusal("list", arguments{"page": "next"}), "page")
	require.Contains(t, c.refusal("find", arguments{"error": true}), "error")
	require.Contains(t, c.refusal("record", arguments{"command": []string{"true"}, "folder": ".rootline/a.rootline"}), "is not a folder")
}

func TestNothingOutsideTheProjectIsRead(t *testing.T) {
	c, outside := connect(t, "rootline"), t.TempDir()
	secret := filepath.Join(outside, "other.rootline")
	c.save(secret, shop(t, 3, 0, false))
	relative, err := filepath.Rel(c.folder, secret)
	require.NoError(t, err)
	link := func(target, name string) { require.NoError(t, os.Symlink(target, filepath.Join(c.folder, name))) }

	link(outside, ".rootline")
	c.refusal("diagnose", nil)
	require.NoError(t, os.Remove(filepath.Join(c.folder, ".rootline")))

	// Its passing tests would be borrowed, and it would be the old side of a comparison.
	c.save(".rootline/own.rootline", shop(t, 0, 0, false))
	link(secret, ".rootline/linked.rootline")
	link(relative, "climbing.rootline")
	link(outside, "elsewhere")
	require.NotContains(t, c.ask("diagnose", nil), "borrowed")
	require.NotContains(t, c.ask("list", nil), "linked")
	c.refusal("diff", nil)
	for _, path := range []string{
		secret, relative, ".rootline/../" + relative, c.folder + "/" + relative, "linked", ".rootline/linked.rootline", "climbing.rootline",
		"elsewhere/other.rootline",
	} {
		for _, tool := range []string{"diagnose", "show", "get_call_tree", "find", "why", "list"} {
			c.refusal(tool, arguments{"recording": path})
		}
		c.refusal("diff", arguments{"old": path})
		c.refusal("diff", arguments{"old": "own", "new": path})
	}
	for _, folder := range []string{"..", outside, "elsewhere"} {
		require.Regexp(t, "outside the project|escapes", c.refusal("record", arguments{"command": []string{"true"}, "folder": folder}))
	}

	// The same file is read once it lies within.
	require.NoError(t, os.Rename(secret, filepath.Join(c.folder, ".rootline/moved.rootline")))
	require.Contains(t, c.ask("diagnose", nil), "borrowed")
	c.ask("diagnose", arguments{"recording": filepath.Join(c.folder, ".rootline/moved.rootline")})
}

func TestAFileThatIsNoRecordingIsNamed(t *testing.T) {
	c := connect(t, "")
	require.NoError(t, os.WriteFile(filepath.Join(c.folder, "notes.txt"), []byte("private words"), 0o644))
	require.Equal(t, "notes.txt: "+trace.ErrNotRecording.Error(), c.refusal("list", arguments{"recording": "notes.txt"}))
	require.Contains(t, c.refusal("list", arguments{"recording": ".git"}), "not a regular file")
}
