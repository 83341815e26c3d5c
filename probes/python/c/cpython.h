// The interpreter's C API as far as the probe uses it, and accessors for its threads and frames.
#pragma once

#include "objects.h"

typedef struct thread thread;
// A frame object on 3.10, and an interpreter frame from then on.
typedef struct frame frame;
typedef object *evaluator(thread *, frame *, int throwing);

#pragma GCC visibility push(default)
extern object _Py_NoneStruct, _Py_TrueStruct, _Py_FalseStruct;
extern struct type PyUnicode_Type, PyLong_Type, PyFloat_Type, PyBool_Type, PyByteArray_Type,
	PySet_Type, PyFrozenSet_Type, PyType_Type, PyModule_Type, PyFunction_Type, PyMethod_Type,
	PyCFunction_Type, PyCell_Type, PyGen_Type, PyCoro_Type, PyAsyncGen_Type, PyContext_Type,
	PyWrapperDescr_Type, PyMethodDescr_Type, PyTraceBack_Type, PyDict_Type, PyODict_Type,
	PyList_Type, PyTuple_Type, PyBaseObject_Type, PyCode_Type;
extern struct type *PyExc_TypeError, *PyExc_StopIteration, *PyExc_StopAsyncIteration,
	*PyExc_GeneratorExit, *PyExc_KeyError, *PyExc_OSError, *PyExc_KeyboardInterrupt;

void Py_IncRef(object *);
void Py_DecRef(object *);
int Py_AddPendingCall(int (*)(void *), void *);
thread *PyThreadState_Get(void);
int PyThreadState_SetAsyncExc(u64 thread, object *type);
u64 PyThread_get_thread_ident(void);
void *PyInterpreterState_Get(void);
void *PyInterpreterState_Main(void);
evaluator *_PyInterpreterState_GetEvalFrameFunc(void *interpreter);
void _PyInterpreterState_SetEvalFrameFunc(void *interpreter, evaluator *);
void *PyThread_tss_alloc(void);
int PyThread_tss_create(void *key);
void *PyThread_tss_get(void *key);
int PyThread_tss_set(void *key, void *value);
void *PyMem_RawCalloc(size_t count, size_t size);
void *PyMem_RawRealloc(void *, size_t size);
void PyMem_RawFree(void *);
object *PyModule_Create2(struct module_definition *, int version);
object *PyObject_VectorcallDict(object *callable, object *const *args, size_t count,
				object *keywords);
object *PyCFunction_NewEx(struct method *, object *self, object *module);
object *PyCapsule_New(void *, const char *name, void (*destroy)(object *));
void *PyCapsule_GetPointer(object *, const char *name);
int PyCapsule_IsValid(object *, const char *name);
object *PyLong_FromLongLong(i64);
i64 PyLong_AsLongLong(object *);
object *PyUnicode_InternFromString(const char *);
object *PyUnicode_FromObject(object *);
object *PyUnicode_DecodeFSDefault(const char *);
object *PyUnicode_Decode(const char *, i64 size, const char *encoding, const char *errors);
object *PyUnicode_AsEncodedString(object *, const char *encoding, const char *errors);
object *PyUnicode_FromString(const char *);
object *PyNumber_ToBase(object *, int base);
char *PyOS_double_to_string(double, char format, int precision, int flags, int *type);
void PyMem_Free(void *);
object *PyFunction_GetCode(object *);
int PyIter_Check(object *);
object *PyDict_New(void);
int PyDict_SetItem(object *, object *key, object *value);
int PyList_Append(object *, object *item);
int PyErr_ExceptionMatches(struct type *);
object *PyList_New(i64 size);
object *PyList_GetSlice(object *, i64 from, i64 to);
object *PyDict_GetItem(object *, object *key);
int PyModule_AddFunctions(object *module, struct method *);
int PyDict_Next(object *, i64 *position, object **key, object **value);
int PyType_IsSubtype(struct type *, struct type *);
object *_PyType_Lookup(struct type *, object *name);
int PyCode_Addr2Line(object *code, int instruction);
int PyFrame_GetLineNumber(object *frame);
void PyErr_SetString(struct type *, const char *);
object *PyErr_Occurred(void);
void PyErr_Clear(void);
int PyException_SetTraceback(object *exception, object *traceback);
void PyErr_Fetch(object **type, object **value, object **traceback);
void PyErr_Restore(object *type, object *value, object *traceback);
void PyErr_NormalizeException(object **type, object **value, object **traceback);
void PyObject_GC_UnTrack(void *);
// The trashcan, which bounds the recursion of deallocators. The first three exist until 3.12, and
// the last is for 3.13.
__attribute__((weak)) thread *_PyThreadState_UncheckedGet(void);
__attribute__((weak)) int _PyTrash_begin(thread *, object *);
__attribute__((weak)) void _PyTrash_end(thread *);
__attribute__((weak)) void _PyTrash_thread_deposit_object(thread *, object *);
// These were renamed in 3.12.
__attribute__((weak)) i64 _PyEval_RequestCodeExtraIndex(void (*free)(void *));
__attribute__((weak)) i64 PyUnstable_Eval_RequestCodeExtraIndex(void (*free)(void *));
__attribute__((weak)) int _PyCode_SetExtra(object *code, i64 index, void *extra);
__attribute__((weak)) int PyUnstable_Code_SetExtra(object *code, i64 index, void *extra);
#pragma GCC visibility pop

#define NONE (&_Py_NoneStruct)

// The offsets of the running version of Python.
extern struct layout layout;

// Sets layout for a minor version of Python 3. Returns false if the version is unknown.
bool select_layout(i64 minor);
// Returns the frame of a generator or a coroutine, and NULL for any other object. On 3.10 a
// generator that has ended has no frame.
frame *frame_of(object *);

// Returns a new reference to an object.
INLINE object *owned(object *o)
{
	Py_IncRef(o);
	return o;
}

// Tests one of the TYPE_ flags of an object's type. The object may be NULL.
INLINE bool is(const object *o, u64 flag)
{
	return o && o->type->flags & flag;
}

// Returns the length of a tuple, a list, bytes or another object that keeps it in the same field.
INLINE i64 size_of(const object *o)
{
	return ((struct list *)o)->size;
}

// Returns the array of a tuple's items.
INLINE object **items_of(const object *tuple)
{
	return &AT(object *, tuple, layout.tuple_items);
}

// Reads an int's value and its count of 30-bit digits. For an int of more than 60 bits it returns
// false, and the value is only the sign.
INLINE bool small_integer(const object *o, i64 *value, i64 *digits)
{
	const struct integer *n = (struct integer *)o;
	bool negative = layout.minor < 12 ? n->size < 0 : (n->size & 3) == 2;

	*digits = layout.minor >= 12 ? n->size >> 3 : negative ? -n->size : n->size;
	*value = *digits == 0	? 0
		 : *digits == 1 ? n->digits[0]
				: n->digits[0] | (i64)n->digits[1] << 30;
	*value = *digits > 2 ? 1 : *value;
	*value = negative ? -*value : *value;
	return *digits <= 2;
}

INLINE const u8 *characters_of(const struct str *s)
{
	if (LIKELY(s->compact))
		return (const u8 *)s + (s->ascii ? layout.ascii_data : layout.compact_data);
	return AT(const u8 *, s, layout.compact_data);
}

// Returns the object that a frame's reference points to, or NULL. From 3.14 on, the low bits of a
// frame's references are tags.
INLINE object *untagged(u64 reference)
{
	return (reference & 3) == 3 ? NULL : (object *)(reference & ~3ULL);
}

INLINE frame *running_frame(thread *t)
{
	if (layout.thread_frame)
		return AT(frame *, t, layout.thread_frame);
	return AT(frame *, AT(void *, t, layout.thread_cframe), layout.cframe_frame);
}

INLINE frame *caller_of(frame *f)
{
	return AT(frame *, f, layout.frame_previous);
}

INLINE object *code_of(frame *f)
{
	return untagged(AT(u64, f, layout.frame_code));
}

INLINE int flags_of(object *code)
{
	return AT(int, code, layout.code_flags);
}

// Returns the interpreter's frame behind a Python frame object.
INLINE frame *frame_in(object *frame_object)
{
	return layout.minor == 10 ? (frame *)frame_object
				  : AT(frame *, frame_object, layout.frame_object_frame);
}

// Returns a frame's local variable, borrowed, or NULL if it is unbound. A place is twice a local's
// index, plus one if the local may be in a cell.
INLINE object *local_at(frame *f, u32 place)
{
	object *o = untagged(AT(u64, f, layout.frame_locals + place / 2 * 8));

	return UNLIKELY(place & 1) && o && o->type == &PyCell_Type ? ((struct holder *)o)->held : o;
}
