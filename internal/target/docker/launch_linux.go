package docker

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path"
	"slices"
	"strings"

	"github.com/moby/moby/client"

	"github.com/rootline/rootline/internal/target"
)

// editCreateRequest changes a request to create a container: it adds the probes' mount, and puts the launcher before the entry point. The
// rest waits for the start, when the engine has merged in the image's settings.
func (p *Proxy) editCreateRequest(body jsonObject) error {
	if reaperImage.MatchString(field[string](body, "Image")) {
		return nil
	}
	image, err := p.engine.client.ImageInspect(context.Background(), field[string](body, "Image"))
	// The client will pull it and come again, or give up.
	if err != nil || image.Config == nil {
		return nil //nolint:nilerr // The engine has the word.
	}
	entry, words := field[[]string](body, "Entrypoint"), field[[]string](body, "Cmd")
	if len(entry) == 0 && len(words) == 0 {
		words = image.Config.Cmd
	}
	if entry == nil {
		entry = image.Config.Entrypoint
	} else if slices.Equal(entry, []string{""}) {
		entry = nil
	}
	if len(entry)+len(words) == 0 {
		return nil
	}
	if image.Architecture != "" && image.Architecture != "amd64" {
		return fmt.Errorf("a container of %s is not recorded: the image is for %s", field[string](body, "Image"), image.Architecture)
	}
	host := field[jsonObject](body, "HostConfig")
	if host == nil {
		host = jsonObject{}
	}
	if limit := field[int](host, "PidsLimit"); limit > 0 && limit < launcherThreads {
		return fmt.Errorf("a container of %s is not recorded: that needs a --pids-limit of %d", field[string](body, "Image"), launcherThreads)
	}
	source, err := p.newMount()
	if err != nil {
		return fmt.Errorf("a container of %s is not recorded: %w", field[string](body, "Image"), err)
	}
	// The z lets a container that SELinux confines read it.
	host.set("Binds", append(field[[]string](host, "Binds"), source+":"+mountPoint+":ro,z"))
	body.set("HostConfig", host)
	body.set("Entrypoint", slices.Concat(launcherWords, entry))
	body.set("Cmd", words)
	return nil
}

// removeProbeVariables takes out of a request's Env what the probes added to the command's own variables, if the command passes those on.
// They name files that the container lacks.
func (p *Proxy) removeProbeVariables(body jsonObject) {
	variables, before := field[[]string](body, "Env"), target.Command{Env: p.environment}
	for _, added := range p.command.Changed(p.environment) {
		name, value, _ := strings.Cut(added, "=")
		for i, variable := range variables {
			if rest, same := strings.CutPrefix(variable, name+"="); same && value != "" {
				variables[i] = name + "=" + strings.Replace(rest, value, before.Getenv(name), 1)
			}
		}
	}
	if variables != nil {
		body.set("Env", variables)
	}
}

// beforeStart equips a container that is about to start, or with again to restart. Its error says why a container of the user's will not
// be recorded.
func (p *Proxy) beforeStart(name string, again bool) error {
	c, err := p.engine.Inspect(name)
	if err != nil || p.kits[c.ID] != nil || c.PID != 0 && !again {
		return nil //nolint:nilerr // The engine has the word.
	}
	source, mounted := c.Source(mountPoint)
	if !mounted || len(c.Args) <= len(launcherWords) || !slices.Equal(c.Args[:len(launcherWords)], launcherWords) {
		if !p.isOwn(c) || reaperImage.MatchString(c.imageName) {
			return nil
		}
		return fmt.Errorf("the container %s was made without Rootline, and is not recorded; use `rootline attach`, "+
			"or make it anew, as with --force-recreate, which loses its own files", c.Name)
	}
	if err := p.equip(c, source); err != nil {
		return fmt.Errorf("the container %s is not recorded: %w", c.Name, err)
	}
	return nil
}

// updatePublishedPorts reads the published ports of a container that has just started, since the engine may have chosen them only now.
func (p *Proxy) updatePublishedPorts(name string) {
	c, err := p.engine.Inspect(name)
	p.mu.Lock()
	defer p.mu.Unlock()
	if err == nil && p.kits[c.ID] != nil {
		p.kits[c.ID].Published.Store(c.Published.Load())
	}
}

// equip registers a container that has the probes' mount, and writes into that folder the probes' files and the launch order for its
// entry point.
func (p *Proxy) equip(c *Container, source string) (err error) {
	if c.Folder, err = p.reopenMount(source); err != nil {
		return err
	}
	c.Own = p.isOwn(c)
	k, err := p.newKit(c)
	if err != nil {
		return err
	}
	k.mounted = true
	args := c.Args[len(launcherWords):]
	command, err := p.prepare(k, args, c.Env)
	if err != nil {
		return err
	}
	// Anyone may read the order, so it has no more of the user's words than it must.
	given := launchOrder{Env: command.Changed(c.Env)}
	if !slices.Equal(command.Args, args) {
		given.Args = command.Args
	}
	text, err := json.Marshal(given)
	return errors.Join(err, c.Folder.Put(orderName, text))
}

// prepare returns a command for a container as the probes have adjusted it, and marks its program as one that the user named.
func (p *Proxy) prepare(k *kit, args, environment []string) (*target.Command, error) {
	k.named[path.Base(args[0])] = true
	command := &target.Command{Path: args[0], Args: slices.Clone(args), Env: slices.Clone(environment), Container: k.Container.Container}
	return command, p.Prepare(command)
}

// editExecRequest changes the command and the variables of a docker exec request so that it is recorded. If the container has no kit yet,
// it makes one and puts the gate on the container's programs.
func (p *Proxy) editExecRequest(name string, body jsonObject) error {
	c, err := p.engine.Inspect(name)
	args := field[[]string](body, "Cmd")
	if err != nil || c.PID == 0 || len(args) == 0 || p.gate == nil {
		return nil //nolint:nilerr // The engine has the word.
	}
	k := p.kits[c.ID]
	if k == nil {
		c.Own, c.WorkingFolder = true, cmp.Or(field[string](body, "WorkingDir"), c.WorkingFolder)
		if c.Folder, err = target.NewFolderFor(c.PID); err == nil {
			err = putLauncher(c.Folder)
		}
		if err != nil {
			if c.Folder != nil {
				err, c.Folder = errors.Join(err, c.Folder.Discard()), nil
			}
			p.Missed(fmt.Sprintf("only prebuilt Go programs are recorded in the container %s: %v; start it under `rootline standby`", c.Name, err))
		}
		if k, err = p.newKit(c); err == nil {
			err = p.gate.Cover(c.PID)
		}
	}
	if err != nil || k.Folder == nil {
		return err
	}
	p.removeProbeVariables(body)
	own, all := field[[]string](body, "Env"), &target.Command{Env: c.Env}
	for _, variable := range own {
		name, value, _ := strings.Cut(variable, "=")
		all.Setenv(name, value)
	}
	command, err := p.prepare(k, args, all.Env)
	if err != nil {
		return fmt.Errorf("%s in the container %s is not recorded: %w", args[0], c.Name, err)
	}
	// The last of a name counts.
	body.set("Env", append(own, command.Changed(all.Env)...))
	body.set("Cmd", command.Args)
	return nil
}

// isOwn reports whether a container runs the user's code. That is so of one that the user's docker command names, and of one whose image
// was built here or that mounts a folder of the checkout.
func (p *Proxy) isOwn(c *Container) bool {
	if IsClient(p.command) && (c.labels[projectLabel] == "" || c.labels[oneOffLabel] == "True") {
		return true
	}
	return p.engine.isBuiltHere(c.image) || slices.ContainsFunc(c.Mounts, func(m target.Mount) bool {
		info, err := os.Stat(m.Source)
		return err == nil && info.IsDir() && p.InProject(m.Source)
	})
}

// mountedFolders returns the paths on this machine that any container mounts, running or not.
func (p *Proxy) mountedFolders() (map[string]bool, error) {
	list, err := p.engine.client.ContainerList(context.Background(), client.ContainerListOptions{All: true})
	sources := map[string]bool{}
	for _, c := range list.Items {
		for _, m := range c.Mounts {
			sources[m.Source] = true
		}
	}
	return sources, err
}
