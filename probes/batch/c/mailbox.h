// The attach mailbox, through which a collector asks a process to record. Package batch describes
// it.
#pragma once

#include "base.h"
#include "format.h"

// Reads as all zeros until mailbox_open has succeeded.
extern u8 *mailbox;

#define MAILBOX(field) AT(volatile u64, mailbox, MAILBOX_AT_##field)

// Maps the mailbox. Takes the folder of the run that has started the process, or an empty text.
bool mailbox_open(const char *folder);
// Clears the pending request, and returns the folder of a collector that wants the process
// recorded, or NULL.
const char *mailbox_take_request(void);

// The state of the liveness lock, which is a flock that a collector holds on its settings file.
enum liveness {
	LIVENESS_HELD,
	// Nobody holds the lock, so the collector has died.
	LIVENESS_FREE,
	// The file has been removed, or the process has changed its root.
	LIVENESS_GONE,
	LIVENESS_UNKNOWN,
};

// Tests the lock of the collector that mailbox_take_request found last.
enum liveness collector_liveness(void);
