#include "view/cause_formats.h"

#include <inttypes.h>

#include "base/text.h"
#include "view/measure.h"

void wait_causes_free(struct wait_causes *causes)
{
	causes_free(&causes->holders);
	causes_free(&causes->wakers);
}

bool wait_causes_find(struct wait_causes *causes, const struct profile *profile,
		      int64_t longer_than, struct symbolizer *symbolizer)
{
	return causes_find(&causes->holders, profile, EVENT_HELD, longer_than, symbolizer) &&
	       causes_find(&causes->wakers, profile, EVENT_WOKEN, longer_than, symbolizer);
}

static void print_name(const char *before, const struct causes *causes, uint32_t string)
{
	CLEANUP(buffer_free) struct buffer scratch = { 0 };

	printf("%s%s", before, text_printable(&scratch, causes_string(causes, string), ""));
}

static void print_causes(const struct causes *causes, const char *title, const char *link,
			 size_t limit)
{
	if (!causes->all.count)
		return;
	printf("\n%14s %8s %8s  %s\n", "Time", "Waits", "Longest", title);
	for (size_t i = 0; i < MIN(causes->all.count, limit); i++) {
		const struct cause *cause = &causes->all.items[i];

		printf("%14s %8" PRIu64 " %8s", format_length(cause->amount.weight).text,
		       cause->amount.samples, format_length(cause->amount.longest).text);
		print_name("  ", causes, cause->waiter);
		print_name(link, causes, cause->thread);
		if (cause->doing)
			print_name(" in ", causes, cause->doing);
		putchar('\n');
	}
	if (causes->all.count > limit)
		printf("(%zu more; --all shows them)\n", causes->all.count - limit);
}

void wait_causes_print(const struct wait_causes *causes, size_t limit)
{
	print_causes(&causes->holders, "Who held the mutex", ", held by ", limit);
	print_causes(&causes->wakers, "Who woke it", ", woken by ", limit);
}

void waits_add_json(json_t *object, const char *event, struct amount amount)
{
	if (!event_is_wait(event))
		return;
	json_object_update_new(object, json_pack("{sI sf}", "waits", (json_int_t)amount.samples,
						 "longest_seconds", json_seconds(amount.longest)));
}

static json_t *causes_json(const struct causes *causes)
{
	json_t *list = json_array();

	vec_for_each(cause, &causes->all) {
		json_t *object = json_pack(
			"{so so so* sf}", "waiter", json_text(causes_string(causes, cause->waiter)),
			"thread", json_text(causes_string(causes, cause->thread)), "function",
			cause->doing ? json_text(causes_string(causes, cause->doing)) : NULL,
			"seconds", json_seconds(cause->amount.weight));

		waits_add_json(object, EVENT_WAIT, cause->amount);
		json_array_append_new(list, object);
	}
	return list;
}

void wait_causes_add_json(const struct wait_causes *causes, json_t *report)
{
	json_object_set_new(report, "holders", causes_json(&causes->holders));
	json_object_set_new(report, "wakers", causes_json(&causes->wakers));
}
