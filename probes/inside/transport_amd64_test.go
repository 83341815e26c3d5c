package inside

import "github.com/rootline/rootline/probes/bpftransport"

func init() { testTransport = bpftransport.Transport{} }
