/* Any line can be parsed, and any value comes back from a record as it went in. */
#include "protocol/record.h"
#include "protocol/tests/fuzz.h"

static void check_round_trip(const char *value, size_t room)
{
	g_autofree char *line = g_malloc(room);
	size_t length = record_format(line, room, "TAG key=%s", value);
	struct record record;

	g_assert_cmpuint(length, <, room);
	g_assert_cmpuint(strlen(line), ==, length);
	g_assert_null(strchr(line, '\n'));
	g_assert_cmpint(record_parse(&record, line), ==, 0);
	g_assert_true(g_str_has_prefix(value, record_text(&record, "key")));
	if (room > 4 * strlen(value) + 16)
		g_assert_cmpstr(record_get(&record, "key"), ==, value);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	g_autofree char *line = g_strndup((const char *)data, size);
	struct record record;
	double number;

	check_round_trip(line, 4 * size + 32);
	check_round_trip(line, 16 + size / 2);
	if (record_parse(&record, line))
		return 0;
	g_assert_true(g_ascii_isupper(*record.tag));
	g_assert_cmpuint(record.count, <=, RECORD_FIELDS);
	for (size_t i = 0; i < record.count; i++) {
		g_assert_nonnull(record_get(&record, record.fields[i].key));
		record_u64(&record, record.fields[i].key);
		if (parse_number(record.fields[i].value, &number))
			g_assert_true(number - number == 0);
	}
	return 0;
}
