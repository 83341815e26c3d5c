// Package payments takes orders over HTTP, and charges them through a card gateway.
//
// It is the program that `make demo` records. One of its tests fails on purpose.
package payments
