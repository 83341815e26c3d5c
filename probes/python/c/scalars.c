#include "scalars.h"

#include "../../batch/c/wire.h"
#include "text.h"

#define MOST_DIGITS 80
#define NAME_CHARACTERS 100

static u8 *put_c_string(u8 *at, const char *words)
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
	at = decimal(put_c_string(at, "-"), data[2], 2);
	return decimal(put_c_string(at, "-"), data[3], 2);
}

// Writes a time of day as HH:MM:SS, with any microseconds.
static u8 *put_clock(u8 *at, const u8 *data)
{
	u32 microseconds = data[3] << 16 | data[4] << 8 | data[5];

	for (int i = 0; i < 3; i++)
		at = decimal(put_c_string(at, i ? ":" : ""), data[i], 2);
	return microseconds ? decimal(put_c_string(at, "."), microseconds, 6) : at;
}

// Writes a fixed time zone as its offset, and any other as its name in brackets, as RFC 9557 does.
static u8 *put_zone(u8 *at, object *zone)
{
	const struct type_info *info = type_info_of(zone->type);
	object *first = info->form == FORM_TIMEZONE || info->form == FORM_ZONEINFO
				? ((struct holder *)zone)->held
				: field_of(zone, "zone");

	if (info->form == FORM_TIMEZONE) {
		const struct timedelta *offset = (struct timedelta *)first;
		i64 seconds = offset->days * 86400 + offset->seconds;

		at = put_c_string(at, seconds < 0 ? "-" : "+");
		seconds = seconds < 0 ? -seconds : seconds;
		return decimal(put_c_string(decimal(at, seconds / 3600, 2), ":"), seconds / 60 % 60,
			       2);
	}
	at = put_c_string(at, "[");
	at = is(first, TYPE_STR) ? put_utf8(at, first, NAME_CHARACTERS)
				 : copy(at, info->name, info->name_size);
	return put_c_string(at, "]");
}

static u8 *put_datetime(u8 *at, object *o, u8 form)
{
	const struct datetime *m = (struct datetime *)o;

	if (form == FORM_DATE)
		return put_date(at, m->data);
	if (form == FORM_DATETIME)
		at = put_c_string(put_date(at, m->data), "T");
	at = put_clock(at, m->data + (form == FORM_DATETIME ? 4 : 0));
	if (!m->aware)
		return at;
	return put_zone(
		at, AT(object *, o, form == FORM_TIME ? layout.time_zone : layout.datetime_zone));
}

// Writes a timedelta in ISO 8601, as P1DT2H3M4.000005S.
static u8 *put_duration(u8 *at, const struct timedelta *d)
{
	i64 seconds = d->days * 86400LL + d->seconds, fraction = d->microseconds;

	if (seconds < 0) {
		at = put_c_string(at, "-");
		seconds = -seconds - (fraction > 0);
		fraction = fraction ? 1000000 - fraction : 0;
	}
	at = put_c_string(at, "P");
	if (seconds >= 86400) {
		at = put_c_string(decimal(at, seconds / 86400, 0), "D");
		if (!(seconds %= 86400) && !fraction)
			return at;
	}
	at = put_c_string(at, "T");
	if (seconds >= 3600)
		at = put_c_string(decimal(at, seconds / 3600, 0), "H");
	if (seconds / 60 % 60)
		at = put_c_string(decimal(at, seconds / 60 % 60, 0), "M");
	if (seconds && seconds % 60 == 0 && !fraction)
		return at;
	at = decimal(at, seconds % 60, 0);
	return put_c_string(fraction ? decimal(put_c_string(at, "."), fraction, 6) : at, "S");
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

// Writes an enum's member as Type.NAME, or as Type(3) for flags that have no name. Returns NULL if
// it has neither a name nor such a number.
static u8 *put_enum_member(u8 *at, object *o, const struct type_info *info)
{
	object *name = field_of(o, "_name_"), *value = field_of(o, "_value_");
	i64 number, count;

	at = copy(at, info->name, info->name_size);
	if (is(name, TYPE_STR))
		return put_utf8(put_c_string(at, "."), name, NAME_CHARACTERS);
	if (!is(value, TYPE_INT) || !small_integer(value, &number, &count) || number < 0)
		return NULL;
	return put_c_string(decimal(put_c_string(at, "("), number, 0), ")");
}

// Writes the plain text of a type, a function, an enum's member, a time or a UUID. Returns the end,
// or NULL if the object cannot be read.
static u8 *put_symbol(u8 *at, object *o, const struct type_info *info)
{
	switch (info->form) {
	case FORM_TYPE:
		info = type_info_of((struct type *)o);
		return copy(at, info->name, least(length(info->name), LONGEST_NAME));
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
		return put_enum_member(at, o, info);
	case FORM_TIMEDELTA:
		return put_duration(at, (struct timedelta *)o);
	case FORM_TIMEZONE:
	case FORM_ZONEINFO:
		return put_zone(put_c_string(at, "zone"), o);
	case FORM_UUID:
		return put_uuid(at, field_of(o, "int"));
	default:
		return put_datetime(at, o, info->form);
	}
}

u8 *put_scalar(u8 *at, object *o, const struct type_info *info)
{
	u8 text[LONGEST_SCALAR / 2 + LONGEST_NAME], form = info->form;

	if (form == FORM_INT)
		return put_big_integer(at, o);
	if (form == FORM_DECIMAL)
		return put_decimal(at, (struct decimal *)o);

	u8 *end = put_symbol(text, o, info);
	u8 kind = form >= FORM_DATETIME && form <= FORM_TIME ? KIND_TIME : KIND_SYMBOL;
	return end ? put_text(at, kind, text, end - text, 0) : NULL;
}

// Returns whether a time or a datetime is naive, or has a zone whose offset or name can be read.
static bool has_known_zone(object *o, u8 form)
{
	if (!((struct datetime *)o)->aware)
		return true;

	object *zone = AT(object *, o, form == FORM_TIME ? layout.time_zone : layout.datetime_zone);
	u8 zone_form = type_info_of(zone->type)->form;
	return zone_form == FORM_TIMEZONE || zone_form == FORM_ZONEINFO ||
	       is(field_of(zone, "zone"), TYPE_STR);
}

bool is_scalar_whole(object *o, const struct type_info *info)
{
	u8 form = info->form;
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
	at = put_c_string(at, text);
	PyMem_Free(text);
	return at;
}

static u8 *put_signed(u8 *at, i64 n)
{
	return decimal(put_c_string(at, n < 0 ? "-" : ""), n < 0 ? -n : n, 0);
}

static u8 *put_decimal_text(u8 *at, const struct decimal *d)
{
	const int word_digits = 19;
	bool has_point = d->exponent < 0 && d->exponent > -MOST_DIGITS;

	at = put_c_string(at, d->flags & 1 ? "-" : "");
	if (d->flags & (2 | 4 | 8))
		return put_c_string(at, d->flags & 2 ? "Infinity" : "NaN");
	if (d->count > MOST_DIGITS)
		return NULL;
	for (i64 digits = d->digits; has_point && digits <= -d->exponent; digits++)
		*at++ = '0';
	for (i64 i = d->count - 1; i >= 0; i--)
		at = decimal(at, d->words[i], i == d->count - 1 ? 0 : word_digits);
	if (!has_point)
		return d->exponent ? put_signed(put_c_string(at, "e"), d->exponent) : at;
	for (i64 i = 0; i > d->exponent; i--)
		at[i] = at[i - 1];
	at[d->exponent] = '.';
	return at + 1;
}

u8 *put_scalar_text(u8 *at, object *o, const struct type_info *info, u8 *kind)
{
	// Reading a time zone may evict this entry from the type cache.
	const struct type_info own = *info;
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
