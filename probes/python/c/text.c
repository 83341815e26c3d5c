#include "text.h"

#include "../../batch/c/wire.h"

u8 *put_utf8(u8 *at, const object *str, i64 most)
{
	const struct str *s = (struct str *)str;
	// A str from an old C interface may not have its characters yet.
	i64 count = s->width ? least(s->length, most) : 0;
	const u8 *data = characters_of(s);

	if (s->ascii)
		return copy(at, data, count);
	for (i64 i = 0; i < count; i++) {
		u32 c = s->width == 1	? data[i]
			: s->width == 2 ? ((u16 *)data)[i]
					: ((u32 *)data)[i];
		int rest = c < 0x80 ? 0 : c < 0x800 ? 1 : c < 0x10000 ? 2 : 3;

		*at++ = rest ? 0xff80 >> rest | c >> 6 * rest : c;
		while (rest--)
			*at++ = 0x80 | (c >> 6 * rest & 0x3f);
	}
	return at;
}

u8 *put_str(u8 *at, const object *str, i64 most)
{
	const struct str *s = (struct str *)str;

	if (s->ascii && s->width)
		return put_string(at, characters_of(s), least(s->length, most));
	// The size is not known yet, so it gets a varint of three bytes.
	u8 *end = put_utf8(at + 3, str, most);
	size_t size = end - at - 3;
	at[0] = size | 0x80, at[1] = size >> 7 | 0x80, at[2] = size >> 14;
	return end;
}
