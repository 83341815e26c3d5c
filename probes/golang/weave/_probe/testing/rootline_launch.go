package testing

import (
	"os"
	"strconv"
	"strings"
)

// init saves a test program's executable, arguments, folder and environment, where experiments are to run it again. It does so before the
// program can change any of them, and before the go command removes the executable.
func init() {
	if !rlIsOn() || rlSetting("launches") == "" {
		return
	}
	name := rlSetting("launches") + "/" + strconv.Itoa(os.Getpid())
	own, _ := os.Executable()
	folder, _ := os.Getwd()
	// The two folders may be on different file systems.
	if os.Link(own, name+".test") != nil {
		if program, err := os.ReadFile(own); err != nil || os.WriteFile(name+".test", program, 0o700) != nil {
			return
		}
	}
	words := []string{"path", name + ".test", "folder", folder}
	for _, arg := range os.Args[1:] {
		words = append(words, "arg", arg)
	}
	for _, variable := range os.Environ() {
		words = append(words, "env", variable)
	}
	// Without it, the test is said not to be one that can be run again.
	_ = os.WriteFile(name, []byte(strings.Join(words, "\x00")+"\x00"), 0o600)
}
