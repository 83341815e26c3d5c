package docker

import (
	"bufio"
	"fmt"
	"io"
	"net"
	"net/http"
	"regexp"
)

// streaming matches the requests after which the engine takes the connection for a process's input and output.
var streaming = regexp.MustCompile(`^(/v[\d.]+)?/(containers/.+/attach|exec/.+/start)$`)

// isPlainStream reports whether a request starts a stream without the Upgrade header, which the Engine API leaves optional. The
// engine then answers 200, and a reverse proxy would pass on only the output.
func isPlainStream(r *http.Request) bool {
	return r.Method == http.MethodPost && r.Header.Get("Upgrade") == "" && streaming.MatchString(r.URL.Path)
}

// stream forwards a request that [isPlainStream] accepts, and then copies bytes both ways until the engine's output ends. It fails only
// if the client has not been answered.
func (p *Proxy) stream(w http.ResponseWriter, r *http.Request) error {
	engine, err := net.Dial("unix", p.engine.socket)
	if err != nil {
		return err
	}
	defer engine.Close()
	if err := r.Write(engine); err != nil {
		return err
	}
	output := bufio.NewReader(engine)
	response, err := http.ReadResponse(output, r)
	if err != nil {
		return err
	}
	client, input, err := http.NewResponseController(w).Hijack()
	if err != nil {
		return err
	}
	defer client.Close()
	// From here on, a write fails only if the client has gone.
	if response.StatusCode != http.StatusOK || response.ContentLength >= 0 || len(response.TransferEncoding) > 0 {
		// This is a refusal, or the answer to a detached start. The client's next request needs another connection.
		response.Close = true
		_ = response.Write(client)
		return nil
	}
	fmt.Fprintf(input, "%s %s\r\n", response.Proto, response.Status)
	_ = response.Header.Write(input)
	fmt.Fprint(input, "\r\n")
	if input.Flush() == nil {
		splice(client, input, engine, output)
	}
	return nil
}

// splice copies in both directions until the engine's output ends. The end of the client's input closes only that half.
func splice(client net.Conn, input io.Reader, engine net.Conn, output io.Reader) {
	// An error means that one side has gone, which the other learns from the close.
	go func() {
		_, _ = io.Copy(engine, input)
		_ = engine.(*net.UnixConn).CloseWrite()
	}()
	_, _ = io.Copy(client, output)
}
