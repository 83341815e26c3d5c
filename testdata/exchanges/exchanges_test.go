package exchanges

import (
	"bufio"
	"context"
	"crypto/tls"
	"encoding/json"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"golang.org/x/net/http2"
	"golang.org/x/net/http2/h2c"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

type site struct {
	client *http.Client
	url    string
}

func start(t *testing.T, protocol string) site {
	server := httptest.NewUnstartedServer(http.HandlerFunc(Serve))
	server.Config.ErrorLog = log.New(io.Discard, "", 0)
	t.Cleanup(server.Close)
	if protocol == "xnet" {
		must(0, http2.ConfigureServer(server.Config, nil))
	}
	if server.EnableHTTP2 = protocol != "h1"; server.EnableHTTP2 {
		server.StartTLS()
	} else {
		server.Start()
	}
	server.Client().CheckRedirect = func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }
	return site{server.Client(), server.URL}
}

func (s site) do(request *http.Request) string {
	response := must(s.client.Do(request))
	defer response.Body.Close()
	return string(must(io.ReadAll(response.Body)))
}

func (s site) send(method, path string, body io.Reader) string {
	return s.do(must(http.NewRequest(method, s.url+path, body)))
}

func TestProtocols(t *testing.T) {
	for _, protocol := range []string{"h1", "h2", "xnet"} {
		t.Run(protocol, func(t *testing.T) {
			s := start(t, protocol)
			for _, path := range []string{"/login", "/silent", "/down", "/flushed"} {
				s.send("GET", path, nil)
			}
			// In memory, streamed, and streamed by a reader that writes itself.
			s.send("POST", "/echo", strings.NewReader(Long))
			for _, body := range []io.Reader{io.LimitReader(strings.NewReader(Long), 9999), bufio.NewReader(strings.NewReader(Long))} {
				if s.send("PUT", "/echo", body) != Long {
					t.Error("the echo differs")
				}
			}
		})
	}
}

func TestFile(t *testing.T) {
	name := filepath.Join(t.TempDir(), "long")
	must(0, os.WriteFile(name, []byte(Long), 0o600))
	if start(t, "h1").send("GET", "/file?name="+name, nil) != Long {
		t.Error("the file differs")
	}
}

func TestManyHeaders(t *testing.T) {
	s := start(t, "h1")
	request := must(http.NewRequest("GET", s.url+"/silent", nil))
	for i := range 40 {
		request.Header.Set(fmt.Sprint("X-Number-", i), fmt.Sprint(i))
	}
	s.do(request)
}

func TestLongURL(t *testing.T) {
	start(t, "h1").send("GET", "/silent?a="+Long+"&b="+Long+"&token=canary-in-a-query&last=1", nil)
}

func TestDecoded(t *testing.T) {
	s := start(t, "h1")
	response := must(s.client.Get(s.url + "/json"))
	defer response.Body.Close()
	must(0, json.NewDecoder(response.Body).Decode(new(any)))
}

func TestHalfRead(t *testing.T) {
	s := start(t, "h1")
	response := must(s.client.Post(s.url+"/echo", "text/plain", strings.NewReader(Long)))
	defer response.Body.Close()
	must(io.ReadFull(response.Body, make([]byte, 10)))
}

func TestTrailer(t *testing.T) { start(t, "h1").send("GET", "/trailer", nil) }

func TestHijack(t *testing.T) { start(t, "h1").send("GET", "/hijack", nil) }

// TestUnknownWriter has a protocol of its own, whose writer is none of net/http's.
func TestUnknownWriter(t *testing.T) {
	server := httptest.NewUnstartedServer(http.HandlerFunc(Serve))
	server.TLS = &tls.Config{NextProtos: []string{"own"}}
	server.Config.TLSNextProto = map[string]func(*http.Server, *tls.Conn, http.Handler){
		"own": func(_ *http.Server, _ *tls.Conn, h http.Handler) {
			h.ServeHTTP(discarding{}, must(http.NewRequest("GET", "/down", nil)))
		},
	}
	server.StartTLS()
	defer server.Close()
	conn := must(tls.Dial("tcp", server.Listener.Addr().String(), &tls.Config{InsecureSkipVerify: true, NextProtos: []string{"own"}}))
	defer conn.Close()
	_, _ = io.ReadAll(conn)
}

type discarding struct{}

func (discarding) Header() http.Header            { return http.Header{} }
func (discarding) Write(data []byte) (int, error) { return len(data), nil }
func (discarding) WriteHeader(int)                {}

func TestCleartext(t *testing.T) {
	server := httptest.NewServer(h2c.NewHandler(http.HandlerFunc(Serve), new(http2.Server)))
	defer server.Close()
	transport := &http2.Transport{AllowHTTP: true, DialTLSContext: dialPlainly}
	defer transport.CloseIdleConnections()
	site{&http.Client{Transport: transport}, server.URL}.send("GET", "/down", nil)
}

func dialPlainly(_ context.Context, network, address string, _ *tls.Config) (net.Conn, error) {
	return net.Dial(network, address)
}

func TestRecorder(*testing.T) {
	Serve(httptest.NewRecorder(), httptest.NewRequest("GET", "/login", nil))
	mux := http.NewServeMux()
	mux.HandleFunc("/", Serve)
	mux.ServeHTTP(httptest.NewRecorder(), httptest.NewRequest("POST", "/echo", strings.NewReader(Long)))
}

func TestMail(t *testing.T) {
	listener := must(net.Listen("tcp", "127.0.0.1:0"))
	defer listener.Close()
	go func() {
		conn := must(listener.Accept())
		defer conn.Close()
		fmt.Fprint(conn, "220 ready\r\n250 hello\r\n")
		_, _ = io.ReadAll(conn)
	}()
	must(0, Mail(listener.Addr().String()))
}
