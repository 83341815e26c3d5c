package os

// rlSpawned tells the collector of a child, which may end too soon to be seen from outside.
func rlSpawned(name string, argv []string, attr *ProcAttr, started **Process) {
	if *started == nil || !rlIsOn() {
		return
	}
	var folder, arguments string
	if attr != nil {
		folder = attr.Dir
	}
	if folder == "" || folder[0] != '/' {
		// Getwd would be noted by go test, as something that the result depends on.
		own, _ := Readlink("/proc/self/cwd")
		folder = own + "/" + folder
	}
	const longest = 4096
	for i, word := range argv {
		if i > 0 {
			arguments += "\x00"
		}
		arguments += word
		if len(arguments) > longest {
			arguments = arguments[:longest]
			break
		}
	}
	rlSend(rlRecordChild, (*started).Pid, folder, name, arguments)
}
