#include "identity.h"

#include "addresses.h"
#include "types.h"

typedef void deallocator(object *);

#define MUTABLE_FORMS                                                                              \
	(1ULL << FORM_OBJECT | 1ULL << FORM_BYTEARRAY | 1ULL << FORM_LIST | 1ULL << FORM_SET |     \
	 1ULL << FORM_DEQUE | 1ULL << FORM_DICT | 1ULL << FORM_ORDERED)

static deallocator *subtype_dealloc;
// The table of addresses holds serial numbers, which never restart. An identity is a serial number
// less first_serial, so a restart need not clear the table.
static u64 first_serial, last_serial;

// Calls a container's original deallocator within CPython's trashcan. A container's deallocator
// bounds its recursion with CPython's trashcan, but only while it is the type's own deallocator.
// The hook has taken that place, so it must use the trashcan itself, or a deeply nested list would
// overflow the stack. From 3.14 on the caller of a deallocator does this.
INLINE void free_with_trashcan(object *o, deallocator *original)
{
	if (layout.minor == 13) {
		thread *t = PyThreadState_Get();

		if (UNLIKELY(AT(int, t, layout.thread_c_recursion) <= TRASHCAN_HEADROOM)) {
			PyObject_GC_UnTrack(o);
			_PyTrash_thread_deposit_object(t, o);
		} else {
			original(o);
		}
		return;
	}

	thread *t = _PyThreadState_UncheckedGet();
	PyObject_GC_UnTrack(o);
	if (_PyTrash_begin(t, o))
		return;
	original(o);
	_PyTrash_end(t);
}

#define DEFINE_HOOK(name, uses_trashcan)                                                           \
	static deallocator *original_##name;                                                       \
	static void free_##name(object *o)                                                         \
	{                                                                                          \
		remove_address(o);                                                                 \
		if ((uses_trashcan) && layout.minor < 14 && o->type->dealloc == free_##name)       \
			free_with_trashcan(o, original_##name);                                    \
		else                                                                               \
			original_##name(o);                                                        \
	}

DEFINE_HOOK(object, false)
DEFINE_HOOK(list, true)
DEFINE_HOOK(dict, true)
DEFINE_HOOK(set, true)
DEFINE_HOOK(bytearray, false)
DEFINE_HOOK(deque, false)
DEFINE_HOOK(namespace, false)
DEFINE_HOOK(generic, false)

// The types in C whose deallocators may be hooked. Those of other extensions are left alone, since
// they may use the trashcan or compare the slot with their own address.
static const struct dealloc_hook {
	const char *type_name;
	deallocator *hook, **original;
} hooks[] = {
	{"object", free_object, &original_object},
	{"list", free_list, &original_list},
	{"dict", free_dict, &original_dict},
	{"set", free_set, &original_set},
	{"bytearray", free_bytearray, &original_bytearray},
	{"collections.deque", free_deque, &original_deque},
	{"types.SimpleNamespace", free_namespace, &original_namespace},
	// From 3.12 on this base of generic classes is written in C.
	{"typing.Generic", free_generic, &original_generic},
};
#define HOOKS (sizeof(hooks) / sizeof(hooks[0]))

// Returns the type in C whose deallocator runs last for an instance of a type.
static struct type *deallocating_base(struct type *type)
{
	while (type->dealloc == subtype_dealloc)
		type = type->base;
	// The deallocators of these two end by calling the one that is in dict's slot.
	if (type == &PyODict_Type ||
	    (type->base == &PyDict_Type && same(type->name, "collections.defaultdict")))
		return &PyDict_Type;
	return type;
}

// Hooks a type's deallocator if need be. Returns false if the probe would not see its objects die.
static bool hook_deallocator(struct type *type)
{
	for (size_t i = 0; i < HOOKS; i++) {
		if (type->dealloc == hooks[i].hook)
			return true;
	}
	for (size_t i = 0; i < HOOKS; i++) {
		deallocator **original = hooks[i].original;

		// A module that is imported again may make a second type with the same deallocator.
		if (same(type->name, hooks[i].type_name) &&
		    (!*original || *original == type->dealloc)) {
			*original = type->dealloc;
			__atomic_store_n(&type->dealloc, hooks[i].hook, __ATOMIC_RELEASE);
			return true;
		}
	}
	return false;
}

void identities_start(const struct type *python_class)
{
	subtype_dealloc = python_class->dealloc;
}

// Gives an object the next identity. Returns zero if the object cannot have one.
static NOINLINE u32 new_identity(object *o)
{
	if (last_serial - first_serial == UINT32_MAX ||
	    !hook_deallocator(deallocating_base(o->type)) || !put_address(o, last_serial + 1))
		return 0;
	return ++last_serial - first_serial;
}

u32 identity_of(object *o)
{
	if (!(MUTABLE_FORMS >> type_info_of(o->type)->form & 1))
		return 0;

	u64 serial = find_address(o);
	return LIKELY(serial > first_serial) ? serial - first_serial : new_identity(o);
}

void restart_identities(void)
{
	first_serial = last_serial;
}
