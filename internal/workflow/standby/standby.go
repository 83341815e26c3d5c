// Package standby starts a service with its probes loaded and idle, so that it can be attached to later.
package standby

// Options say what to start on standby.
type Options struct {
	Command []string
	// Folder is where the probes stay, or "" for the usual place.
	Folder string
	Say    func(string)
}
