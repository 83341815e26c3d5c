package batch

import (
	"slices"
	"unsafe"

	"github.com/rootline/rootline/probes/event"
	"github.com/rootline/rootline/trace"
)

// Constant is a number that the encoders in other languages and programs are generated with.
type Constant struct {
	Name  string
	Value uint64
}

// Constants returns the numbers of the wire format other than the kinds of record, the limits on values, and those of the budget.
func Constants() []Constant {
	var c control
	wire := []Constant{
		{"CONTROL_SIZE", ControlSize}, {"BATCH_SIZE", Size}, {"BATCHES", Batches}, {"REGION_SIZE", RegionSize},
		{"VALUES", Values}, {"REGION_MAGIC", magic}, {"AT_STATE", uint64(unsafe.Offsetof(c.state))},
		{"AT_PID", uint64(unsafe.Offsetof(c.pid))}, {"AT_WRITTEN", uint64(unsafe.Offsetof(c.written))},
		{"AT_STALLED", uint64(unsafe.Offsetof(c.stalled))}, {"AT_TAKEN", uint64(unsafe.Offsetof(c.taken))},
		{"STATE_UNOPENED", uint64(Unopened)}, {"STATE_OFF", uint64(Off)}, {"FUNCTION_YIELDS", Yields},
		{"ENDING_RETURNED", uint64(trace.Returned)}, {"ENDING_THREW", uint64(trace.Threw)},
		{"ENDING_ABANDONED", uint64(trace.Abandoned)}, {"ENDING_UNSEEN", uint64(trace.Unseen)},
		{"TAG_CLOSE", uint64(tagClose)}, {"TAG_TEXT", uint64(tagText)}, {"TAG_INTEGER", uint64(tagInteger)},
		{"TAG_FLOAT", uint64(tagFloat)}, {"TAG_DIGITS", uint64(tagDigits)}, {"TAG_OPEN", uint64(tagOpen)},
		{"TAG_NAME", uint64(tagName)}, {"TAG_KEY", uint64(tagKey)}, {"TAG_JOIN", uint64(tagJoin)},
		{"TAG_THROWN", uint64(tagThrown)}, {"TAG_FRAME", uint64(tagFrame)}, {"KIND_NULL", uint64(trace.Null)},
		{"KIND_BOOL", uint64(trace.Bool)}, {"KIND_NUMBER", uint64(trace.Number)}, {"KIND_STRING", uint64(trace.String)},
		{"KIND_BYTES", uint64(trace.Bytes)}, {"KIND_TIME", uint64(trace.Time)}, {"KIND_SYMBOL", uint64(trace.Symbol)},
		{"KIND_LIST", uint64(trace.List)}, {"KIND_MAP", uint64(trace.Map)}, {"KIND_RECORD", uint64(trace.Record)},
		{"KIND_TUPLE", uint64(trace.Tuple)}, {"KIND_UNREADABLE", uint64(trace.Unreadable)},
		{"KIND_OPAQUE", uint64(trace.Opaque)}, {"KIND_ELIDED", uint64(trace.Elided)}, {"TAG_SHOWN", uint64(tagShown)},
		{"FUNCTION_IS_TEST", IsTest}, {"FUNCTION_RUNS_ONCE", RunsOnce}, {"AT_SPENT", uint64(unsafe.Offsetof(c.spent))},
		{"AT_SKIPPING", uint64(unsafe.Offsetof(c.skipping))}, {"AT_MUTED", uint64(unsafe.Offsetof(c.muted))}, {"MUTABLE", Mutable},
		{"LONGEST_SPENT", longestSpent}, {"LINES_PER_REPORT", LinesPerReport},
		{"AT_LINES", uint64(unsafe.Offsetof(c.lines))}, {"LINE_SLOTS", lineSlots},
		{"MAX_PIECE", MaxPiece}, {"MAX_PART", MaxPart}, {"PART_STATEMENT", uint64(trace.StatementPart)},
		{"PART_ARGUMENTS", uint64(trace.ArgumentsPart)}, {"PART_REQUEST_HEADERS", uint64(trace.RequestHeadersPart)},
		{"PART_REQUEST_BODY", uint64(trace.RequestBodyPart)}, {"PART_RESPONSE_HEADERS", uint64(trace.ResponseHeadersPart)},
		{"PART_RESPONSE_BODY", uint64(trace.ResponseBodyPart)}, {"PIECE_CONTINUES", uint64(event.Continues)},
		{"PIECE_ENDS_VALUE", uint64(event.EndsValue)}, {"PIECE_ENDS_ROW", uint64(event.EndsRow)},
		{"PIECE_ENDS_PART", uint64(event.EndsPart)}, {"PIECE_UNREADABLE", uint64(event.Unreadable)},
	}
	return slices.Concat(wire, limitConstants(), budgetConstants())
}

// MailboxConstants returns the layout of the attach mailbox, which only the probes in C need.
func MailboxConstants() []Constant {
	var b Mailbox
	return []Constant{
		{"MAILBOX_SIZE", MailboxSize}, {"MAILBOX_MAGIC", MailboxMagic}, {"MAILBOX_AT_PENDING", uint64(unsafe.Offsetof(b.Pending))},
		{"MAILBOX_AT_OFFERED", uint64(unsafe.Offsetof(b.Offered))}, {"MAILBOX_AT_TRAP", uint64(unsafe.Offsetof(b.Trap))},
		{"MAILBOX_AT_HOOK", uint64(unsafe.Offsetof(b.Hook))}, {"MAILBOX_AT_IDLE", uint64(unsafe.Offsetof(b.Idle))},
		{"MAILBOX_AT_FOLDER", uint64(unsafe.Offsetof(b.Folder))},
	}
}
