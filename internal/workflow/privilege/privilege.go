// Package privilege leaves each command with the rights that it needs, and no more.
//
// Under sudo, Rootline becomes the calling user at its start and keeps only capabilities. Staying root and handing each file over
// would need every write, and every run of git, to be proof against the user's symbolic links. This way the kernel checks them, and
// sudo and setcap are one case. The capabilities that override permissions are turned on only around work in other users' processes
// and containers, and never on the thread that writes the recording.
package privilege

// A Need is what a command does with any privileges that Rootline was started with.
type Need int

// With every need but Unchanged, a Rootline that was started by sudo goes on as the user who called sudo.
const (
	// Reading gives up all privileges.
	Reading Need = iota
	// Unchanged keeps the user as it is. It gives up the capabilities of any user but root.
	Unchanged
	// Recording keeps the privileges for Rootline, and withholds them from the programs that it starts.
	Recording
	// RecordingAsRoot is like Recording, but starts the recorded command as root.
	RecordingAsRoot
)
