package docker

import (
	"bytes"
	"context"
	"encoding/json"
	"io"
	"net/http"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/moby/moby/client"
)

// Compose makes a container anew when the hash in its label is not that of the service.
const (
	projectLabel = "com.docker.compose.project"
	oneOffLabel  = "com.docker.compose.oneoff"
	hashLabel    = "com.docker.compose.config-hash"
)

// editComposeListing passes each container in the engine's answer to a listing by Compose through editListedContainer. It leaves other
// responses alone.
func (p *Proxy) editComposeListing(r *http.Response) error {
	if url := r.Request.URL; r.StatusCode != http.StatusOK || !strings.HasSuffix(url.Path, "/containers/json") ||
		!strings.Contains(url.Query().Get("filters"), projectLabel) {
		return nil
	}
	defer r.Body.Close()
	var list []jsonObject
	if err := json.NewDecoder(r.Body).Decode(&list); err != nil {
		return err
	}
	for _, listed := range list {
		p.editListedContainer(listed)
	}
	text, err := json.Marshal(list)
	r.Body, r.ContentLength = io.NopCloser(bytes.NewReader(text)), int64(len(text))
	r.Header.Set("Content-Length", strconv.Itoa(len(text)))
	return err
}

// editListedContainer alters the hash label of a stopped container of the user's that lacks the probes' mount, so that Compose makes it
// anew, if nothing is lost by that. It also remembers those that are running already, to report them as not recorded.
func (p *Proxy) editListedContainer(listed jsonObject) {
	labels := field[map[string]string](listed, "Labels")
	c, err := p.engine.Inspect(field[string](listed, "Id"))
	if err != nil || labels[hashLabel] == "" || !p.isOwn(c) {
		return
	}
	if _, equipped := c.Source(mountPoint); c.PID == 0 && !equipped && p.engine.isDisposable(c) {
		labels[hashLabel] += "-without-rootline"
		listed.set("Labels", labels)
	}
	if c.PID != 0 && (slices.Contains(p.command.Args, "up") || !IsClient(p.command)) {
		p.mu.Lock()
		defer p.mu.Unlock()
		p.untouched[c.ID] = c.Name
	}
}

var scratchPath = regexp.MustCompile(`^(/tmp|/run|/var/run|/var/cache)(/|$)|/(__pycache__|\.cache|\.pytest_cache)(/|$)`)

// isDisposable reports whether a container's layer has no more than caches, temporary files, and the points of its mounts.
func (e *Engine) isDisposable(c *Container) bool {
	diff, err := e.client.ContainerDiff(context.Background(), c.ID, client.ContainerDiffOptions{})
	var paths []string
	for _, change := range diff.Changes {
		paths = append(paths, change.Path)
	}
	return err == nil && !slices.ContainsFunc(paths, func(path string) bool {
		isFolder := slices.ContainsFunc(paths, func(other string) bool { return strings.HasPrefix(other, path+"/") })
		return !isFolder && !scratchPath.MatchString(path) && !slices.Contains(c.points, path)
	})
}
