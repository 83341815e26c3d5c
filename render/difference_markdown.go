package render

// CommentChars is the size that fits a comment on a pull request.
const CommentChars = 60_000

// Markdown returns the review for a pull request. Recorded text is only ever code in it, so it links, mentions and embeds nothing.
func (r Review) Markdown(o Options) string {
	o.Printer = Markdown
	return Markdown(reviewWriter{Review: r, options: o}.fitted(markdownLayout).Text())
}

// markdownLayout sets a review out as paragraphs, headings and lists.
func markdownLayout(headline Text, sections []reviewSection) (d Document) {
	summary := Line("### Rootline")
	for line := range headline.Lines() {
		summary.add(lineBreak, line)
	}
	d.Add(PartSummary, summary)
	for _, section := range sections {
		text := Line(lineBreak, "#### ", Styled(RoleHeading, section.title), lineBreak)
		for _, item := range section.items {
			text.addLine("- ", item.head)
			if item.edit != nil {
				// Each line begins with a sign, so none can end the block.
				text.addLine("  ```diff")
				for _, line := range item.edit {
					text.addLine("  ", line)
				}
				text.addLine("  ```")
			}
			for _, line := range item.details {
				text.addLine("  - ", line)
			}
		}
		d.Add(PartChanges, text)
	}
	return d
}
