package bpf

import "time"

// The plan's parts mirror the C types of c/plan.h, which documents their fields.
type (
	// Site says what to read when one instruction is reached.
	Site = uprobeSite
	// Shape says how much of a value to copy, and where it refers to more.
	Shape = uprobeShape
	// Edge is a reference from one value to others.
	Edge = uprobeEdge
	// Dynamic gives the shape of a value that an interface holds.
	Dynamic = uprobeDynamic
	// Layout locates the runtime's fields that every event reports.
	Layout = uprobeLayout
)

// Plan is all that the program knows of one executable. Sites, shapes and edges
// refer to each other by index.
type Plan struct {
	Layout Layout
	Sites  []Site
	Shapes []Shape
	Edges  []Edge
	// Dynamics is keyed by the linked address of a runtime type.
	Dynamics map[uint64]Dynamic
}

// Limits of one event.
const (
	Registers = int(uprobeLimitLIMIT_REGISTERS)
	MaxEvent  = int(uprobeLimitLIMIT_EVENT)
	MaxBlock  = int(uprobeLimitLIMIT_BLOCK)
)

// Patience is the longest that a thread waits at a gate, or for a reader that has stopped.
const Patience = time.Duration(uprobeLimitLIMIT_PATIENCE_NS)

// Offsets of the parts of a frame.
const (
	FrameRegisters     = int(uprobeFrameFRAME_REGISTERS)
	FrameRecalled      = int(uprobeFrameFRAME_RECALLED)
	FrameReturnAddress = int(uprobeFrameFRAME_RETURN_ADDRESS)
	FrameStack         = int(uprobeFrameFRAME_STACK)
)

// Flags of a [Site].
const (
	SiteRemember       = uint32(uprobeSiteFlagSITE_REMEMBER)
	SiteRecall         = uint32(uprobeSiteFlagSITE_RECALL)
	SiteBacktrace      = uint32(uprobeSiteFlagSITE_BACKTRACE)
	SiteWait           = uint32(uprobeSiteFlagSITE_WAIT)
	SiteOtherGoroutine = uint32(uprobeSiteFlagSITE_OTHER_GOROUTINE)
)

// Kinds of [Edge].
const (
	EdgePointer   = uint8(uprobeEdgeKindEDGE_POINTER)
	EdgeText      = uint8(uprobeEdgeKindEDGE_TEXT)
	EdgeSlice     = uint8(uprobeEdgeKindEDGE_SLICE)
	EdgeAny       = uint8(uprobeEdgeKindEDGE_ANY)
	EdgeInterface = uint8(uprobeEdgeKindEDGE_INTERFACE)
	EdgeIfZero    = uint8(uprobeEdgeKindEDGE_IF_ZERO)
	EdgeIfSet     = uint8(uprobeEdgeKindEDGE_IF_SET)
	EdgeGroups    = uint8(uprobeEdgeKindEDGE_GROUPS)
	EdgeGeneric   = uint8(uprobeEdgeKindEDGE_GENERIC)
)
