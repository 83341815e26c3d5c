// Package manual tests the project's Markdown pages.
package manual

import (
	"io/fs"
	"os"
	"path"
	"regexp"
	"strconv"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

var (
	fencedCode  = regexp.MustCompile("(?ms)^```.*?^```")
	inlineCode  = regexp.MustCompile("`[^`\n]*`")
	link        = regexp.MustCompile(`\]\(([^)\s]+)\)`)
	heading     = regexp.MustCompile(`(?m)^#+ (.+)$`)
	punctuation = regexp.MustCompile(`[^\pL\pN_ -]`)
)

func TestEveryRelativeLinkResolves(t *testing.T) {
	root := os.DirFS("../..")
	pages, err := fs.Glob(root, "docs/*.md")
	require.NoError(t, err)
	require.NotEmpty(t, pages)
	top, err := fs.Glob(root, "*.md")
	require.NoError(t, err)

	for _, page := range append(pages, top...) {
		assert.Empty(t, brokenLinks(t, root, page), page)
	}
}

func TestBrokenLinksAreFound(t *testing.T) {
	root := fstest.MapFS{
		"README.md": {Data: []byte("# Top\n[a](#top) [b](docs/a.md#diff---json-1) [c](https://example.com/x) `[d](code)`\n" +
			"[e](docs/gone.md) [f](docs/a.md#comment) [g](#bottom)\n")},
		"docs/a.md": {Data: []byte("## `diff --json`\n## `diff --json`\n```\n# comment\n```\n")},
	}
	assert.Equal(t, []string{"docs/gone.md", "docs/a.md#comment", "#bottom"}, brokenLinks(t, root, "README.md"))
}

// brokenLinks returns the relative links of a page that lead to no file, or to no heading in their file.
func brokenLinks(t *testing.T, root fs.FS, page string) (broken []string) {
	for _, match := range link.FindAllStringSubmatch(inlineCode.ReplaceAllString(prose(t, root, page), ""), -1) {
		if strings.Contains(match[1], ":") {
			continue
		}
		file, anchor, _ := strings.Cut(match[1], "#")
		target := page
		if file != "" {
			target = path.Join(path.Dir(page), file)
		}
		if _, err := fs.Stat(root, target); err != nil || anchor != "" && !anchors(prose(t, root, target))[anchor] {
			broken = append(broken, match[1])
		}
	}
	return broken
}

// prose returns a page without its fenced code.
func prose(t *testing.T, root fs.FS, page string) string {
	text, err := fs.ReadFile(root, page)
	require.NoError(t, err)
	return fencedCode.ReplaceAllString(string(text), "")
}

// anchors returns the anchors that GitHub gives to the headings of a page.
func anchors(text string) map[string]bool {
	found := map[string]bool{}
	for _, match := range heading.FindAllStringSubmatch(text, -1) {
		base := strings.ReplaceAll(punctuation.ReplaceAllString(strings.ToLower(match[1]), ""), " ", "-")
		anchor := base
		for repeat := 1; found[anchor]; repeat++ {
			anchor = base + "-" + strconv.Itoa(repeat)
		}
		found[anchor] = true
	}
	return found
}
