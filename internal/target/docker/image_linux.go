package docker

import (
	"context"
	"slices"
	"strings"
	"time"

	"github.com/moby/moby/api/types/image"
	"github.com/moby/moby/client"
)

// taggingDelay is the longest time that a build is taken to need between making an image and naming it.
const taggingDelay = 10 * time.Minute

// isBuiltHere reports whether an image was built on this machine, and not pulled. It is false if the engine cannot describe the image.
func (e *Engine) isBuiltHere(name string) bool {
	found, err := e.client.ImageInspect(context.Background(), name, client.ImageInspectWithManifests(true))
	if err != nil {
		// Manifests need version 1.48 of the API.
		found, err = e.client.ImageInspect(context.Background(), name)
	}
	return err == nil && wasBuilt(found.InspectResponse)
}

// wasBuilt guesses from an image's digests, labels, manifests and dates whether it was built locally, and not pulled.
func wasBuilt(found image.InspectResponse) bool {
	var origin image.Identity
	if found.Identity != nil {
		origin = *found.Identity
	}
	switch {
	case len(found.RepoDigests) == 0, len(origin.Build) > 0, found.Config != nil && found.Config.Labels[projectLabel] != "":
		return true
	case len(origin.Pull) > 0:
		return false
	case found.GraphDriver != nil && !strings.HasSuffix(found.RepoDigests[0], "@"+found.ID):
		// The classic store has a digest only from a registry. The containerd store gives each name one, which is the image's ID.
		return false
	}
	// Before version 1.53 of the API, the containerd store does not say where an image came from. A pull leaves out other platforms.
	if slices.ContainsFunc(found.Manifests, func(m image.ManifestSummary) bool { return m.Kind == image.ManifestKindImage && !m.Available }) {
		return false
	}
	created, err := time.Parse(time.RFC3339Nano, found.Created)
	dated := err == nil && !found.Metadata.LastTagTime.IsZero()
	if dated && found.Metadata.LastTagTime.Sub(created) < taggingDelay {
		return true
	}
	// A build from the cache keeps an old date. A name with no slash can be pulled only from Docker Hub's official images, and those
	// would have shown their other platforms.
	isBare := func(name string) bool { return !strings.Contains(name, "/") }
	return slices.ContainsFunc(found.RepoDigests, isBare) && (len(found.Manifests) > 0 || !dated)
}
