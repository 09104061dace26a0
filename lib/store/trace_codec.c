#include "store/trace_codec.h"

/* Nanoseconds would cost a byte more, and say nothing. */
#define TIME_UNIT 1000
#define MAX_TIME (INT64_MAX / 4 / TIME_UNIT)

static uint64_t usual_weight(const struct profile *profile, uint32_t row)
{
	const struct amount *amount = &profile->amounts.items[row];

	return amount->weight / MAX(amount->samples, 1);
}

void trace_encode(const struct profile *profile, const uint32_t *places,
		  struct buffer sections[SECTION_END])
{
	int64_t last = 0;

	buffer_varint(&sections[SECTION_TIMES], profile->trace.count);
	vec_for_each(timed, &profile->trace) {
		int64_t time = MIN(MAX(timed->time / TIME_UNIT, 0), MAX_TIME);
		bool is_spelled =
			timed->samples != 1 || timed->weight != usual_weight(profile, timed->row);

		buffer_signed(&sections[SECTION_TIMES], time - last);
		buffer_varint(&sections[SECTION_TIMED_ROWS],
			      2 * (uint64_t)places[timed->row] + is_spelled);
		last = time;
		if (!is_spelled)
			continue;
		buffer_varint(&sections[SECTION_TIMED_AMOUNTS], timed->samples);
		buffer_varint(&sections[SECTION_TIMED_AMOUNTS], timed->weight);
	}
}

bool trace_decode(struct profile *profile, struct reader sections[SECTION_END])
{
	struct reader *times = &sections[SECTION_TIMES], *rows = &sections[SECTION_TIMED_ROWS];
	struct reader *amounts = &sections[SECTION_TIMED_AMOUNTS];
	int64_t time = 0;

	if (!times->left)
		return true;

	uint32_t count = reader_index(times, MIN(rows->left, STORE_MAX_TIMED_ROWS) + 1);

	profile->is_timed = true;
	profile->failed |= !vec_reserve(&profile->trace, count);
	while (!profile->failed && profile->trace.count < count) {
		int64_t step = reader_signed(times);
		uint32_t code = reader_index(rows, 2 * (size_t)profile->rows.count);

		if (rows->failed || step < -time || step > MAX_TIME - time)
			return false;
		time += step;

		struct timed_row timed = { time * TIME_UNIT, usual_weight(profile, code / 2),
					   code / 2, 1 };

		if (code % 2) {
			timed.samples = reader_index(amounts, UINT32_MAX);
			timed.weight = reader_varint(amounts);
		}
		profile->trace.items[profile->trace.count++] = timed;
	}
	return !profile->failed;
}
