package docker

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"net/http/httputil"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"sync"

	"github.com/rootline/rootline/internal/target"
)

// Recorder holds the callbacks and the state that a [Proxy] gets from the run.
type Recorder struct {
	// Prepare adjusts a command that is about to start in a container.
	Prepare func(*target.Command) error
	// Held is as in [target.Start]. Without it no privileges are needed, and the probes stay in the containers.
	Held func(target.Process)
	// Missed is told what will not be recorded, and why.
	Missed func(string)
	// InProject reports whether a path of the machine's is in the user's checkout.
	InProject func(path string) bool
	// Containers learns of each that is prepared.
	Containers *target.Containers
}

// Proxy passes a command's requests on to the engine, and changes those that launch something.
type Proxy struct {
	Recorder
	engine  *Engine
	server  http.Server
	forward httputil.ReverseProxy
	// private is the socket's folder.
	private string
	claim   *os.File
	// mounts is the folder of those that containers mount.
	mounts string
	gate   *target.Gate
	// command is the one that has the proxy, and environment is what it had before the probes added to that.
	command     *target.Command
	environment []string
	buildx      *buildxStore
	// said has the texts that missOnce has passed on.
	said sync.Map

	// mu guards the fields below.
	mu sync.Mutex
	// made has the folders of the containers that were made, and kits those that are prepared, by ID.
	made []*target.Folder
	kits map[string]*kit
	// untouched has the names of the containers that Compose found running, by ID.
	untouched map[string]string
}

// Intercept has a command reach its engine through a proxy, which must be closed after it.
func Intercept(command *target.Command, recorder Recorder) (*Proxy, error) {
	if err := checkStaticallyLinked(); err != nil {
		return nil, err
	}
	return newProxy(command, recorder)
}

// newProxy connects to the engine that a command has chosen, starts the proxy, and changes the command's flags and variables to lead
// there.
func newProxy(command *target.Command, recorder Recorder) (*Proxy, error) {
	var chosen engineFlags
	if IsClient(command) {
		chosen, command.Args = cutEngineFlags(command.Args)
	}
	to, err := chosen.resolve(command)
	if err != nil {
		return nil, err
	}
	p := &Proxy{Recorder: recorder, command: command, kits: map[string]*kit{}, untouched: map[string]string{}}
	if p.engine, err = connect(to, command); err != nil {
		return nil, err
	}
	if !IsClient(command) && command.Getenv(reaperVariable) == "" {
		command.Setenv(reaperVariable, p.engine.socket)
	}
	p.environment = command.Env
	if err = p.listen(); err == nil {
		p.buildx, err = copyBuildxStore(command, to, p.host(), filepath.Join(p.private, "buildx"))
	}
	if err != nil {
		return nil, errors.Join(err, p.Close())
	}
	command.Unsetenv(contextVariable)
	command.Setenv(hostVariable, p.host())
	return p, nil
}

// socket returns the path of the proxy's own socket.
func (p *Proxy) socket() string { return filepath.Join(p.private, "docker.sock") }

// host returns the proxy's address as DOCKER_HOST takes it.
func (p *Proxy) host() string { return "unix://" + p.socket() }

// missOnce calls Missed, unless it has passed on the same text before.
func (p *Proxy) missOnce(text string) {
	if _, said := p.said.LoadOrStore(text, true); !said {
		p.Missed(text)
	}
}

// listen opens the gate if programs are to be held, makes the proxy's socket, and starts serving it in the background.
func (p *Proxy) listen() (err error) {
	if p.mounts, err = target.StateFolder(); err != nil {
		return fmt.Errorf("cannot keep the probes for containers: %w; name a place in XDG_STATE_HOME", err)
	}
	if p.Held != nil {
		if p.gate, err = target.OpenGate(); err != nil {
			return err
		}
		p.gate.Serve(p.onProcessHeld)
	}
	// A socket's path must be short.
	if p.private, err = os.MkdirTemp("/tmp", "rootline-"); err != nil {
		return err
	}
	p.claim = target.ClaimPath(p.private)
	listener, err := net.Listen("unix", p.socket())
	if err != nil {
		return err
	}
	if !IsClient(p.command) {
		listener = router{listener.(*net.UnixListener), p}
	}
	silent := log.New(io.Discard, "", 0)
	p.forward = httputil.ReverseProxy{
		Rewrite: func(r *httputil.ProxyRequest) {
			r.Out.URL.Scheme, r.Out.URL.Host, r.Out.URL.RawQuery = "http", "docker", r.In.URL.RawQuery
		},
		Transport: &http.Transport{DisableCompression: true, DialContext: func(ctx context.Context, _, _ string) (net.Conn, error) {
			return new(net.Dialer).DialContext(ctx, "unix", p.engine.socket)
		}},
		FlushInterval: -1, ErrorLog: silent, ModifyResponse: p.onResponse,
		ErrorHandler: replyUnreachable,
	}
	p.server = http.Server{Handler: p, ErrorLog: silent, ReadHeaderTimeout: patience}
	// It ends when the server is closed.
	go func() { _ = p.server.Serve(listener) }()
	return nil
}

// replyUnreachable answers a request with 502, because the engine could not be reached.
func replyUnreachable(w http.ResponseWriter, _ *http.Request, err error) {
	http.Error(w, "rootline: cannot reach the Docker engine: "+err.Error(), http.StatusBadGateway)
}

var launching = regexp.MustCompile(`^(?:/v[\d.]+)?/containers/(?:(.+)/)?(create|start|restart|exec)$`)

// ServeHTTP forwards a request to the engine. Before one that creates or starts a container, or runs a command in one, it sets up the
// recording.
func (p *Proxy) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	if match := launching.FindStringSubmatch(r.URL.Path); match != nil && r.Method == http.MethodPost {
		var err error
		p.mu.Lock()
		switch name, verb := match[1], match[2]; verb {
		case "create":
			err = errors.Join(editJSONBody(r, p.mountEngine), editJSONBody(r, p.editCreateRequest))
		case "exec":
			err = editJSONBody(r, func(body jsonObject) error { return p.editExecRequest(name, body) })
		default:
			err = p.beforeStart(name, verb == "restart")
		}
		p.mu.Unlock()
		if err != nil {
			p.Missed(err.Error())
		}
	}
	if !isPlainStream(r) {
		p.forward.ServeHTTP(w, r)
	} else if err := p.stream(w, r); err != nil {
		replyUnreachable(w, r, err)
	}
}

// onResponse sees each response of the engine before the client does. It learns a started container's ports, and edits Compose's
// listings.
func (p *Proxy) onResponse(r *http.Response) error {
	if match := launching.FindStringSubmatch(r.Request.URL.Path); match != nil && strings.HasSuffix(match[2], "start") {
		p.updatePublishedPorts(match[1])
	}
	return p.editComposeListing(r)
}

// A jsonObject is an object in a request or a response. Its fields stay undecoded, so that unknown ones pass through.
type jsonObject map[string]json.RawMessage

// field decodes a field of an object. It returns the zero value if the field is missing or has another type.
func field[T any](o jsonObject, name string) (value T) {
	_ = json.Unmarshal(o[name], &value)
	return value
}

// set encodes a value as a field of the object.
func (o jsonObject) set(name string, value any) {
	// Only what was decoded, and texts, are set.
	o[name], _ = json.Marshal(value)
}

// editJSONBody lets change edit the JSON body of a request. The body stays as it was if change fails, or if it is no JSON object.
func editJSONBody(r *http.Request, change func(jsonObject) error) error {
	text, err := io.ReadAll(r.Body)
	var body jsonObject
	if err == nil && json.Unmarshal(text, &body) == nil && body != nil {
		if err = change(body); err == nil {
			text, err = json.Marshal(body)
		}
	}
	r.Body, r.ContentLength, r.TransferEncoding = io.NopCloser(bytes.NewReader(text)), int64(len(text)), nil
	return err
}

// onProcessHeld handles a container's process that waits at the gate. For the launcher it extends the gate to all programs in that
// container, and any other process goes to the Held callback.
func (p *Proxy) onProcessHeld(found target.Process) {
	if found.Container = p.Containers.Of(found.PID); found.Container == nil {
		return
	}
	p.mu.Lock()
	k := p.kits[found.Container.ID]
	found.Named = found.Container.Own && k.named[filepath.Base(found.Path)]
	p.mu.Unlock()
	if info, err := found.Program.Stat(); err != nil || k.launcher == nil || !os.SameFile(info, k.launcher) {
		p.Held(found)
	} else if err := p.gate.Cover(found.PID); err != nil {
		p.Missed(fmt.Sprintf("Go programs in the container %s are not recorded: %v", found.Container.Name, err))
	}
}

// Release stops serving requests, and stops holding the programs that start from now on.
func (p *Proxy) Release() {
	p.server.Close()
	p.gate.Close()
}

// Close stops the proxy, writes back the changes to buildx's builders, reports the containers that were missed, and deletes the folders
// that no container needs any more. It must be called after the probes have closed.
func (p *Proxy) Close() error {
	p.Release()
	p.mu.Lock()
	defer p.mu.Unlock()
	errs := []error{p.buildx.writeBack()}
	for id, k := range p.kits {
		delete(p.untouched, id)
		errs = append(errs, p.releaseKit(k))
	}
	for _, name := range p.untouched {
		p.Missed(fmt.Sprintf("the container %s was running already, and was not recorded; use `rootline attach --container %[1]s`", name))
	}
	for _, folder := range p.made {
		errs = append(errs, folder.Close())
	}
	if p.mounts != "" {
		p.removeUnusedMounts()
	}
	defer p.claim.Close()
	return errors.Join(errors.Join(errs...), os.RemoveAll(p.private), p.engine.Close())
}
