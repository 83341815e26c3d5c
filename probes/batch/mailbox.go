package batch

// The attach mailbox is a private page in a process that has a probe. A collector finds the page by its mapping's name, and writes
// to it through /proc to ask the probe to start or stop recording.
const (
	MailboxName = "/memfd:rootline-mailbox"
	MailboxSize = 4096
	// MailboxMagic changes with the format, so that a collector leaves alone a probe of another version.
	MailboxMagic = 0x316c6c65_626c72
)

// Mailbox is the layout of the attach mailbox.
type Mailbox struct {
	Magic uint64
	// Pending asks the probe to read Folder again. The probe clears it.
	Pending uint64
	// Offered is the descriptor of a region that waits to be opened, plus one.
	Offered uint64
	// Trap is zero if nothing in the process checks the mailbox. If Hook is not zero, it is the address of a function pointer, and
	// the probe checks the mailbox only after the collector has changed that pointer from Idle to Trap.
	Trap, Hook, Idle uint64
	// Folder is the folder of the collector that asks, ended by a zero byte. The request holds while the settings there are locked.
	Folder [MailboxSize - 48]byte
}
