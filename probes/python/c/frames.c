#include "frames.h"

struct activities activities;
static struct activity *spare;

static bool grow(void)
{
	struct activities old = activities;
	int shift = old.size ? old.shift - 1 : 64 - 10;
	struct activity **buckets = PyMem_RawCalloc(1ULL << (64 - shift), sizeof(void *));

	if (!buckets)
		return false;
	activities = (struct activities){buckets, 1ULL << (64 - shift), old.count, shift};
	for (u64 i = 0; i < old.size; i++) {
		for (struct activity *a = old.buckets[i], *next; a; a = next) {
			next = a->next;
			a->next = *bucket_for(a->key);
			*bucket_for(a->key) = a;
		}
	}
	PyMem_RawFree(old.buckets);
	return true;
}

bool frames_start(void)
{
	return grow();
}

struct activity *add_activity(void *key, object *code)
{
	struct activity *a = spare ?: PyMem_RawCalloc(1, sizeof(*a));

	if (!a)
		return NULL;
	spare = a->next;
	if (UNLIKELY(++activities.count > activities.size / 2))
		grow();
	__builtin_memset(a, 0, offsetof(struct activity, arguments));
	a->key = key, a->code = code, a->next = *bucket_for(key);
	return *bucket_for(key) = a;
}

void remove_activity(struct activity *a)
{
	struct activity **at = bucket_for(a->key);
	object *state = a->state, *tap = a->tap;

	while (*at != a)
		at = &(*at)->next;
	*at = a->next;
	activities.count--;
	if (a->function)
		a->function->activities--;
	release(a->own);
	if (UNLIKELY(a->linked))
		release(a->setting.parent);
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

void remove_activities(void)
{
	for (u64 i = 0; activities.count && i < activities.size; i++) {
		while (activities.buckets[i])
			remove_activity(activities.buckets[i]);
	}
}

void link_activity(struct activity *a, struct setting setting, bool remote)
{
	hold(setting.parent);
	if (a->linked)
		release(a->setting.parent);
	a->setting = setting, a->linked = true, a->remote = remote;
}

// Returns false if the activity has no say.
INLINE bool ask(const struct activity *a, struct setting *setting)
{
	*setting = a->setting;
	if (LIKELY(slot_for(a->own))) {
		setting->parent = a->own;
		setting->line = a->line > 0 ? a->line : 0;
		return true;
	}
	if (!a->linked)
		return false;

	enum skipping skipping = is_skipped(setting->parent);
	bool outlived = a->remote && skipping == SKIPPED_AND_OVER;
	if (skipping)
		setting->hidden = !outlived;
	if (!slot_for(setting->parent) || outlived || (a->remote && predates_test(setting->parent)))
		setting->parent = running_test, setting->line = 0;
	return true;
}

struct setting setting_beneath(frame *f)
{
	struct setting setting;

	for (; f; f = caller_of(f)) {
		const struct activity *a = activity_of(f);

		if (a && ask(a, &setting))
			return setting;
	}
	return (struct setting){.parent = running_test};
}

struct setting setting_of(const struct activity *a, frame *caller)
{
	struct setting setting;

	return ask(a, &setting) ? setting : setting_beneath(caller);
}
