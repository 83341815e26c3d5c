// The page by which a collector calls on a process. Package batch describes it.
#pragma once

#include "base.h"
#include "format.h"

// Reads as all zeros until mailbox_open has succeeded.
extern u8 *mailbox;

#define MAILBOX(field) AT(volatile u64, mailbox, MAILBOX_AT_##field)

// Takes the folder of the run that has started the process, or an empty text.
bool mailbox_open(const char *folder);
// Clears the ring, and returns the folder of a collector that wants the process recorded, or NULL.
const char *mailbox_take_request(void);

enum liveness {
	LIVENESS_HELD,
	// Nobody holds it, so the collector has died.
	LIVENESS_FREE,
	// It has been removed, or the process has changed its root.
	LIVENESS_GONE,
	LIVENESS_UNKNOWN,
};

// Asks after the collector that mailbox_take_request found last.
enum liveness collector_liveness(void);
