/* Each figure is a step from the load before, so what stays as it was compresses to nothing. */
#include "store/vitals_codec.h"

#include "base/text.h"

#define PAGE_KIB 4
/* Later releases may have more vital signs, and each takes three numbers. */
#define MAX_STORED_VITALS 64

struct last_values {
	int64_t means[MAX_STORED_VITALS];
	struct residents residents;
};

static void put_gauge(const struct gauge *gauge, int64_t *last_mean, struct buffer *section)
{
	int64_t rounded = (int64_t)((double)gauge->mean + (gauge->mean < 0 ? -0.5 : 0.5));
	int64_t mean = MIN(MAX(rounded, gauge->low), gauge->high);

	buffer_signed(section, mean - *last_mean);
	buffer_varint(section, (uint64_t)(mean - gauge->low));
	buffer_varint(section, (uint64_t)(gauge->high - mean));
	*last_mean = mean;
}

static void put_gauges(const struct vitals *vitals, struct last_values *last,
		       struct buffer *section)
{
	uint64_t known = 0;

	for (enum vital which = 0; which < VITAL_COUNT; which++)
		known |= (uint64_t)vitals_have(vitals, which) << which;
	buffer_varint(section, known);
	for (enum vital which = 0; which < VITAL_COUNT; which++)
		if (vitals_have(vitals, which))
			put_gauge(&vitals->gauges[which], &last->means[which], section);
}

static void put_residents(const struct residents *list, struct residents *last,
			  struct buffer *section)
{
	buffer_varint(section, list->count);
	for (const struct resident *one = list->all; one < list->all + list->count; one++) {
		const struct resident *before = residents_find(last, one);

		buffer_varint(section, before ? (uint64_t)(before - last->all) + 1 : 0);
		if (!before) {
			buffer_string(section, one->process);
			buffer_varint(section, one->pid);
		}
		buffer_signed(section, (int64_t)(one->size / PAGE_KIB) -
					       (before ? before->size / PAGE_KIB : 0));
	}
	*last = *list;
}

void vitals_encode(const struct span *span, struct buffer *section)
{
	struct last_values last = { 0 };
	bool has_any = false;

	vec_for_each(load, &span->loads)
		has_any = has_any || !vitals_are_empty(&load->vitals);
	if (!has_any)
		return;
	vec_for_each(load, &span->loads) {
		put_gauges(&load->vitals, &last, section);
		put_residents(&load->vitals.residents, &last.residents, section);
	}
}

/* `from` plus a signed step, which must lead to a value from `least` to `most`. */
static int64_t get_step(struct reader *section, int64_t from, int64_t least, int64_t most)
{
	int64_t step = reader_signed(section);

	if (step < least - from || step > most - from)
		reader_fail(section);
	return section->failed ? from : from + step;
}

static struct gauge get_gauge(struct reader *section, int64_t *mean)
{
	*mean = get_step(section, *mean, -GAUGE_LIMIT, GAUGE_LIMIT);

	int64_t low = *mean - reader_index(section, (size_t)(*mean + GAUGE_LIMIT + 1));
	int64_t high = *mean + reader_index(section, (size_t)(GAUGE_LIMIT - *mean + 1));

	return (struct gauge){ (float)*mean, 1, (int32_t)low, (int32_t)high };
}

static void get_gauges(struct reader *section, struct last_values *last, struct vitals *vitals)
{
	uint64_t known = reader_varint(section);

	for (size_t which = 0; known; which++, known >>= 1) {
		struct gauge gauge = { 0 };

		if (known & 1)
			gauge = get_gauge(section, &last->means[which]);
		if (which < VITAL_COUNT)
			vitals->gauges[which] = gauge;
	}
}

static void get_residents(struct reader *section, struct residents *last, struct residents *list)
{
	list->count = reader_index(section, MAX_RESIDENTS + 1);
	for (struct resident *one = list->all; one < list->all + list->count; one++) {
		uint32_t before = reader_index(section, last->count + 1);

		if (before) {
			*one = last->all[before - 1];
		} else {
			text_copy(one->process, sizeof(one->process), reader_string(section));
			one->pid = reader_index(section, UINT32_MAX);
			one->size = 0;
		}
		one->size = PAGE_KIB * (uint32_t)get_step(section, one->size / PAGE_KIB, 0,
							  UINT32_MAX / PAGE_KIB);
	}
	*last = *list;
}

void vitals_decode(struct reader *section, struct span *span)
{
	struct last_values last = { 0 };

	vec_for_each(load, &span->loads) {
		get_gauges(section, &last, &load->vitals);
		get_residents(section, &last.residents, &load->vitals.residents);
		vitals_set_length(&load->vitals, load->end - load->start);
	}
}
