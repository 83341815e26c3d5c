#include "activations.h"

struct activations activations;
static struct activation *spare;

// Creates the hash table, or doubles it. Returns false if memory has run out.
static bool grow_table(void)
{
	struct activations old = activations;
	int shift = old.size ? old.shift - 1 : 64 - 10;
	struct activation **buckets = PyMem_RawCalloc(1ULL << (64 - shift), sizeof(void *));

	if (!buckets)
		return false;
	activations = (struct activations){buckets, 1ULL << (64 - shift), old.count, shift};
	for (u64 i = 0; i < old.size; i++) {
		for (struct activation *a = old.buckets[i], *next; a; a = next) {
			next = a->next;
			a->next = *bucket_for(a->key);
			*bucket_for(a->key) = a;
		}
	}
	PyMem_RawFree(old.buckets);
	return true;
}

bool activations_start(void)
{
	return grow_table();
}

struct activation *add_activation(void *key, object *code)
{
	struct activation *a = spare ?: PyMem_RawCalloc(1, sizeof(*a));

	if (!a)
		return NULL;
	spare = a->next;
	if (UNLIKELY(++activations.count > activations.size / 2))
		grow_table();
	__builtin_memset(a, 0, offsetof(struct activation, arguments));
	a->key = key, a->code = code, a->next = *bucket_for(key);
	return *bucket_for(key) = a;
}

void remove_activation(struct activation *a)
{
	struct activation **at = bucket_for(a->key);
	object *state = a->state, *tap = a->tap;

	while (*at != a)
		at = &(*at)->next;
	*at = a->next;
	activations.count--;
	if (a->function)
		a->function->activations--;
	release(a->own);
	if (UNLIKELY(a->linked))
		release(a->span_context.parent);
	if (UNLIKELY(a->long_path))
		PyMem_RawFree(a->long_path);
	if (UNLIKELY(a->locals))
		PyMem_RawFree(a->locals);
	a->key = NULL, a->next = spare, spare = a;
	if (UNLIKELY(state))
		Py_DecRef(state);
	if (UNLIKELY(tap))
		Py_DecRef(tap);
}

void remove_activations(void)
{
	for (u64 i = 0; activations.count && i < activations.size; i++) {
		while (activations.buckets[i])
			remove_activation(activations.buckets[i]);
	}
}

void link_activation(struct activation *a, struct span_context span_context, bool remote)
{
	hold(span_context.parent);
	if (a->linked)
		release(a->span_context.parent);
	a->span_context = span_context, a->linked = true, a->remote = remote;
}

// Sets the span context from one activation. Returns false if the frame is neither recorded nor
// linked, so that its caller decides.
INLINE bool own_span_context(const struct activation *a, struct span_context *span_context)
{
	*span_context = a->span_context;
	if (LIKELY(slot_for(a->own))) {
		span_context->parent = a->own;
		span_context->line = a->line > 0 ? a->line : 0;
		return true;
	}
	if (!a->linked)
		return false;

	enum skipping skipping = is_skipped(span_context->parent);
	bool outlived = a->remote && skipping == SKIPPED_AND_OVER;
	if (skipping)
		span_context->hidden = !outlived;
	if (!slot_for(span_context->parent) || outlived ||
	    (a->remote && predates_test(span_context->parent)))
		span_context->parent = running_test, span_context->line = 0;
	return true;
}

struct span_context span_context_beneath(frame *f)
{
	struct span_context span_context;

	for (; f; f = caller_of(f)) {
		const struct activation *a = activation_of(f);

		if (a && own_span_context(a, &span_context))
			return span_context;
	}
	return (struct span_context){.parent = running_test};
}

struct span_context span_context_of(const struct activation *a, frame *caller)
{
	struct span_context span_context;

	return own_span_context(a, &span_context) ? span_context : span_context_beneath(caller);
}
