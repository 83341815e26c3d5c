#include "addresses.h"

// The table has a power of two of slots, and at most half of them are used.
#define FIRST_BITS 10
#define MOST_BITS 19

struct address_entry {
	const object *address;
	u64 serial;
};

// A table that has been outgrown is never freed, since a subinterpreter may still be searching it.
static struct address_table {
	u32 bits, mask, count;
	struct address_entry slots[];
} * table;

INLINE u32 home_slot(const struct address_table *t, const object *o)
{
	return (u64)o * 0x9e3779b97f4a7c15 >> (64 - t->bits);
}

// Returns the slot that has an address, or else the empty slot where the address belongs.
INLINE u32 find_slot(const struct address_table *t, const object *o)
{
	u32 i = home_slot(t, o);

	while (t->slots[i].address && t->slots[i].address != o)
		i = (i + 1) & t->mask;
	return i;
}

// Creates or doubles the table, or empties a table of the largest size. Returns false if memory has
// run out.
static NOINLINE bool make_room(void)
{
	if (table && table->bits == MOST_BITS) {
		for (u32 i = 0; i <= table->mask; i++)
			table->slots[i] = (struct address_entry){0};
		table->count = 0;
		return true;
	}

	u32 bits = table ? table->bits + 1 : FIRST_BITS;
	struct address_table *grown =
		PyMem_RawCalloc(1, sizeof(*grown) + (sizeof(struct address_entry) << bits));
	if (!grown)
		return false;
	grown->bits = bits;
	grown->mask = (1U << bits) - 1;
	for (u32 i = 0; table && i <= table->mask; i++) {
		if (table->slots[i].address) {
			grown->slots[find_slot(grown, table->slots[i].address)] = table->slots[i];
			grown->count++;
		}
	}
	__atomic_store_n(&table, grown, __ATOMIC_RELEASE);
	return true;
}

u64 find_address(const object *o)
{
	return table ? table->slots[find_slot(table, o)].serial : 0;
}

bool put_address(const object *o, u64 serial)
{
	if (UNLIKELY(!table || table->count > table->mask / 2) && !make_room())
		return false;

	struct address_entry *slot = &table->slots[find_slot(table, o)];
	table->count += !slot->address;
	*slot = (struct address_entry){o, serial};
	return true;
}

void remove_address(const object *o)
{
	struct address_table *t = __atomic_load_n(&table, __ATOMIC_ACQUIRE);

	if (!t)
		return;

	u32 hole = find_slot(t, o);
	if (LIKELY(t->slots[hole].address != o))
		return;
	// Each later entry of the run moves into the hole, unless that would put it before its
	// home.
	for (u32 i = (hole + 1) & t->mask; t->slots[i].address; i = (i + 1) & t->mask) {
		u32 from_home = (i - home_slot(t, t->slots[i].address)) & t->mask;

		if (from_home >= ((i - hole) & t->mask)) {
			t->slots[hole] = t->slots[i];
			hole = i;
		}
	}
	t->slots[hole] = (struct address_entry){0};
	t->count--;
}
