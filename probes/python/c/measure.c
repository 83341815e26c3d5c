// Prints one line of layouts.h. Built against the headers of one version of CPython, it also checks
// the structs of objects.h.
#define Py_BUILD_CORE
#include <Python.h>

#include <datetime.h>
#include <frameobject.h>
#include <structmember.h>
#if PY_MINOR_VERSION >= 11
#include <internal/pycore_dict.h>
#include <internal/pycore_frame.h>
#endif
#if PY_MINOR_VERSION >= 14
#include <internal/pycore_interpframe.h>
#endif

// CPython has a type of this name too.
#define object probe_object
#include "objects.h"

#define SAME(ours, field, theirs, their_field)                                                     \
	_Static_assert(offsetof(struct ours, field) == offsetof(theirs, their_field), #ours #field)
#define EQUAL(ours, theirs) _Static_assert((ours) == (theirs), #ours)

SAME(type, name, PyTypeObject, tp_name);
SAME(type, dealloc, PyTypeObject, tp_dealloc);
SAME(type, flags, PyTypeObject, tp_flags);
SAME(type, weak_offset, PyTypeObject, tp_weaklistoffset);
SAME(type, iterate, PyTypeObject, tp_iter);
SAME(type, next, PyTypeObject, tp_iternext);
SAME(type, members, PyTypeObject, tp_members);
SAME(type, base, PyTypeObject, tp_base);
SAME(type, dict_offset, PyTypeObject, tp_dictoffset);
SAME(type, version, PyTypeObject, tp_version_tag);
SAME(type, finalize, PyTypeObject, tp_finalize);
SAME(member, offset, PyMemberDef, offset);
SAME(holder, held, PyCellObject, ob_ref);
SAME(holder, held, PyFloatObject, ob_fval);
SAME(holder, held, PyMethodObject, im_func);
SAME(str, hash, PyASCIIObject, hash);
SAME(bytes, data, PyBytesObject, ob_sval);
SAME(bytearray, start, PyByteArrayObject, ob_start);
SAME(list, items, PyListObject, ob_item);
SAME(dict, values, PyDictObject, ma_values);
SAME(set, table, PySetObject, table);
SAME(traceback, line, PyTracebackObject, tb_lineno);
SAME(method, flags, PyMethodDef, ml_flags);
SAME(builtin, vectorcall, PyCFunctionObject, vectorcall);
SAME(descriptor, method, PyMethodDescrObject, d_method);
SAME(descriptor, wrapped, PyWrapperDescrObject, d_wrapped);
SAME(slot, offset, struct wrapperbase, offset);
SAME(module_definition, free, PyModuleDef, m_free);
SAME(datetime, data, PyDateTime_DateTime, data);
SAME(timedelta, microseconds, PyDateTime_Delta, microseconds);
EQUAL(sizeof(struct member), sizeof(PyMemberDef));
EQUAL(PyLong_SHIFT, 30);
EQUAL(TYPE_EXCEPTION, Py_TPFLAGS_BASE_EXC_SUBCLASS);
EQUAL(MEMBER_OBJECT_EX, T_OBJECT_EX);
EQUAL(CODE_SUSPENDS, CO_GENERATOR | CO_COROUTINE | CO_ASYNC_GENERATOR);
EQUAL(METHOD_CLASS_ARGUMENT, METH_METHOD);
#if PY_MINOR_VERSION >= 11
SAME(dict_keys, indices, PyDictKeysObject, dk_indices);
SAME(dict_keys, kind, PyDictKeysObject, dk_kind);
EQUAL(TYPE_MANAGED_DICT, Py_TPFLAGS_MANAGED_DICT);
#endif
#if PY_MINOR_VERSION == 13
EQUAL(TRASHCAN_HEADROOM, Py_TRASHCAN_HEADROOM);
#endif
#if PY_MINOR_VERSION >= 13
EQUAL(TYPE_INLINE_VALUES, Py_TPFLAGS_INLINE_VALUES);
#endif

#define SHOW(field, value) printf(" ." #field " = %d,", (int)(value))
#define OFFSET(field, type, theirs) SHOW(field, offsetof(type, theirs))

static void print_thread_and_frame_offsets(void)
{
	OFFSET(thread_id, PyThreadState, id);
	OFFSET(thread_tracing, PyThreadState, tracing);
#if PY_MINOR_VERSION == 10
	OFFSET(thread_frame, PyThreadState, frame);
	OFFSET(thread_recursion, PyThreadState, recursion_depth);
	OFFSET(frame_code, PyFrameObject, f_code);
	OFFSET(frame_previous, PyFrameObject, f_back);
	OFFSET(frame_globals, PyFrameObject, f_globals);
	OFFSET(frame_locals, PyFrameObject, f_localsplus);
	OFFSET(frame_state, PyFrameObject, f_state);
	OFFSET(frame_position, PyFrameObject, f_lasti);
	OFFSET(generator_frame, PyGenObject, gi_frame);
	OFFSET(code_name, PyCodeObject, co_name);
#else
	OFFSET(frame_previous, _PyInterpreterFrame, previous);
	OFFSET(frame_globals, _PyInterpreterFrame, f_globals);
	OFFSET(frame_locals, _PyInterpreterFrame, localsplus);
	OFFSET(frame_object_frame, PyFrameObject, f_frame);
	OFFSET(generator_frame, PyGenObject, gi_iframe);
	OFFSET(code_name, PyCodeObject, co_qualname);
	OFFSET(type_keys, PyHeapTypeObject, ht_cached_keys);
	OFFSET(values_items, PyDictValues, values);
#endif
#if PY_MINOR_VERSION == 11
	OFFSET(thread_recursion, PyThreadState, recursion_remaining);
	OFFSET(frame_state, _PyInterpreterFrame, owner);
	OFFSET(frame_position, _PyInterpreterFrame, prev_instr);
	OFFSET(generator_state, PyGenObject, gi_frame_state);
#endif
#if PY_MINOR_VERSION <= 11
	OFFSET(thread_trace, PyThreadState, c_tracefunc);
	OFFSET(thread_profile, PyThreadState, c_profilefunc);
#else
	OFFSET(thread_recursion, PyThreadState, py_recursion_remaining);
#endif
#if PY_MINOR_VERSION <= 12
	OFFSET(thread_cframe, PyThreadState, cframe);
#else
	OFFSET(thread_frame, PyThreadState, current_frame);
	OFFSET(frame_code, _PyInterpreterFrame, f_executable);
#endif
#if PY_MINOR_VERSION == 13
	OFFSET(thread_c_recursion, PyThreadState, c_recursion_remaining);
#endif
#if PY_MINOR_VERSION == 11 || PY_MINOR_VERSION == 12
	OFFSET(cframe_frame, _PyCFrame, current_frame);
	OFFSET(frame_code, _PyInterpreterFrame, f_code);
#endif
}

int main(void)
{
	printf("{");
	SHOW(minor, PY_MINOR_VERSION);
	print_thread_and_frame_offsets();
	OFFSET(code_flags, PyCodeObject, co_flags);
	OFFSET(code_extra, PyCodeObject, co_extra);
	OFFSET(code_file, PyCodeObject, co_filename);
	OFFSET(function_name, PyFunctionObject, func_qualname);
	OFFSET(tuple_items, PyTupleObject, ob_item);
	SHOW(ascii_data, sizeof(PyASCIIObject));
	SHOW(compact_data, sizeof(PyCompactUnicodeObject));
	OFFSET(exception_args, PyBaseExceptionObject, args);
	OFFSET(exception_traceback, PyBaseExceptionObject, traceback);
	OFFSET(exception_context, PyBaseExceptionObject, context);
	OFFSET(exception_cause, PyBaseExceptionObject, cause);
	OFFSET(exception_suppress, PyBaseExceptionObject, suppress_context);
	OFFSET(time_zone, PyDateTime_Time, tzinfo);
	OFFSET(datetime_zone, PyDateTime_DateTime, tzinfo);
	printf("},\n");
	return 0;
}
