package log

// rlLogged records a line of package log, without its first header bytes and its newline.
func rlLogged(line []byte, header int) {
	// slog's default handler writes through here, and its line has been recorded.
	if rlWantsEffects() && rlLocal(rlLocalLogging) == nil {
		line = line[header:]
		if len(line) > 0 && line[len(line)-1] == '\n' {
			line = line[:len(line)-1]
		}
		rlSend(rlRecordLog, rlHere, rlLine, "", string(line), nil, nil)
	}
}
