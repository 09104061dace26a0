#include "profile/span.h"

#include <ctype.h>
#include <string.h>

#include "base/clock.h"
#include "base/file.h"
#include "base/text.h"
#include "profile/merge.h"

/* Of all cores, in percent. */
#define LIKE_LOAD_DISTANCE 15

void span_free(struct span *span)
{
	vec_free(&span->loads);
	vec_free(&span->phases);
}

void span_identify_machine(struct span *span)
{
	char uuid[64];
	size_t digits = 0;

	gethostname(span->board, sizeof(span->board) - 1);
	file_read_line(uuid, sizeof(uuid), "/proc/sys/kernel/random/boot_id");
	memset(span->boot_id, 0, sizeof(span->boot_id));
	for (const char *next = uuid; *next && digits < 2 * sizeof(span->boot_id); next++) {
		if (isxdigit((unsigned char)*next)) {
			uint8_t *byte = &span->boot_id[digits++ / 2];

			*byte = (uint8_t)(*byte << 4 | strtoul((char[]){ *next, 0 }, NULL, 16));
		}
	}
}

bool span_same_boot(const struct span *left, const struct span *right)
{
	return !memcmp(left->boot_id, right->boot_id, sizeof(left->boot_id));
}

bool span_same_clock(int64_t offset, int64_t other)
{
	return offset < other + MINUTE && other < offset + MINUTE;
}

struct span span_outline(const struct span *span)
{
	struct span outline = *span;

	memset(&outline.loads, 0, sizeof(outline.loads));
	memset(&outline.phases, 0, sizeof(outline.phases));
	return outline;
}

bool span_extend(struct span *span, const struct span *later)
{
	span->end = later->end;
	span->wall_offset = later->wall_offset;
	vec_for_each(load, &later->loads) {
		size_t count = span->loads.count;

		if (count && (span->loads.items[count - 1].start + span->wall_offset) / MINUTE ==
				     (load->start + span->wall_offset) / MINUTE)
			load_add(&span->loads.items[count - 1], load);
		else if (!vec_push(&span->loads, *load))
			return false;
	}
	return true;
}

static bool are_alike(const struct load *earlier, const struct load *later)
{
	double step = 100 * (double)later->busy / (double)MAX(later->capacity, 1) -
		      100 * (double)earlier->busy / (double)MAX(earlier->capacity, 1);

	return later->start - earlier->end < SECOND && MAX(step, -step) < LIKE_LOAD_DISTANCE;
}

void span_join_like_loads(struct span *span, int64_t length)
{
	struct load *loads = span->loads.items;
	size_t kept = 0;

	vec_for_each(load, &span->loads) {
		struct load *last = kept ? &loads[kept - 1] : NULL;

		if (last && are_alike(last, load) &&
		    (last->start + span->wall_offset) / length ==
			    (load->start + span->wall_offset) / length)
			load_add(last, load);
		else
			loads[kept++] = *load;
	}
	span->loads.count = kept;
}

static int64_t stretch_of(const struct span *span, size_t load, int64_t length)
{
	return (span->loads.items[load].start + span->wall_offset) / length;
}

void span_share_vitals(struct span *span, int64_t length)
{
	struct load *loads = span->loads.items;

	for (size_t first = 0, end = 0; first < span->loads.count;) {
		struct vitals shared = { 0 };

		while (end < span->loads.count &&
		       stretch_of(span, end, length) == stretch_of(span, first, length))
			vitals_add(&shared, &loads[end++].vitals);
		for (; first < end; first++) {
			loads[first].vitals = shared;
			vitals_set_length(&loads[first].vitals,
					  loads[first].end - loads[first].start);
		}
	}
}

bool span_add_phase_time(struct span *span, const char *name, int64_t time)
{
	struct phase_time added = { .time = time };

	vec_for_each(phase, &span->phases) {
		if (!strcmp(phase->name, name)) {
			phase->time = MIN(phase->time + time, INT64_MAX / 4);
			return true;
		}
	}
	text_copy(added.name, sizeof(added.name), name);
	return vec_push(&span->phases, added);
}

double span_part_in_phases(const struct span *span, const char *patterns)
{
	double all = 0, matching = 0;

	if (!span->phases.count)
		return selection_matches(patterns, span->phase);
	vec_for_each(phase, &span->phases) {
		double time = (double)MAX(phase->time, 1);

		all += time;
		matching += selection_matches(patterns, phase->name) ? time : 0;
	}
	return matching / all;
}

/* Keeps the list sorted; the smallest falls off its end. */
static void add_consumer(struct load *load, const char *process, uint64_t busy)
{
	struct consumer *list = load->consumers, added = { .busy = busy };
	size_t at = 0;

	text_copy(added.process, sizeof(added.process), process);
	while (at < load->consumer_count && strcmp(list[at].process, added.process))
		at++;
	if (at < load->consumer_count)
		added.busy += list[at].busy;
	else if (at < LOAD_MAX_CONSUMERS)
		load->consumer_count++;
	else if (list[--at].busy >= busy)
		return;
	for (; at && list[at - 1].busy < added.busy; at--)
		list[at] = list[at - 1];
	list[at] = added;
}

void load_add(struct load *sum, const struct load *load)
{
	sum->end = load->end;
	sum->busy += load->busy;
	sum->capacity += load->capacity;
	vitals_add(&sum->vitals, &load->vitals);
	for (size_t i = 0; i < load->consumer_count; i++)
		add_consumer(sum, load->consumers[i].process, load->consumers[i].busy);
}

void load_find_consumers(struct load *load, const struct profile *profile)
{
	CLEANUP(freep) uint64_t *by_name = calloc(profile->strings.count, sizeof(*by_name));
	const char *event = profile_main_event(profile);
	uint64_t total = 0;
	uint32_t name;

	load->consumer_count = 0;
	for (uint32_t id = 0; by_name && id < profile->rows.count; id++) {
		const struct row *row = profile_row(profile, id);
		const char *process = profile_label(profile, row->labels, LABEL_PROCESS);

		if (process && !strcmp(profile_string(profile, row->event), event) &&
		    intern_find(&profile->strings, process, strlen(process) + 1, &name)) {
			by_name[name] += profile->amounts.items[id].weight;
			total += profile->amounts.items[id].weight;
		}
	}
	for (name = 0; total && name < profile->strings.count; name++)
		if (by_name[name])
			add_consumer(load, profile_string(profile, name),
				     (uint64_t)((double)load->busy * by_name[name] / total));
}
