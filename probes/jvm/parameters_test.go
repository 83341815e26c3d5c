package jvm

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/rootline/rootline/trace"
)

func TestParametersAreNamedFromTheDeclaration(t *testing.T) {
	for _, c := range []struct{ name, given, heading, want string }{
		{"App.login", "arg0 arg1", "static boolean login(String user, String password) { return false; }", "user password"},
		{"a.App.put", "this arg0 arg1 arg2", "<T> void put(\n@Named(\"a,(\") final Map<String, List<T>> all, // b, c\nchar pin[], int... rest)\n" +
			"throws IOException {\nif (put(a, b, c)) {", "this all pin rest"},
		{"App.open", "arg0", "void open(int port) {}\nvoid open(char[] password) {\n}", "password"},
		{"a.App$Login.<init>", "arg0 arg1", "Login(String password) {", "arg0 password"},
		{"App.open", "arg0 arg1", "void open(int port) {", "arg0 arg1"},
		{"App.lambda$open$0", "arg0", "void open(int port) { run(x -> x); }", "arg0"},
		{"App.open", "door", "void open(int port) {", "door"},
	} {
		f := trace.Function{Name: c.name, Parameters: strings.Fields(c.given), Location: trace.Location{File: "App.java"}}
		nameParameters(&f, strings.Split(c.heading, "\n"))
		assert.Equal(t, c.want, strings.Join(f.Parameters, " "), c.heading)
	}
}
