#include "cpython.h"

static const struct layout layouts[] = {
#include "layouts.h"
};
struct layout layout;

bool select_layout(i64 minor)
{
	for (size_t i = 0; i < sizeof(layouts) / sizeof(layouts[0]); i++) {
		if (layouts[i].minor == minor)
			layout = layouts[i];
	}
	return layout.minor;
}

frame *frame_of(object *o)
{
	if (o->type != &PyGen_Type && o->type != &PyCoro_Type && o->type != &PyAsyncGen_Type)
		return NULL;
	return layout.minor == 10 ? AT(frame *, o, layout.generator_frame)
				  : (frame *)((char *)o + layout.generator_frame);
}
