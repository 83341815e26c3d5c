package retention

import "github.com/rootline/rootline/trace"

const (
	// Of a route's passing requests, the first few stay as samples, and then each that took a new path.
	firstSamples = 20
	maxSamples   = 100
	// maxRoutes bounds the routes that are sampled apart. All later ones count as one.
	maxRoutes = 256
)

// A sampler chooses the passing requests whose coverage stays, to set failures against.
type sampler struct {
	routes map[string]*routeSamples
}

// routeSamples counts one route's samples, and holds the edges that they took.
type routeSamples struct {
	count int
	edges map[functionEdge]bool
}

type functionEdge struct {
	function trace.FunctionID
	edge     trace.Edge
}

// takeAsSample reports whether a passing request becomes a sample, and if so counts it and its edges for its route.
func (s *sampler) takeAsSample(name string, request Scenario) bool {
	route := trace.RouteOf(name)
	if s.routes[route] == nil && len(s.routes) >= maxRoutes {
		route = ""
	}
	if s.routes == nil {
		s.routes = map[string]*routeSamples{}
	}
	if s.routes[route] == nil {
		s.routes[route] = &routeSamples{edges: map[functionEdge]bool{}}
	}
	samples := s.routes[route]
	if samples.count >= maxSamples {
		return false
	}
	before := len(samples.edges)
	request.EachEdge(func(function trace.FunctionID, edge trace.Edge) { samples.edges[functionEdge{function, edge}] = true })
	if samples.count >= firstSamples && len(samples.edges) == before {
		return false
	}
	samples.count++
	return true
}
