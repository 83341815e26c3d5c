package e2e

import (
	"fmt"
	"hash/crc32"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"testing"
)

// A website publishes documents for Miniflux to fetch. Every address that Miniflux may follow from them is on the same website.
type website struct {
	url string

	mutex     sync.Mutex
	documents map[string]document
	downloads map[string]int
}

type document struct{ contentType, body, movedTo string }

func newWebsite(t *testing.T) *website {
	site := &website{documents: map[string]document{}, downloads: map[string]int{}}
	server := httptest.NewServer(site)
	t.Cleanup(server.Close)
	site.url = server.URL
	return site
}

func (s *website) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	doc, found := s.documents[r.URL.Path]
	etag := fmt.Sprintf(`"%08x"`, crc32.ChecksumIEEE([]byte(doc.body)))
	switch {
	case !found:
		http.NotFound(w, r)
	case doc.movedTo != "":
		http.Redirect(w, r, doc.movedTo, http.StatusMovedPermanently)
	case r.Header.Get("If-None-Match") == etag:
		w.WriteHeader(http.StatusNotModified)
	default:
		s.downloads[r.URL.Path]++
		w.Header().Set("Content-Type", doc.contentType)
		w.Header().Set("ETag", etag)
		_, _ = io.WriteString(w, doc.body)
	}
}

// publish returns the document's address.
func (s *website) publish(path string, doc document) string {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	s.documents[path] = doc
	return s.url + path
}

func (s *website) withdraw(path string) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	delete(s.documents, path)
}

// downloadCount returns how often a document was sent in full.
func (s *website) downloadCount(path string) int {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	return s.downloads[path]
}

// An item is an RSS item of a day in March 2024. Its extra elements are XML.
type item struct {
	day                      int
	title, link, text, extra string
}

var (
	tomatoes = item{1, "Sowing tomatoes", "/posts/tomatoes", "Start them indoors.", "<author>Ana</author><category>vegetables</category>"}
	roses    = item{2, "Pruning roses", "/posts/roses", "Cut above an outward bud.", "<author>Ben</author><category>flowers</category>"}
	compost  = item{3, "Turning compost", "/posts/compost", "Keep the heap damp.", "<author>Ana</author><category>soil</category>"}
	bread    = item{4, "Baking bread", "/posts/bread", "Let the dough rest.", "<author>Cleo</author>"}
	soup     = item{5, "Leek soup", "/posts/soup", "Simmer with potatoes.", "<author>Cleo</author>"}
)

func rss(title string, items ...item) document { return rssWithTTL(title, 60, items...) }

func rssWithTTL(title string, minutes int, items ...item) document {
	var body strings.Builder
	body.WriteString(`<rss version="2.0" xmlns:itunes="http://www.itunes.com/dtds/podcast-1.0.dtd"><channel>`)
	fmt.Fprintf(&body, "<title>%s</title><link>/</link><ttl>%d</ttl>", title, minutes)
	for _, it := range items {
		fmt.Fprintf(&body, `<item><title>%s</title><link><![CDATA[%s]]></link>`, it.title, it.link)
		fmt.Fprintf(&body, `<guid isPermaLink="false">post-%d</guid>`, it.day)
		fmt.Fprintf(&body, "<pubDate>%02d Mar 2024 09:30:00 +0000</pubDate>", it.day)
		fmt.Fprintf(&body, "<description><![CDATA[%s]]></description>%s</item>", it.text, it.extra)
	}
	body.WriteString("</channel></rss>")
	return document{contentType: "application/rss+xml", body: body.String()}
}

func page(head, body string) document {
	return document{contentType: "text/html; charset=utf-8", body: "<html><head>" + head + "</head><body>" + body + "</body></html>"}
}

func (s *website) garden() string {
	return s.publish("/garden.xml", rss("Garden", tomatoes, roses, compost))
}

func (s *website) kitchen() string { return s.publish("/kitchen.xml", rss("Kitchen", bread, soup)) }
