package join_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/rootline/rootline/collector/join"
	"github.com/rootline/rootline/probes/event"
)

const client = "10.0.0.1:5000"

func send(table *join.Table[string], server, route string) {
	table.Expect(&join.Request[string]{Span: server, Route: route}, event.Socket{Client: client, Server: server})
}

func arrive(table *join.Table[string], server, route string) string {
	return table.Claim(&event.Effect{Route: route, Socket: event.Socket{Client: client, Server: server}}, "")
}

func TestASourcePortAloneDoesNotJoinTwoRequests(t *testing.T) {
	for name, c := range map[string]struct {
		dialled, served, route string
		joins                  bool
	}{
		"one socket":                   {"127.0.0.1:80", "127.0.0.1:80", "GET /app/price", true},
		"another server on loopback":   {"127.0.0.1:80", "127.0.0.1:81", "GET /orders", false},
		"that, with the same route":    {"127.0.0.1:80", "127.0.0.1:81", "GET /price", false},
		"another host, the same port":  {"10.0.0.2:80", "10.0.0.3:80", "GET /orders", false},
		"NAT":                          {"10.96.0.2:80", "10.0.0.3:8080", "GET /price", true},
		"a wildcard":                   {"127.0.0.1:80", "0.0.0.0:80", "GET /app/price", true},
		"a wildcard on another port":   {"127.0.0.1:80", "[::]:81", "GET /orders", false},
		"a name":                       {"127.0.0.1:80", "localhost:80", "GET /app/price", true},
		"no address":                   {"127.0.0.1:80", "", "GET /price", true},
		"no address and another route": {"127.0.0.1:80", "", "GET /orders", false},
	} {
		var table join.Table[string]
		send(&table, c.dialled, "GET /price")
		assert.Equal(t, c.joins, arrive(&table, c.served, c.route) != "", name)
	}
}

func TestRequestsFromOnePortEachJoinTheirOwnServer(t *testing.T) {
	var table join.Table[string]
	send(&table, "10.0.0.2:80", "GET /health")
	send(&table, "10.0.0.3:80", "GET /health")
	assert.Equal(t, "10.0.0.3:80", arrive(&table, "10.0.0.3:80", "GET /health"))
	assert.Equal(t, "10.0.0.2:80", arrive(&table, "10.0.0.2:80", "GET /health"))
}
