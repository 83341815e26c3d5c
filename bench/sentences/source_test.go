package sentences

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/rootline/rootline/trace"
)

func TestAStatementDoesNotReachFromAHeaderIntoItsBlock(t *testing.T) {
	for _, c := range []struct {
		file, start string
		first       int
	}{
		{"a.go", "if n < 0 {", 2}, {"a.go", "if seen[n] {", 2}, {"a.go", "defer func() {", 2}, {"a.go", "return Order{", 1},
		{"A.java", "} else {", 2}, {"A.java", "try {", 2}, {"A.java", "case 1 ->", 2}, {"A.java", "int[] a = {", 1},
	} {
		first, last := statementAround(&trace.Source{Line: 1, Lines: []string{c.start, `fail("bad %d",`, "n)"}}, c.file, 2)
		assert.Equal(t, []int{c.first, 3}, []int{first, last}, c.start)
	}
}
