package runtimes

import (
	"github.com/rootline/rootline/probes"
	"github.com/rootline/rootline/probes/golang"
	"github.com/rootline/rootline/probes/jvm"
	"github.com/rootline/rootline/probes/python"
)

// All is the one list of runtimes. Where several could take a process, the first does.
var All = probes.Runtimes{golang.Runtime{}, python.Runtime{}, jvm.Runtime{}}
