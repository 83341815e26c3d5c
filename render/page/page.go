// Package page writes a recording as one HTML file that needs no server and no network.
//
// All that was recorded travels as compressed JSON in base64, and the script puts it into the document as text alone.
// The sentences are those of package render, so that the page and the terminal agree.
package page

import (
	"bytes"
	"compress/gzip"
	"crypto/sha256"
	"embed"
	"encoding/base64"
	"encoding/json"
	"errors"
	"io"
	"regexp"
	"strings"

	"github.com/rootline/rootline/render"
	"github.com/rootline/rootline/trace"
)

const (
	// DefaultSpans is how many spans a page holds unless it is told otherwise.
	DefaultSpans = 150_000
	// MostSpans is as many rows as every browser can scroll through.
	MostSpans = 400_000
)

// Selection says what a page holds. The zero Selection is all that fits.
type Selection struct {
	// Scenarios is nil for all.
	Scenarios []*trace.Scenario
	// Focus is a span that is kept with what is near it, and at which the page opens.
	Focus trace.SpanID
	// MaxSpans is zero for [DefaultSpans]. What a diagnosis cites is kept even past it.
	MaxSpans int
}

// Write writes the page of a recording. Of the options, MaxChars has no bearing on it.
func Write(w io.Writer, r *trace.Recording, o render.Options) error {
	return Selection{}.Write(w, r, o)
}

// Write writes the page of a part of a recording.
func (s Selection) Write(w io.Writer, r *trace.Recording, o render.Options) error {
	d, err := s.buildDocument(r, o)
	if err != nil {
		return err
	}
	var data bytes.Buffer
	packer := gzip.NewWriter(&data)
	if err := errors.Join(json.NewEncoder(packer).Encode(d), packer.Close()); err != nil {
		return err
	}
	script, style := join(scripts), join(styles)
	policy := "default-src 'none'; script-src " + digest(script) + "; style-src " + digest(style) +
		"; img-src data:; base-uri 'none'; form-action 'none'; require-trusted-types-for 'script'; trusted-types 'none'"
	_, err = strings.NewReplacer(
		"{{policy}}", policy, "/*style*/", style, "/*script*/", script, "{{data}}", base64.StdEncoding.EncodeToString(data.Bytes()),
	).WriteString(w, join([]string{"page.html"}))
	return err
}

//go:embed web/*.js web/*.css web/*.html
var web embed.FS

// The scripts become one module, so each comes after those whose constants it reads, and no two declare the same name.
var (
	scripts = []string{
		"dom.js", "data.js", "route.js", "rows.js", "values.js", "spans.js", "source.js", "report.js", "tree.js", "sequence.js",
		"comparison.js", "search.js", "origin.js", "inspector.js", "labels.js", "scenarios.js", "keys.js", "main.js",
	}
	styles     = []string{"theme.css", "frame.css", "spans.css", "report.css", "sequence.css", "comparison.css"}
	importLine = regexp.MustCompile(`(?m)^import [^;]*;\n`)
)

// join concatenates embedded files of the web folder, without their import lines.
func join(names []string) string {
	var text strings.Builder
	for _, name := range names {
		source, err := web.ReadFile("web/" + name)
		if err != nil {
			panic(err)
		}
		// A browser hashes the text with its line ends made plain, and a checkout may have others.
		text.WriteString(importLine.ReplaceAllString(strings.ReplaceAll(string(source), "\r\n", "\n"), ""))
	}
	return text.String()
}

// digest returns the SHA-256 source expression by which the Content-Security-Policy allows an inline script or style.
func digest(text string) string {
	sum := sha256.Sum256([]byte(text))
	return "'sha256-" + base64.StdEncoding.EncodeToString(sum[:]) + "'"
}
