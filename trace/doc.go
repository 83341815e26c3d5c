// Package trace is Rootline's data model and its file format.
//
// A [Recording] holds one run. Its catalog (processes, functions, scenarios, notes)
// is read when the file is opened, and the spans of a scenario when they are asked
// for. A [Writer] writes as the run goes, so a file that is still growing or was cut
// short opens up to its last whole chunk. docs/format.md describes the bytes.
//
// The sets of kinds and outcomes are open: a reader must expect ones that it does
// not know. Times are durations since [Run.Start], on one clock for all processes.
// IDs count from 1, and 0 means none.
package trace
