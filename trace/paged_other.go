//go:build !linux

package trace

func adviseHugePages([]byte) {}
