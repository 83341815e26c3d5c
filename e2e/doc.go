// Package e2e tests the rootline binary as users run it: on real programs, built by a real
// toolchain, under the real kernel.
//
// ROOTLINE_TEST_GOROOT chooses another Go for the recorded programs than the one that runs the tests.
package e2e
