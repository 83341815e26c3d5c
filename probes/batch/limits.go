package batch

// This file defines how much of a value each probe reads. The probes differ because their runtimes do:
//
//   - Python and the JVM hold every field by reference, so they read an object's own fields and not those of the objects in it. They
//     charge what they read against a number of bytes, and a text inside a container gets less than one that stands alone.
//   - Go holds structs inline, so it counts the pointers that it follows and the values (nodes) that it visits. Its uprobes copy
//     memory by the same limits before any text is seen, so every text has the same limit.
//
// Text is counted in characters for Python and the JVM, and in bytes for Go.

// Limits that the probes share.
const (
	// CallItems is how many items of a container are read for an argument, a result or a local variable.
	CallItems = 8
	// CallText is how much of an argument's text is read.
	CallText = 256
	// CallInnerText is how much Python and the JVM read of a text inside an argument or a result.
	CallInnerText = 80
	// ContainerDepth is how many levels of nested containers Python and the JVM read.
	ContainerDepth = 4
	// ObjectFields is how many of an object's fields Python and the JVM read.
	ObjectFields = 48
	// CallParameters is how many of a function's parameters are recorded from inside, and in Go how many of its results.
	CallParameters = 32
	// StackFrames is how many frames of an error's stack are sent.
	StackFrames = 32
	// QueryRows is how many of a query's rows have their values sent.
	QueryRows = 8
)

// Python's limits. A value's bytes are the characters of its texts, plus PythonItemBytes for each item.
const (
	PythonItemBytes = 12
	PythonCallBytes = 2048

	// An effect is rare beside a call, so its values are read further.
	PythonEffectBytes     = 6144
	PythonEffectItems     = 32
	PythonEffectText      = 2048
	PythonEffectInnerText = 256

	// An exception is read at every frame that it leaves, so its message and its causes get less.
	PythonErrorText      = 1024
	PythonErrorInnerText = 200
	PythonErrorCauses    = 3
)

// The JVM's limits. A value's bytes are the characters of its texts, the size of each object's fields, and JVMItemBytes for each item.
const (
	JVMItemBytes = 8
	JVMCallBytes = 2000

	// An effect is rare beside a call, so its values are read further.
	JVMEffectBytes = 8000
	JVMEffectItems = 64
	JVMEffectText  = 2000

	JVMErrorText   = 1000
	JVMErrorCauses = 4
)

// Go's limits, which hold both for uprobes and for the probe that is compiled in. A depth counts pointers followed.
const (
	GoCallDepth = 2
	GoCallNodes = 64
	// GoResultText is above CallText because an error, whose message matters most, is a result in Go.
	GoResultText = 512
	// A text counts as one more node for each GoBytesPerNode of its bytes.
	GoBytesPerNode = 32

	GoEffectDepth = 4
	GoEffectItems = 32
	GoEffectNodes = 400
	// GoEffectText is for a header or a body, and GoBindText for a bind value or a column.
	GoEffectText = 1024
	GoBindText   = 256

	// GoErrorCauses is the highest, since Go programs wrap an error at nearly every level.
	GoErrorCauses = 8
)

func limitConstants() []Constant {
	return []Constant{
		{"CALL_ITEMS", CallItems}, {"CALL_TEXT", CallText}, {"CALL_INNER_TEXT", CallInnerText}, {"CONTAINER_DEPTH", ContainerDepth},
		{"OBJECT_FIELDS", ObjectFields}, {"CALL_PARAMETERS", CallParameters}, {"STACK_FRAMES", StackFrames}, {"QUERY_ROWS", QueryRows},

		{"PYTHON_ITEM_BYTES", PythonItemBytes}, {"PYTHON_CALL_BYTES", PythonCallBytes}, {"PYTHON_EFFECT_BYTES", PythonEffectBytes},
		{"PYTHON_EFFECT_ITEMS", PythonEffectItems}, {"PYTHON_EFFECT_TEXT", PythonEffectText},
		{"PYTHON_EFFECT_INNER_TEXT", PythonEffectInnerText}, {"PYTHON_ERROR_TEXT", PythonErrorText},
		{"PYTHON_ERROR_INNER_TEXT", PythonErrorInnerText}, {"PYTHON_ERROR_CAUSES", PythonErrorCauses},

		{"JVM_ITEM_BYTES", JVMItemBytes}, {"JVM_CALL_BYTES", JVMCallBytes}, {"JVM_EFFECT_BYTES", JVMEffectBytes},
		{"JVM_EFFECT_ITEMS", JVMEffectItems}, {"JVM_EFFECT_TEXT", JVMEffectText}, {"JVM_ERROR_TEXT", JVMErrorText},
		{"JVM_ERROR_CAUSES", JVMErrorCauses},

		{"GO_CALL_DEPTH", GoCallDepth}, {"GO_CALL_NODES", GoCallNodes}, {"GO_RESULT_TEXT", GoResultText}, {"GO_BYTES_PER_NODE", GoBytesPerNode},
		{"GO_EFFECT_DEPTH", GoEffectDepth}, {"GO_EFFECT_ITEMS", GoEffectItems}, {"GO_EFFECT_NODES", GoEffectNodes},
		{"GO_EFFECT_TEXT", GoEffectText}, {"GO_BIND_TEXT", GoBindText}, {"GO_ERROR_CAUSES", GoErrorCauses},
	}
}
