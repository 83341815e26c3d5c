// Package exchanges sends and serves requests that carry more than a recording shows.
package exchanges

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/smtp"
	"os"
	"strings"
)

// Long is a text of 3,003 bytes.
var Long = strings.Repeat("x", 3000) + "END"

// Serve answers a few paths, each in its own way.
func Serve(w http.ResponseWriter, r *http.Request) {
	switch r.URL.Path {
	case "/login":
		http.SetCookie(w, &http.Cookie{Name: "theme", Value: "dark", Path: "/"})
		http.SetCookie(w, &http.Cookie{Name: "sid", Value: "1", HttpOnly: true, Secure: true})
		w.Header().Set("Location", "/home")
		w.WriteHeader(http.StatusSeeOther)
	case "/silent":
		w.Header().Set("Cache-Control", "no-store")
	case "/down":
		http.Error(w, "down", http.StatusServiceUnavailable)
	case "/flushed":
		w.(http.Flusher).Flush()
		w.WriteHeader(http.StatusTeapot)
	case "/echo":
		body, _ := io.ReadAll(r.Body)
		_, _ = w.Write(body[:len(body)/2])
		_, _ = io.WriteString(w, string(body[len(body)/2:])) //nolint:staticcheck // WriteString has a hook of its own.
	case "/file":
		file, _ := os.Open(r.FormValue("name"))
		defer file.Close()
		w.Header().Set("Content-Length", fmt.Sprint(len(Long)))
		_, _ = io.Copy(w, io.LimitReader(file, int64(len(Long))))
	case "/json":
		_ = json.NewEncoder(w).Encode([]string{Long})
		// The end of the body is still to come when the client has its value.
		w.(http.Flusher).Flush()
		<-r.Context().Done()
	case "/trailer":
		_, _ = io.WriteString(w, "first")
		w.(http.Flusher).Flush()
		w.Header().Set(http.TrailerPrefix+"Checksum", "7")
	case "/hijack":
		conn, buffered, _ := w.(http.Hijacker).Hijack()
		defer conn.Close()
		_, _ = buffered.WriteString("HTTP/1.1 502 Bad Gateway\r\nContent-Length: 0\r\n\r\n")
		_ = buffered.Flush()
	}
}

// Mail uses a package that has no hooks.
func Mail(address string) error {
	client, err := smtp.Dial(address)
	if err != nil {
		return err
	}
	defer client.Close()
	return client.Hello("shop")
}
