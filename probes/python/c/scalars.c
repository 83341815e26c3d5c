#include "scalars.h"

#include "../../batch/c/wire.h"
#include "print.h"

#define MOST_DIGITS 80
#define NAME_CHARACTERS 100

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

static u8 *put_words(u8 *at, const char *words)
{
	return copy(at, words, length(words));
}

static u8 *put_big_integer(u8 *at, object *o)
{
	i64 sign, count;

	if (small_integer(o, &sign, &count))
		return put_integer(at, sign);
	if (count > MOST_DIGITS)
		return put_text(at, KIND_UNREADABLE, "an integer too long to show", 27, 0);
	at = put_digits(at, sign < 0, 0, 1 << 30, count);
	for (i64 i = 0; i < count; i++)
		at = put_uint(at, ((struct integer *)o)->digits[i]);
	return at;
}

static u8 *put_decimal(u8 *at, const struct decimal *d)
{
	bool negative = d->flags & 1;

	if (d->flags & 2)
		return put_text(at, KIND_NUMBER, &"-Infinity"[!negative], 8 + negative, 0);
	if (d->flags & (4 | 8))
		return put_text(at, KIND_NUMBER, "NaN", 3, 0);
	if (d->count > MOST_DIGITS)
		return NULL;
	at = put_digits(at, negative, d->exponent, 10000000000000000000ULL, d->count);
	for (i64 i = 0; i < d->count; i++)
		at = put_uint(at, d->words[i]);
	return at;
}

static u8 *put_date(u8 *at, const u8 *data)
{
	at = decimal(at, data[0] << 8 | data[1], 4);
	at = decimal(put_words(at, "-"), data[2], 2);
	return decimal(put_words(at, "-"), data[3], 2);
}

static u8 *put_clock(u8 *at, const u8 *data)
{
	u32 microseconds = data[3] << 16 | data[4] << 8 | data[5];

	for (int i = 0; i < 3; i++)
		at = decimal(put_words(at, i ? ":" : ""), data[i], 2);
	return microseconds ? decimal(put_words(at, "."), microseconds, 6) : at;
}

// Only a fixed zone has its offset at hand. Any other is named, as RFC 9557 does it.
static u8 *put_zone(u8 *at, object *zone)
{
	const struct sort *sort = sort_of(zone->type);
	object *first = sort->form == FORM_TIMEZONE || sort->form == FORM_ZONEINFO
				? ((struct holder *)zone)->held
				: field_of(zone, "zone");

	if (sort->form == FORM_TIMEZONE) {
		const struct timedelta *offset = (struct timedelta *)first;
		i64 seconds = offset->days * 86400 + offset->seconds;

		at = put_words(at, seconds < 0 ? "-" : "+");
		seconds = seconds < 0 ? -seconds : seconds;
		return decimal(put_words(decimal(at, seconds / 3600, 2), ":"), seconds / 60 % 60,
			       2);
	}
	at = put_words(at, "[");
	at = is(first, TYPE_STR) ? put_utf8(at, first, NAME_CHARACTERS)
				 : copy(at, sort->name, sort->name_size);
	return put_words(at, "]");
}

static u8 *put_moment(u8 *at, object *o, u8 form)
{
	const struct moment *m = (struct moment *)o;

	if (form == FORM_DATE)
		return put_date(at, m->data);
	if (form == FORM_DATETIME)
		at = put_words(put_date(at, m->data), "T");
	at = put_clock(at, m->data + (form == FORM_DATETIME ? 4 : 0));
	if (!m->aware)
		return at;
	return put_zone(
		at, AT(object *, o, form == FORM_TIME ? layout.time_zone : layout.datetime_zone));
}

// In ISO 8601, as P1DT2H3M4.000005S.
static u8 *put_duration(u8 *at, const struct timedelta *d)
{
	i64 seconds = d->days * 86400LL + d->seconds, fraction = d->microseconds;

	if (seconds < 0) {
		at = put_words(at, "-");
		seconds = -seconds - (fraction > 0);
		fraction = fraction ? 1000000 - fraction : 0;
	}
	at = put_words(at, "P");
	if (seconds >= 86400) {
		at = put_words(decimal(at, seconds / 86400, 0), "D");
		if (!(seconds %= 86400) && !fraction)
			return at;
	}
	at = put_words(at, "T");
	if (seconds >= 3600)
		at = put_words(decimal(at, seconds / 3600, 0), "H");
	if (seconds / 60 % 60)
		at = put_words(decimal(at, seconds / 60 % 60, 0), "M");
	if (seconds && seconds % 60 == 0 && !fraction)
		return at;
	at = decimal(at, seconds % 60, 0);
	return put_words(fraction ? decimal(put_words(at, "."), fraction, 6) : at, "S");
}

static u8 *put_uuid(u8 *at, object *number)
{
	__uint128_t bits = 0;
	i64 sign, count;

	if (!is(number, TYPE_INT))
		return NULL;
	small_integer(number, &sign, &count);
	for (count = least(count, 5); count--;)
		bits = bits << 30 | ((struct integer *)number)->digits[count];
	for (int i = 0; i < 32; i++, bits <<= 4) {
		if (i >= 8 && i <= 20 && i % 4 == 0)
			*at++ = '-';
		*at++ = "0123456789abcdef"[bits >> 124];
	}
	return at;
}

// A combination of flags may have no name.
static u8 *put_member(u8 *at, object *o, const struct sort *sort)
{
	object *name = field_of(o, "_name_"), *value = field_of(o, "_value_");
	i64 number, count;

	at = copy(at, sort->name, sort->name_size);
	if (is(name, TYPE_STR))
		return put_utf8(put_words(at, "."), name, NAME_CHARACTERS);
	if (!is(value, TYPE_INT) || !small_integer(value, &number, &count) || number < 0)
		return NULL;
	return put_words(decimal(put_words(at, "("), number, 0), ")");
}

static u8 *put_symbol(u8 *at, object *o, const struct sort *sort)
{
	switch (sort->form) {
	case FORM_TYPE:
		sort = sort_of((struct type *)o);
		return copy(at, sort->name, least(length(sort->name), LONGEST_NAME));
	case FORM_METHOD:
		o = ((struct holder *)o)->held;
		if (o->type != &PyFunction_Type)
			return NULL;
		__attribute__((fallthrough));
	case FORM_FUNCTION:
		return put_utf8(at, AT(object *, o, layout.function_name), NAME_CHARACTERS);
	case FORM_BUILTIN: {
		const char *name = ((struct builtin *)o)->method->name;

		return copy(at, name, least(length(name), LONGEST_NAME));
	}
	case FORM_ENUM:
		return put_member(at, o, sort);
	case FORM_TIMEDELTA:
		return put_duration(at, (struct timedelta *)o);
	case FORM_TIMEZONE:
	case FORM_ZONEINFO:
		return put_zone(put_words(at, "zone"), o);
	case FORM_UUID:
		return put_uuid(at, field_of(o, "int"));
	default:
		return put_moment(at, o, sort->form);
	}
}

u8 *put_scalar(u8 *at, object *o, const struct sort *sort)
{
	u8 text[LONGEST_SCALAR / 2 + LONGEST_NAME], form = sort->form;

	if (form == FORM_INT)
		return put_big_integer(at, o);
	if (form == FORM_DECIMAL)
		return put_decimal(at, (struct decimal *)o);

	u8 *end = put_symbol(text, o, sort);
	u8 kind = form >= FORM_DATETIME && form <= FORM_TIME ? KIND_TIME : KIND_SYMBOL;
	return end ? put_text(at, kind, text, end - text, 0) : NULL;
}

static bool has_known_zone(object *o, u8 form)
{
	if (!((struct moment *)o)->aware)
		return true;

	object *zone = AT(object *, o, form == FORM_TIME ? layout.time_zone : layout.datetime_zone);
	u8 zone_form = sort_of(zone->type)->form;
	return zone_form == FORM_TIMEZONE || zone_form == FORM_ZONEINFO ||
	       is(field_of(zone, "zone"), TYPE_STR);
}

bool is_scalar_whole(object *o, const struct sort *sort)
{
	u8 form = sort->form;
	i64 sign, count;

	if (form == FORM_INT)
		return small_integer(o, &sign, &count) || count <= MOST_DIGITS;
	if (form == FORM_DATETIME || form == FORM_TIME)
		return has_known_zone(o, form);
	return form == FORM_DECIMAL || form == FORM_DATE || form == FORM_TIMEDELTA ||
	       form == FORM_UUID;
}

static u8 *put_float_text(u8 *at, object *o)
{
	const int keeps_point = 2;
	char *text =
		PyOS_double_to_string(AT(double, o, sizeof(object)), 'r', 0, keeps_point, NULL);

	if (!text) {
		PyErr_Clear();
		return NULL;
	}
	at = put_words(at, text);
	PyMem_Free(text);
	return at;
}

static u8 *put_signed(u8 *at, i64 n)
{
	return decimal(put_words(at, n < 0 ? "-" : ""), n < 0 ? -n : n, 0);
}

static u8 *put_decimal_text(u8 *at, const struct decimal *d)
{
	const int word_digits = 19;
	bool has_point = d->exponent < 0 && d->exponent > -MOST_DIGITS;

	at = put_words(at, d->flags & 1 ? "-" : "");
	if (d->flags & (2 | 4 | 8))
		return put_words(at, d->flags & 2 ? "Infinity" : "NaN");
	if (d->count > MOST_DIGITS)
		return NULL;
	for (i64 digits = d->digits; has_point && digits <= -d->exponent; digits++)
		*at++ = '0';
	for (i64 i = d->count - 1; i >= 0; i--)
		at = decimal(at, d->words[i], i == d->count - 1 ? 0 : word_digits);
	if (!has_point)
		return d->exponent ? put_signed(put_words(at, "e"), d->exponent) : at;
	for (i64 i = 0; i > d->exponent; i--)
		at[i] = at[i - 1];
	at[d->exponent] = '.';
	return at + 1;
}

u8 *put_scalar_text(u8 *at, object *o, const struct sort *sort, u8 *kind)
{
	// Looking at a zone may take the place of this sort.
	const struct sort own = *sort;
	i64 number, count;

	*kind = KIND_NUMBER;
	if (own.form == FORM_INT)
		return small_integer(o, &number, &count) ? put_signed(at, number) : NULL;
	if (own.form == FORM_FLOAT)
		return put_float_text(at, o);
	if (own.form == FORM_DECIMAL)
		return put_decimal_text(at, (struct decimal *)o);
	*kind = own.form >= FORM_DATETIME && own.form <= FORM_TIME ? KIND_TIME : KIND_SYMBOL;
	return is_scalar_whole(o, &own) ? put_symbol(at, o, &own) : NULL;
}
