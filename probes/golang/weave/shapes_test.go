package weave

import "strings"

// This file is also compiled into the program in testdata/reader, so it may import only the standard library.

type linkedObject struct{ Next *linkedObject }

// shapedValue builds the value that a vector in batchtest/values.txt describes.
func shapedValue(shape string, size int) any {
	switch shape {
	case "text":
		return strings.Repeat("a", size)
	case "bytes":
		return []byte(strings.Repeat("a", size))
	case "inner-text":
		return []string{strings.Repeat("a", size)}
	case "list":
		return make([]int, size)
	case "map":
		entries := map[int]int{}
		for i := range size {
			entries[i] = i
		}
		return entries
	case "nested":
		var inner any = 1
		for range size {
			inner = []any{inner}
		}
		return inner
	case "linked":
		var first *linkedObject
		for range size {
			first = &linkedObject{first}
		}
		return first
	}
	panic("no such shape: " + shape)
}
