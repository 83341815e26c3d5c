package render

import (
	"strings"
)

// CommentChars is the size that fits a comment on a pull request.
const CommentChars = 60_000

// Markdown returns the review for a pull request. Recorded text is only ever code in it, so it links, mentions and embeds nothing.
func (r Review) Markdown(o Options) string {
	return account{Review: r, options: o, quote: codeSpan}.within(func(headline string, parts []chapter) string {
		var text strings.Builder
		text.WriteString("### Rootline\n\n" + strings.ReplaceAll(headline, "\n", "\n\n") + "\n")
		for _, p := range parts {
			text.WriteString("\n#### " + p.title + "\n\n")
			for _, it := range p.items {
				text.WriteString("- " + it.head + "\n")
				if it.edit != nil {
					// Each line begins with a sign, so none can end the block.
					text.WriteString("  ```diff\n  " + strings.Join(it.edit, "\n  ") + "\n  ```\n")
				}
				for _, line := range it.details {
					text.WriteString("  - " + line + "\n")
				}
			}
		}
		return text.String()
	})
}

// codeSpan puts one line between more backticks than it has in a row.
func codeSpan(line string) string {
	fence := "`"
	for strings.Contains(line, fence) {
		fence += "`"
	}
	if fence != "`" || line == "" {
		line = " " + line + " "
	}
	return fence + line + fence
}
