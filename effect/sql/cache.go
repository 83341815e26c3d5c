package sql

import (
	"strings"
	"sync"
)

// generationSize bounds the memory of one generation of the cache, in bytes. A program that writes its values into its
// statements never repeats one.
const generationSize = 1 << 22

// entrySize is roughly what a parsed statement takes beyond its text.
const entrySize = 256

// parsed has the statements that were parsed lately, since a program runs the same few again and again. When the young generation
// is full, it replaces the old one.
var parsed struct {
	sync.Mutex
	young, old map[string]*Statement
	youngSize  int
}

// Parse reads a statement, and leaves empty what it cannot make out. The result is shared, and must not be changed.
func Parse(text string) *Statement {
	parsed.Lock()
	defer parsed.Unlock()
	if s := parsed.young[text]; s != nil {
		return s
	}
	// The text may be a part of a recording's chunk, which the cache must not keep alive.
	text = strings.Clone(text)
	s := parsed.old[text]
	if s == nil {
		s = parse(text)
	}
	if parsed.young == nil || parsed.youngSize >= generationSize {
		parsed.young, parsed.old, parsed.youngSize = map[string]*Statement{}, parsed.young, 0
	}
	parsed.young[text] = s
	parsed.youngSize += len(text) + entrySize
	return s
}
