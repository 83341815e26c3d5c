package render

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/rootline/rootline/trace"
)

func firstLines(file, code string) (numbers []int) {
	for _, s := range statementsOf(&trace.Source{Line: 1, Lines: strings.Split(code, "\n")}, file) {
		numbers = append(numbers, s[0].number)
	}
	return numbers
}

func TestStatementsLeaveOutCommentsAndJoinTheirLines(t *testing.T) {
	assert.Equal(t, []int{1, 2, 6, 10}, firstLines("a.py", `@cached
def total(lines):
    """Add up.

    # Not a comment."""
    query = """
        # not a comment either
    """
    # A comment.
    return sum(line.price  # (
               for line in lines)`))
	assert.Equal(t, []int{1, 2, 5, 7, 8, 9}, firstLines("A.java", `@Transactional(readOnly = true)
long total() {
    /* A comment
       of two lines. */
    long sum = lines.stream()
            .count();
    if (url.equals("http://a")) { // (
        return sum;
    }`))
}

func TestAListingThatIsCutKeepsItsAnnotationAndItsMarkedLine(t *testing.T) {
	l := listing{marked: 40, lines: []listedLine{
		{codeLine: codeLine{1, "@Retry"}, declares: true}, {codeLine: codeLine{2, "void pay() {"}, declares: true},
	}}
	for number := 3; number <= 50; number++ {
		l.lines = append(l.lines, listedLine{codeLine: codeLine{number, "    step();"}, ran: true})
	}
	assert.Equal(t, "     1 @Retry\n  | 39   step();\n  > 40   step();\n", l.around(nil, nil, 3).text().String())

	l.lines[9].ran = false
	assert.Equal(t, "  |  9 step();\n    10 step();\n  > 40 step();\n", l.around([]int{20, 30}, []int{10}, 3).text().String(),
		"a line that names the chain's field comes with the condition that kept it from running")
}

func TestTheBodyOfABlockIsNotJoinedToItsHeader(t *testing.T) {
	for file, headers := range map[string][]string{
		"a.go":   {"if n < 0 {", "if seen[n] {", "} else {", "for _, n := range all {", "defer func() {", "func check(n int) error {", "if n<0{"},
		"A.java": {"if (n < 0) {", "} else {", "try {", "do {", "} finally {", "else{", "{", "case 1 ->", "void check() throws Bad {"},
		"A.kt":   {"all.forEach { n ->"},
	} {
		for _, header := range headers {
			assert.Equal(t, []int{1, 2}, firstLines(file, header+"\nfail(\"bad %d\",\nn)"), header)
		}
	}
	for start, file := range map[string]string{"return Order{": "a.go", `"a": {`: "a.go", "int[] a = {": "A.java", "f(new int[] {": "A.java"} {
		assert.Equal(t, []int{1}, firstLines(file, start+"\nn == 1,\nn,"), start)
	}
}

func TestAListingLeavesOutDebugLogs(t *testing.T) {
	for code, isLeftOut := range map[string]bool{
		`slog.Debug("Feed modified",`: true, `self.log.debug("%s", x)`: true, `if (log.isDebugEnabled()) {`: true,
		`log.error("lost", e)`: false, `catalog.info(x)`: false,
	} {
		assert.Equal(t, isLeftOut, onlyLogs.MatchString(code), code)
	}
}
