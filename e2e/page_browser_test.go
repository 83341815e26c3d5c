package e2e

import (
	"bytes"
	"encoding/json"
	"fmt"
	"image"
	"image/color"
	"image/draw"
	"image/png"
	"maps"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// A tab is a page in a browser. The test fails if the page asks for anything but its own file, throws, or breaks its policy.
type tab struct {
	t       testing.TB
	browser *browser
	address string
	// provoked says that the test has caused faults of its own.
	provoked bool
}

// newTab gives the browser's window to a file, until the next call.
func (in *browser) newTab(t testing.TB, path string) *tab {
	t.Helper()
	b := &tab{t: t, browser: in, address: (&url.URL{Scheme: "file", Path: path}).String()}
	t.Cleanup(func() {
		faults := b.takeFaults()
		if !b.provoked {
			assert.Empty(t, faults)
		}
	})
	b.resize(1280, 760)
	return b
}

// do runs a command of the driver's that has no result.
func (b *tab) do(command ...any) {
	b.t.Helper()
	require.NoError(b.t, b.browser.ask(new(any), command...))
}

func (b *tab) takeFaults() (faults []string) {
	b.t.Helper()
	require.NoError(b.t, b.browser.ask(&faults, "takeFaults"))
	return faults
}

// open loads the page anew, as a link to some place in it would.
func (b *tab) open(fragment string) *tab {
	b.t.Helper()
	b.do("open", b.address, fragment)
	b.until(isLoaded)
	return b
}

const isLoaded = `document.title.includes("Rootline") && document.querySelector(".home")`

func (b *tab) resize(width, height int) {
	b.t.Helper()
	b.do("resize", width, height)
	b.until(`innerWidth === %s && innerHeight === %s`, width, height)
}

// prefer sets the system's colour scheme. The page may be loaded anew.
func (b *tab) prefer(scheme string) {
	b.t.Helper()
	b.do("prefer", scheme)
	b.until(isLoaded+` && matchMedia(%s).matches`, "(prefers-color-scheme: "+scheme+")")
}

// back presses the browser's Back button, and waits for the page to follow.
func (b *tab) back() {
	b.t.Helper()
	evaluate[bool](b, `new Promise(done => { addEventListener("hashchange", () => done(true), {once: true}); history.back() })`)
}

// evaluate returns what an expression comes to once the page has drawn what it was about to. Each %s is an argument in JSON.
func evaluate[T any](b *tab, expression string, args ...any) T {
	b.t.Helper()
	quoted := make([]any, len(args))
	for i, arg := range args {
		text, err := json.Marshal(arg)
		require.NoError(b.t, err)
		quoted[i] = text
	}
	drawn := `new Promise(done => requestAnimationFrame(() => setTimeout(done))).then(() => ` + fmt.Sprintf(expression, quoted...) + `)`
	var result T
	require.NoError(b.t, b.browser.ask(&result, "evaluate", drawn), expression)
	return result
}

func (b *tab) until(condition string, args ...any) {
	b.t.Helper()
	for start := time.Now(); !evaluate[bool](b, "Boolean("+condition+")", args...); {
		faults := b.takeFaults()
		if len(faults) > 0 || time.Since(start) > 2*time.Minute {
			require.FailNow(b.t, "it never came about", "%s %q\n%q\n%s", condition, args, faults, evaluate[string](b, "document.body.innerText"))
		}
		time.Sleep(20 * time.Millisecond)
	}
}

const withText = `[...document.querySelectorAll(%s)].find(e => e.textContent.includes(%s))`

// sees waits for an element that has some text, and is not hidden.
func (b *tab) sees(selector, text string) {
	b.t.Helper()
	b.until(withText+`?.checkVisibility()`, selector, text)
}

// inSight is like sees, and wants the element within the window, with nothing over it.
func (b *tab) inSight(selector, text string) {
	b.t.Helper()
	b.until(`(e => (r => r && e.contains(document.elementFromPoint(r.x + 3, r.y + r.height / 2)))(e?.getClientRects()[0]))(`+withText+`)`, selector, text)
}

// click uses the mouse, so it fails where a user could not reach the element.
func (b *tab) click(selector, text string) {
	b.t.Helper()
	b.sees(selector, text)
	evaluate[bool](b, `!`+withText+`.scrollIntoView({block: "nearest"})`, selector, text)
	b.inSight(selector, text)
	at := evaluate[[2]float64](b, `(r => [r.x + 3, r.y + r.height / 2])(`+withText+`.getClientRects()[0])`, selector, text)
	b.do("click", at[0], at[1])
}

// A namedKey is a key that types no text, by its name in the DOM.
type namedKey string

const (
	keyDown     namedKey = "ArrowDown"
	keyLeft     namedKey = "ArrowLeft"
	keyRight    namedKey = "ArrowRight"
	keyPageDown namedKey = "PageDown"
	keyEnd      namedKey = "End"
	keyEnter    namedKey = "Enter"
	keyEscape   namedKey = "Escape"
	keyTab      namedKey = "Tab"
)

// press presses each [namedKey], and types each string.
func (b *tab) press(keys ...any) {
	b.t.Helper()
	for _, key := range keys {
		if _, isNamed := key.(namedKey); isNamed {
			b.do("press", key)
		} else {
			b.do("type", key)
		}
	}
}

func (b *tab) texts(selector string) []string {
	b.t.Helper()
	return evaluate[[]string](b, `[...document.querySelectorAll(%s)].map(e => e.textContent.trim())`, selector)
}

const chosenRow = `#main [aria-selected="true"]`

// hasChosen waits for a span's row to be chosen and in sight, with its details and its address.
func (b *tab) hasChosen(id int) {
	b.t.Helper()
	b.until(`document.querySelector(%s)?.textContent === %s && location.hash.split("&")[0] === %[2]s`, chosenRow+" .id", fmt.Sprint("#", id))
	b.inSight(chosenRow, "")
	b.sees("#inspector header", fmt.Sprint("#", id))
}

func (b *tab) elements() int { return evaluate[int](b, `document.querySelectorAll("*").length`) }

// photograph saves the window in its commonest colours, which makes a far smaller file.
func (b *tab) photograph(path string) {
	var taken []byte
	require.NoError(b.t, b.browser.ask(&taken, "photograph"))
	picture, err := png.Decode(bytes.NewReader(taken))
	require.NoError(b.t, err)
	counts, size := map[color.Color]int{}, picture.Bounds()
	for i := range size.Dx() * size.Dy() {
		counts[picture.At(i%size.Dx(), i/size.Dx())]++
	}
	colours := slices.SortedFunc(maps.Keys(counts), func(a, b color.Color) int { return counts[b] - counts[a] })
	reduced := image.NewPaletted(size, colours[:min(len(colours), 256)])
	draw.Draw(reduced, size, picture, image.Point{}, draw.Src)
	var file bytes.Buffer
	require.NoError(b.t, (&png.Encoder{CompressionLevel: png.BestCompression}).Encode(&file, reduced))
	require.NoError(b.t, os.WriteFile(path, file.Bytes(), 0o644))
}

// keepPicture saves the window in the folder that ROOTLINE_TEST_PICTURES names, if it names one.
func (b *tab) keepPicture(name string) {
	if folder := os.Getenv("ROOTLINE_TEST_PICTURES"); folder != "" {
		b.photograph(filepath.Join(folder, name+".png"))
	}
}
