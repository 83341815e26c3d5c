// Package web talks HTTP to itself, and logs.
package web

import (
	"compress/gzip"
	"fmt"
	"io"
	"net/http"
	"strings"
)

//go:noinline
func greet(name string) string { return "hello " + name }

// Serve answers a few paths, each in its own way.
//
//go:noinline
func Serve(w http.ResponseWriter, r *http.Request) {
	switch r.URL.Path {
	case "/greet":
		_, _ = io.WriteString(w, greet(r.FormValue("name")))
	case "/echo":
		body, _ := io.ReadAll(r.Body)
		w.WriteHeader(http.StatusCreated)
		_, _ = w.Write(body)
	case "/packed":
		w.Header().Set("Content-Encoding", "gzip")
		packer := gzip.NewWriter(w)
		_, _ = io.WriteString(packer, "unpacked")
		_ = packer.Close()
	case "/long":
		for range 30 {
			_, _ = io.WriteString(w, strings.Repeat("x", 100))
		}
	case "/moved":
		http.Redirect(w, r, "/silent", http.StatusFound)
	case "/panic":
		panic("handler gave up")
	}
}

// Fetch sends a request, with a body if there is one, and returns the answer.
//
//go:noinline
func Fetch(client *http.Client, url, body string) (string, error) {
	method := http.MethodGet
	if body != "" {
		method = http.MethodPost
	}
	request, err := http.NewRequest(method, url, strings.NewReader(body))
	if err != nil {
		return "", err
	}
	request.Header.Set("X-Trace", "on")
	response, err := client.Do(request)
	if err != nil {
		return "", fmt.Errorf("fetch: %w", err)
	}
	defer response.Body.Close()
	answer, err := io.ReadAll(response.Body)
	return string(answer), err
}
