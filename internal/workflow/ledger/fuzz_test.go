package ledger

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/rootline/rootline/render"
)

func (l testLedger) holds(text string) {
	require.NoError(l.t, os.MkdirAll(filepath.Dir(l.path), 0o700))
	require.NoError(l.t, os.WriteFile(l.path, []byte(text), 0o600))
}

func TestALineThatIsTooLongIsPassedOver(t *testing.T) {
	l := newTestLedger(t)
	l.after(broken)
	l.holds(`{"test": "` + strings.Repeat("x", 9<<20) + "\"}\n" + l.text())
	record := l.after(mended)
	require.Equal(t, 1, record.Unreadable)
	require.Len(t, record.Fixes, 1)
}

// Whatever a checkout's ledger holds, it is shown, and goes on counting.
func FuzzLedger(f *testing.F) {
	const failure = `{"event":"failed","test":"TestTax","failure":"a","suspects":[{"function":"tax","evidence":["stack",""]},{}],"sources":""}` + "\n"
	for _, touched := range []string{"[1,1,2]", "[0]", "[3]", "[-1,1e30]", "null"} {
		f.Add(failure + `{"event":"fixed","test":"TestTax","failure":"a","change":"b","touched":` + touched + "}\n" + failure)
	}
	f.Add(`{"event":"failed","test":"TestTax","failure":"a","suspects":[null],"sources":"AAAA"}` + "\n[[[\x00")
	f.Fuzz(func(t *testing.T, text string) {
		l := newTestLedger(t)
		l.holds(text)
		before := l.after(mended)
		require.NotEmpty(t, render.Ledger(before))
		require.Equal(t, before.Pending+1, l.after(broken).Pending)
	})
}
