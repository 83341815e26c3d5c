// Package symbolize turns addresses into names, lines, types and values. Each kind of
// input has a sub-package: gobin reads a Go executable's functions and code, gotype its
// types and signatures, and govalue the values in a copy of its memory.
package symbolize
