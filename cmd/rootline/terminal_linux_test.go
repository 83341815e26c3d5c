package main

import (
	"bufio"
	"errors"
	"io"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/creack/pty"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// openTerminal returns one of 40 columns, and what it shows.
func openTerminal(t *testing.T) (*os.File, *bufio.Reader) {
	t.Setenv("TERM", "xterm")
	screen, terminal, err := pty.Open()
	require.NoError(t, err)
	t.Cleanup(func() { screen.Close(); terminal.Close() })
	require.NoError(t, pty.Setsize(terminal, &pty.Winsize{Rows: 24, Cols: 40}))
	return terminal, bufio.NewReader(screen)
}

// readUntil reads up to the first end of a text.
func readUntil(t *testing.T, screen *bufio.Reader, ending string) (shown string) {
	for !strings.HasSuffix(shown, ending) {
		more, err := screen.ReadString(ending[len(ending)-1])
		require.NoError(t, err)
		shown += more
	}
	return shown
}

func TestProgressIsOneLineThatGoes(t *testing.T) {
	terminal, screen := openTerminal(t)
	show, done := progress(terminal)
	show("Merging \x1b[2J")
	assert.Regexp(t, `^\rMerging \\x1b\[2J \(\w+s\)\x1b\[K$`, readUntil(t, screen, "\x1b[K"))
	show(strings.Repeat("界", 50))
	assert.NotContains(t, readUntil(t, screen, "\r"+strings.Repeat("界", 19)+"\x1b[K"), "\n")
	done()
	done()
	_, err := terminal.WriteString("output")
	require.NoError(t, err)
	assert.Equal(t, "\r\x1b[Koutput", readUntil(t, screen, "output"))
}

func TestProgressIsQuietWhereItWouldBeInTheWay(t *testing.T) {
	watched, clock := openTerminal(t)
	beside, besideScreen := openTerminal(t)
	dumb, dumbScreen := openTerminal(t)
	piped, pipe, err := os.Pipe()
	require.NoError(t, err)
	defer piped.Close()

	showPiped, donePiped := progress(pipe)
	showBeside, doneBeside := progressUnlessPiped(pipe, beside)
	t.Setenv("TERM", "dumb")
	showDumb, doneDumb := progress(dumb)
	t.Setenv("TERM", "xterm")
	showWatched, doneWatched := progress(watched)
	for _, show := range []func(string){showPiped, showBeside, showDumb, showWatched} {
		show("working")
	}
	// By the time that the last to begin has been drawn twice, the others would have been.
	readUntil(t, clock, "\x1b[K")
	showWatched("still working")
	readUntil(t, clock, "still")
	for _, done := range []func(){donePiped, doneBeside, doneDumb, doneWatched} {
		done()
	}
	for w, shown := range map[*os.File]*bufio.Reader{pipe: bufio.NewReader(piped), beside: besideScreen, dumb: dumbScreen} {
		_, err := w.WriteString("end")
		require.NoError(t, err)
		assert.Equal(t, "end", readUntil(t, shown, "end"))
	}
}

func TestAControlIsEscapedWhereverAWriteEnds(t *testing.T) {
	terminal, screen := openTerminal(t)
	w := escapeControls(terminal)
	for _, b := range []byte("é\u009b2J\x7f.") {
		_, err := w.Write([]byte{b})
		require.NoError(t, err)
	}
	assert.Equal(t, `é\u009b2J\u007f.`, readUntil(t, screen, "."))
}

func TestAnInterruptedFileIsNotLeftBehind(t *testing.T) {
	const earlier = `<meta name="generator" content="Rootline">`
	folder := t.TempDir()
	path := filepath.Join(folder, "out")
	require.NoError(t, os.WriteFile(path, []byte(earlier), 0o600))
	err := writeOut(path, pageKind, func(w io.Writer) error {
		_, err := io.WriteString(w, "half")
		err = errors.Join(err, syscall.Kill(os.Getpid(), syscall.SIGTERM))
		<-t.Context().Done()
		return err
	})
	require.ErrorContains(t, err, "interrupted")
	entries, err := os.ReadDir(folder)
	require.NoError(t, err)
	assert.Len(t, entries, 1)
	kept, err := os.ReadFile(path)
	require.NoError(t, err)
	assert.Equal(t, earlier, string(kept))
}
