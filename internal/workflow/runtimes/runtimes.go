// Package runtimes lists the runtimes that Rootline can record. A new runtime is a folder under probes and an entry in [All].
package runtimes
