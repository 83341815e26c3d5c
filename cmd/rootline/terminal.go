package main

import (
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"sync"
	"sync/atomic"
	"time"
	"unicode"
	"unicode/utf8"

	"github.com/spf13/cobra"
	"golang.org/x/term"
	"golang.org/x/text/transform"

	"github.com/rootline/rootline/render"
	"github.com/rootline/rootline/trace"
)

// A colorChoice is the value of --color.
type colorChoice string

var (
	colorChoices             = []string{"auto", "always", "never"}
	color        colorChoice = "auto"
)

func (c *colorChoice) String() string { return string(*c) }
func (c *colorChoice) Type() string   { return "when" }

func (c *colorChoice) Set(typed string) error {
	if !slices.Contains(colorChoices, typed) {
		return errors.New("it is auto, always or never")
	}
	*c = colorChoice(typed)
	return nil
}

// addColorFlag registers --color, which each command that calls [styled] needs.
func addColorFlag(cmd *cobra.Command) {
	cmd.Flags().Var(&color, "color", "colour the text: auto (on a terminal, unless NO_COLOR is set), always or never")
	completeWith(cmd, "color", colorChoices...)
}

func isTerminal(w io.Writer) bool {
	file, ok := w.(*os.File)
	return ok && term.IsTerminal(int(file.Fd()))
}

// supportsANSI reports whether w is a terminal that can move its cursor and change its colour.
func supportsANSI(w io.Writer) bool {
	name := os.Getenv("TERM")
	return name != "" && name != "dumb" && isTerminal(w)
}

// styled returns a text as a string for w, in colour if w is a terminal that wants colour or the user asked for it.
func styled(w io.Writer, text render.Text) string {
	if color == "always" || color == "auto" && os.Getenv("NO_COLOR") == "" && supportsANSI(w) {
		return render.Colour(text)
	}
	return text.String()
}

// escapeControls wraps a terminal's writer so that DEL and the C1 controls are written as \u escapes. JSON's encoder lets those through,
// and some terminals take them for escape sequences. Any other writer is returned as it is.
func escapeControls(w io.Writer) io.Writer {
	if !isTerminal(w) {
		return w
	}
	return transform.NewWriter(w, controlEscaper{})
}

// A controlEscaper is a [transform.Transformer] that replaces DEL and the C1 controls with \u escapes.
type controlEscaper struct{ transform.NopResetter }

func (controlEscaper) Transform(to, from []byte, atEnd bool) (written, read int, err error) {
	for read < len(from) {
		if !atEnd && !utf8.FullRune(from[read:]) {
			return written, read, transform.ErrShortSrc
		}
		r, size := utf8.DecodeRune(from[read:])
		spelled := from[read : read+size]
		if r > '~' && unicode.IsControl(r) {
			spelled = fmt.Appendf(nil, `\u%04x`, r)
		}
		if written+len(spelled) > len(to) {
			return written, read, transform.ErrShortDst
		}
		written, read = written+copy(to[written:], spelled), read+size
	}
	return written, read, nil
}

// progress keeps one line on a terminal up to date, once the work has taken a moment. Anywhere else it writes nothing.
// Show is cheap, and may be called from any goroutine. Done wipes the line, and must come before other output; it may be called again.
func progress(w io.Writer) (show func(line string), done func()) {
	const (
		moment = 700 * time.Millisecond
		redraw = 100 * time.Millisecond
		wipe   = "\x1b[K"
	)
	if !supportsANSI(w) {
		return func(string) {}, func() {}
	}
	var latest atomic.Pointer[string]
	var drawing sync.WaitGroup
	stop, start := make(chan struct{}), time.Now()
	drawing.Go(func() {
		drawn := ""
		for wait := moment; ; wait = redraw {
			select {
			case <-stop:
				if drawn != "" {
					fmt.Fprint(w, "\r"+wipe)
				}
				return
			case <-time.After(wait):
			}
			if line := latest.Load(); line != nil {
				text := fmt.Sprintf("%s (%v)", trace.Printable(*line), time.Since(start).Round(time.Second))
				if text = cutToTerminalWidth(w.(*os.File), text); text != drawn {
					drawn = text
					fmt.Fprint(w, "\r"+text+wipe)
				}
			}
		}
	})
	return func(line string) { latest.Store(&line) }, sync.OnceFunc(func() {
		close(stop)
		drawing.Wait()
	})
}

// progressUnlessPiped is like [progress], but shows nothing if the command's output goes to a pipe or a socket. The program that reads it
// may be using the terminal itself.
func progressUnlessPiped(out, w io.Writer) (show func(line string), done func()) {
	if file, ok := out.(*os.File); ok {
		if info, err := file.Stat(); err == nil && info.Mode()&(os.ModeNamedPipe|os.ModeSocket) != 0 {
			w = io.Discard
		}
	}
	return progress(w)
}

// cutToTerminalWidth cuts a line so that it does not wrap, after which a carriage return would not reach its start.
func cutToTerminalWidth(terminal *os.File, line string) string {
	room, _, err := term.GetSize(int(terminal.Fd()))
	if err != nil || room == 0 {
		room = 80
	}
	for i, r := range line {
		// No character takes more than two columns.
		if room--; r > '~' {
			room--
		}
		if room < 1 {
			return line[:i]
		}
	}
	return line
}
