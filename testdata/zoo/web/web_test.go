package web

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log"
	"log/slog"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"testing"
	"time"
)

// These outlive every test, so only a request's socket can tell whose it is.
var plain, secure, multiplexed *httptest.Server

func TestMain(m *testing.M) {
	plain = httptest.NewUnstartedServer(http.HandlerFunc(Serve))
	// The line about a panic comes before the connection closes, and shows the recorder how far the stack has unwound.
	plain.Config.ErrorLog = log.New(io.MultiWriter(), "", 0)
	plain.Start()
	secure = httptest.NewTLSServer(http.HandlerFunc(Serve))
	multiplexed = httptest.NewUnstartedServer(http.HandlerFunc(Serve))
	multiplexed.EnableHTTP2 = true
	multiplexed.StartTLS()
	os.Exit(m.Run())
}

func expect(t *testing.T, client *http.Client, url, body, want string) {
	t.Helper()
	if got, err := Fetch(client, url, body); got != want || err != nil {
		t.Errorf("got %q, %v, want %q", got, err, want)
	}
}

func TestShared(t *testing.T) {
	for i := range 8 {
		t.Run(fmt.Sprint("user", i), func(t *testing.T) {
			t.Parallel()
			for range 5 {
				expect(t, plain.Client(), fmt.Sprint(plain.URL, "/greet?name=user", i), "", fmt.Sprint("hello user", i))
			}
		})
	}
}

func TestEcho(t *testing.T) {
	for name, server := range map[string]*httptest.Server{"plain": plain, "tls": secure, "h2": multiplexed} {
		t.Run(name, func(t *testing.T) { expect(t, server.Client(), server.URL+"/echo", `{"n": [1, 2]}`, `{"n": [1, 2]}`) })
	}
}

func TestUnixSocket(t *testing.T) {
	path := filepath.Join(t.TempDir(), "s")
	listener, err := net.Listen("unix", path)
	if err != nil {
		t.Fatal(err)
	}
	defer listener.Close()
	go func() { _ = http.Serve(listener, http.HandlerFunc(Serve)) }()
	dial := func(context.Context, string, string) (net.Conn, error) { return net.Dial("unix", path) }
	expect(t, &http.Client{Transport: &http.Transport{DialContext: dial}}, "http://local/greet?name=x", "", "hello x")
}

func TestPacked(t *testing.T) { expect(t, plain.Client(), plain.URL+"/packed", "", "unpacked") }

func TestLong(t *testing.T) {
	if got, _ := Fetch(plain.Client(), plain.URL+"/long", ""); len(got) != 3000 {
		t.Errorf("got %d bytes", len(got))
	}
}

func TestMoved(t *testing.T) { expect(t, plain.Client(), plain.URL+"/moved", "", "") }

func TestHandlerPanics(t *testing.T) {
	if _, err := Fetch(plain.Client(), plain.URL+"/panic", "once"); err == nil {
		t.Error("no error")
	}
}

func TestRefused(t *testing.T) {
	closed := httptest.NewServer(nil)
	closed.Close()
	if _, err := Fetch(closed.Client(), closed.URL, ""); err == nil {
		t.Error("no error")
	}
}

// hidden keeps itself out of logs.
type hidden string

func (hidden) LogValue() slog.Value { return slog.StringValue("hidden") }

func TestLogs(*testing.T) {
	log.Printf("plain %d", 1)
	log.New(os.Stderr, "app: ", log.Lshortfile).Println("own", "logger")
	log.New(io.Discard, "", 0).Print("discarded")
	slog.Debug("disabled")
	slog.Warn("default", "n", 2, "err", errors.New("cause"), slog.String("who", "ana"), "pin", hidden("1234"))
	slog.New(slog.NewJSONHandler(io.Discard, nil)).LogAttrs(context.Background(), slog.LevelError, "typed",
		slog.Float64("ratio", 0.5), slog.Bool("ok", true), slog.Duration("took", time.Second), slog.Int("n", -3))
}
