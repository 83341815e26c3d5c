// CPython's objects, as far as the probe reads them. What is the same from 3.10 to 3.14 is a struct
// here, and what varies is in struct layout. measure.c holds both to each version's own headers.
#pragma once

#include "../../batch/c/base.h"

typedef struct object {
	i64 references;
	struct type *type;
} object;

// CPython's PyMemberDef, which describes one slot of an instance.
struct member {
	const char *name;
	int form;
	i64 offset;
	int flags;
	const char *doc;
};

// CPython's PyTypeObject. The arrays named to_ skip the fields that the probe does not read.
struct type {
	object head;
	i64 size;
	const char *name;
	i64 basic_size, item_size;
	void (*dealloc)(object *);
	void *to_flags[14];
	u64 flags;
	void *to_weak_offset[4];
	i64 weak_offset;
	void *iterate, *next, *methods;
	const struct member *members;
	void *getset;
	struct type *base;
	void *to_dict_offset[3];
	i64 dict_offset;
	void *to_version[11];
	u32 version;
	void (*finalize)(object *);
};

enum {
	TYPE_INLINE_VALUES = 1 << 2,
	TYPE_MANAGED_DICT = 1 << 4,
	TYPE_IMMUTABLE = 1 << 8,
	TYPE_HEAP = 1 << 9,
	TYPE_INT = 1 << 24,
	TYPE_LIST = 1 << 25,
	TYPE_TUPLE = 1 << 26,
	TYPE_BYTES = 1 << 27,
	TYPE_STR = 1 << 28,
	TYPE_DICT = 1 << 29,
	TYPE_EXCEPTION = 1 << 30,
	MEMBER_OBJECT = 6,
	MEMBER_OBJECT_EX = 16,
	CODE_GENERATOR = 0x20,
	CODE_SUSPENDS = 0x20 | 0x80 | 0x200,
	CODE_ASYNC_GENERATOR = 0x200,
	METHOD_VARARGS = 1,
	METHOD_KEYWORDS = 2,
	METHOD_ONE = 8,
	METHOD_FASTCALL = 0x80,
	METHOD_CLASS_ARGUMENT = 0x200,
	// On 3.13 a deallocator puts off its work with so few levels of C recursion left.
	TRASHCAN_HEADROOM = 50,
};

// An object whose first field is the one thing that it holds. A cell, a float, a bound method and a
// value that an async generator yields begin like this.
struct holder {
	object head;
	object *held;
};

struct integer {
	object head;
	// The signed count of digits before 3.12, and a tag from then on.
	i64 size;
	u32 digits[];
};

struct str {
	object head;
	i64 length, hash;
	u32 interned : 2, width : 3, compact : 1, ascii : 1;
};

struct bytes {
	object head;
	i64 size, hash;
	u8 data[];
};

struct bytearray {
	object head;
	i64 size, allocated;
	u8 *memory, *start;
};

struct list {
	object head;
	i64 size;
	object **items;
};

struct dict {
	object head;
	i64 used;
	u64 version;
	// As it is from 3.11 on.
	struct dict_keys {
		i64 references;
		u8 log2_size, log2_index_bytes, kind;
		u32 version;
		i64 usable, entries;
		char indices[];
	} * keys;
	void *values;
};

struct set {
	object head;
	i64 fill, used, mask;
	struct {
		object *key;
		i64 hash;
	} * table;
};

struct traceback {
	object head;
	struct traceback *next;
	object *frame;
	int instruction, line;
};

// CPython's PyMethodDef, which describes a function that is written in C.
struct method {
	const char *name;
	void *function;
	int flags;
	const char *doc;
};

// CPython's PyCFunctionObject: a function in C as a Python object.
struct builtin {
	object head;
	struct method *method;
	object *self, *module, *weak_references;
	void *vectorcall;
};

// The descriptor of a method in C, or of a slot such as __next__.
struct descriptor {
	object head;
	struct type *owner;
	object *name, *qualified_name;
	union {
		struct method *method;
		struct slot {
			const char *name;
			int offset;
		} * slot;
	};
	void *wrapped;
};

struct module_definition {
	object head;
	void *init, *index, *copy;
	const char *name, *doc;
	i64 size;
	struct method *methods;
	void *slots, *traverse, *clear, *free;
};

// A date, a time or both.
struct datetime {
	object head;
	i64 hash;
	char aware;
	u8 data[10];
};

struct timedelta {
	object head;
	i64 hash;
	int days, seconds, microseconds;
};

// A decimal.Decimal. It and the next two are private to their modules, so the tests of values hold
// them to each version.
struct decimal {
	object head;
	i64 hash;
	u8 flags;
	i64 exponent, digits, count, allocated;
	u64 *words;
};

// An OrderedDict, with the linked list that keeps its order.
struct ordered {
	struct dict dict;
	struct node {
		object *key;
		i64 hash;
		struct node *next;
	} * first;
};

#define DEQUE_BLOCK 64
struct deque {
	object head;
	i64 size;
	struct block {
		struct block *left;
		object *items[DEQUE_BLOCK];
		struct block *right;
	} * first, *last;
	i64 first_index;
};

// The offsets of the fields that move between versions. An offset that a version lacks is zero.
struct layout {
	int minor;
	int thread_frame, thread_cframe, cframe_frame, thread_id, thread_tracing, thread_trace,
		thread_profile, thread_recursion, thread_c_recursion;
	int frame_code, frame_previous, frame_globals, frame_locals, frame_state, frame_position;
	int frame_object_frame;
	int code_flags, code_extra, code_name, code_file;
	int generator_frame, generator_state;
	int function_name, type_keys, values_items, tuple_items, ascii_data, compact_data;
	int exception_args, exception_traceback, exception_context, exception_cause,
		exception_suppress;
	int time_zone, datetime_zone;
};
