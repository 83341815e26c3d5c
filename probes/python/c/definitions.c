#include "definitions.h"

#include "records.h"

static void send_edge(const struct function *f, const struct edge *edge)
{
	u8 *at = put_uint(begin_record(RECORD_EDGE, 3 * LONGEST_VARINT), f->number);

	end_record(put_int(put_int(at, edge->from), edge->to));
}

void define_function(struct function *f)
{
	f->epoch = stream.epoch;
	send_record(RECORD_FUNCTION, (u64[]){f->number}, 1, items_of(f->description));
	for (u32 i = 0; i < f->edge_count; i++)
		send_edge(f, &f->edges[i]);
}

u32 add_edge(struct function *f, u32 line_index, i32 from, i32 to)
{
	const u32 step = 16;

	if (f->edge_count % step == 0) {
		struct edge *more =
			f->edge_count < MOST_EDGES
				? PyMem_RawRealloc(f->edges, (f->edge_count + step) * sizeof(*more))
				: NULL;
		if (!more)
			return 0;
		f->edges = more;
	}
	f->edges[f->edge_count] = (struct edge){from, to, f->edges_to[line_index]};
	// An edge that cannot be sent now is sent when the function is next defined.
	if (*stream.writable && f->epoch == stream.epoch)
		send_edge(f, &f->edges[f->edge_count]);
	else
		f->epoch = 0;
	return f->edges_to[line_index] = ++f->edge_count;
}
