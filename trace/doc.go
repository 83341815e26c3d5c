// Package trace is Rootline's data model and its file format.
//
// A recording has three kinds of content. The catalog lists processes, functions, scenarios and notes, and is read when the file
// is opened. The value table holds each value, name, path and error once, under a number. Rows describe spans, and refer to the
// value table by those numbers.
//
// [Recording.Tree] loads the rows of one scenario. A [Node] is a handle on one of them, and decodes a value only when it is asked
// for that value. A [Writer] writes as the run goes, so a file that is still growing or was cut short opens up to its last whole
// chunk. docs/format.md describes the bytes.
//
// The sets of kinds and outcomes are open: a reader must expect ones that it does not know. Times are durations since
// [Run.Start], on one clock for all processes. IDs count from 1, and 0 means none.
package trace
