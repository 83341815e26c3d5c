package net

// rlWriting reports who writes first to a socket, so that a library with no hooks can be named.
func (fd *netFD) rlWriting() {
	const wholeStack = 64
	if !fd.rootline {
		fd.rootline = true
		rlReportSender(wholeStack)
	}
}
