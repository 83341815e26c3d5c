package setup

import (
	"crypto/sha256"
	_ "embed"
	"fmt"
	"strings"
)

// Skill tells an agent how to debug with Rootline.
//
//go:embed SKILL.md
var Skill string

// A skill is the [editor] of the SKILL.md file, whose last line is a checksum of the rest. A file with a valid checksum is replaced or
// removed, and one that the user has edited is left alone.
type skill struct{}

const signatureStart = "\n<!-- Written by rootline init, which leaves an edited copy alone. "

// withChecksum appends the line with the checksum that marks a skill file as unedited.
func withChecksum(body string) string {
	return fmt.Sprintf("%s%s%.4x -->\n", body, signatureStart, sha256.Sum256([]byte(body)))
}

// unixLines turns CRLF line endings, which git may write on Windows, into LF.
func unixLines(text string) string { return strings.ReplaceAll(text, "\r\n", "\n") }

// add returns the current skill in place of a missing or unedited one.
func (s skill) add(text string) (string, error) {
	current := withChecksum(unixLines(Skill))
	if _, err := s.remove(text); err != nil || unixLines(text) == current {
		return text, err
	}
	return current, nil
}

// remove returns "", so that the file is deleted, unless the user has edited the file.
func (skill) remove(text string) (string, error) {
	if body, _, _ := strings.Cut(unixLines(text), signatureStart); text != "" && withChecksum(body) != unixLines(text) {
		return text, leftAlone("it has been edited")
	}
	return "", nil
}
