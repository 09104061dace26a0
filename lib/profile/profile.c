#include "profile/profile.h"

#include "profile/waits.h"

#include <string.h>

_Static_assert(sizeof(struct object) == 15 + sizeof(struct build_id), "keys have no padding");
_Static_assert(sizeof(struct frame) == 16, "keys have no padding");

struct profile *profile_new(void)
{
	CLEANUP(profile_freep) struct profile *profile = calloc(1, sizeof(*profile));

	if (!profile)
		return NULL;
	profile->objects.key_size = sizeof(struct object);
	profile->frames.key_size = sizeof(struct frame);
	profile->stacks.key_size = sizeof(struct stack);
	profile->rows.key_size = sizeof(struct row);
	profile->facts.key_size = sizeof(struct label);
	profile->symbols.key_size = sizeof(struct saved_symbol);

	profile_add_object(profile, "", (struct object){ .kind = OBJECT_UNKNOWN });
	profile_add_frame(profile, (struct frame){ 0 });
	/* The empty stack gets a key that no real one can have. */
	profile_add_stack(profile, UINT32_MAX, 0);
	profile_add_labels(profile, NULL, 0);
	return profile_failed(profile) ? NULL : TAKE(profile);
}

void profile_free(struct profile *profile)
{
	if (!profile)
		return;
	intern_free(&profile->strings);
	intern_free(&profile->objects);
	intern_free(&profile->frames);
	intern_free(&profile->stacks);
	intern_free(&profile->label_sets);
	intern_free(&profile->rows);
	intern_free(&profile->facts);
	intern_free(&profile->symbols);
	vec_free(&profile->amounts);
	vec_free(&profile->fact_numbers);
	vec_free(&profile->trace);
	free(profile);
}

bool profile_failed(const struct profile *profile)
{
	return profile->failed || profile->strings.failed || profile->objects.failed ||
	       profile->frames.failed || profile->stacks.failed || profile->label_sets.failed ||
	       profile->rows.failed || profile->facts.failed || profile->symbols.failed;
}

size_t profile_entries(const struct profile *profile)
{
	return (size_t)profile->strings.count + profile->frames.count + profile->stacks.count +
	       profile->label_sets.count + profile->rows.count + profile->trace.count / 4;
}

uint32_t profile_add_string(struct profile *profile, const char *text)
{
	return intern_add_string(&profile->strings, text);
}

uint32_t profile_add_object(struct profile *profile, const char *path, struct object object)
{
	struct build_id *identity = &object.identity;

	object.path = profile_add_string(profile, path);
	if (!identity->size)
		object.identity_kind = IDENTITY_NONE;
	memset(identity->bytes + identity->size, 0, sizeof(identity->bytes) - identity->size);
	return intern_add(&profile->objects, &object, sizeof(object));
}

void profile_add_symbol(struct profile *profile, struct saved_symbol symbol)
{
	intern_add(&profile->symbols, &symbol, sizeof(symbol));
}

uint32_t profile_add_frame(struct profile *profile, struct frame frame)
{
	return intern_add(&profile->frames, &frame, sizeof(frame));
}

uint32_t profile_add_stack(struct profile *profile, uint32_t caller, uint32_t frame)
{
	struct stack stack = { caller, frame };

	return intern_add(&profile->stacks, &stack, sizeof(stack));
}

uint32_t profile_add_gap(struct profile *profile)
{
	uint32_t object =
		profile_add_object(profile, "[gap]", (struct object){ .kind = OBJECT_GAP });

	return profile_add_frame(profile, (struct frame){ .object = object });
}

uint32_t profile_add_cut(struct profile *profile, enum cut_reason reason)
{
	struct frame root = {
		.object = profile_add_object(profile, "", (struct object){ .kind = OBJECT_CUT }),
		.offset = reason,
	};

	return profile_add_stack(profile, 0, profile_add_frame(profile, root));
}

uint32_t profile_add_labels(struct profile *profile, struct label *labels, size_t count)
{
	/* An insertion sort, because sets are tiny and mostly sorted already. */
	for (size_t sorted = 1; sorted < count; sorted++) {
		struct label label = labels[sorted];
		size_t at = sorted;

		for (; at && labels[at - 1].key > label.key; at--)
			labels[at] = labels[at - 1];
		labels[at] = label;
	}
	return intern_add(&profile->label_sets, labels, count * sizeof(*labels));
}

struct label profile_make_label(struct profile *profile, const char *key, const char *value)
{
	uint32_t key_id = profile_add_string(profile, key);

	return (struct label){ key_id, profile_add_string(profile, value) };
}

uint32_t profile_add_amount(struct profile *profile, struct row row, struct amount amount)
{
	if (!vec_reserve(&profile->amounts, profile->amounts.count + 1))
		profile->failed = true;
	if (profile_failed(profile))
		return 0;

	uint32_t id = intern_add(&profile->rows, &row, sizeof(row));

	if (profile->rows.failed)
		return 0;
	if (id == profile->amounts.count)
		profile->amounts.items[profile->amounts.count++] = amount;
	else
		amount_add(&profile->amounts.items[id], amount);
	return id;
}

void profile_add_fact(struct profile *profile, const char *key, const char *text, uint64_t number)
{
	struct label fact = profile_make_label(profile, key, text);

	if (!vec_reserve(&profile->fact_numbers, profile->fact_numbers.count + 1))
		profile->failed = true;
	if (profile_failed(profile))
		return;

	uint32_t id = intern_add(&profile->facts, &fact, sizeof(fact));

	if (profile->facts.failed)
		return;
	if (id == profile->fact_numbers.count)
		profile->fact_numbers.items[profile->fact_numbers.count++] = number;
	else
		profile->fact_numbers.items[id] += number;
}

const struct label *profile_labels(const struct profile *profile, uint32_t id, size_t *count)
{
	*count = intern_key_size(&profile->label_sets, id) / sizeof(struct label);
	return intern_key(&profile->label_sets, id);
}

const char *profile_label(const struct profile *profile, uint32_t labels, const char *key)
{
	size_t count;
	const struct label *set = profile_labels(profile, labels, &count);

	for (size_t i = 0; i < count; i++)
		if (!strcmp(profile_string(profile, set[i].key), key))
			return profile_string(profile, set[i].value);
	return NULL;
}

bool profile_next_fact(const struct profile *profile, const char *key, uint32_t *cursor,
		       struct fact *fact)
{
	while (*cursor < profile->facts.count) {
		const struct label *names = intern_key(&profile->facts, *cursor);

		*fact = (struct fact){ profile_string(profile, names->key),
				       profile_string(profile, names->value),
				       profile->fact_numbers.items[(*cursor)++] };
		if (!key || !strcmp(fact->key, key))
			return true;
	}
	return false;
}

uint64_t profile_fact_sum(const struct profile *profile, const char *key)
{
	uint64_t sum = 0;
	struct fact fact;

	for (uint32_t cursor = 0; profile_next_fact(profile, key, &cursor, &fact);)
		sum += fact.number;
	return sum;
}

bool profile_has_fact(const struct profile *profile, const char *key, const char *text)
{
	struct fact fact;

	for (uint32_t cursor = 0; profile_next_fact(profile, key, &cursor, &fact);)
		if (!strcmp(fact.text, text))
			return true;
	return false;
}

struct amount profile_total(const struct profile *profile, const char *event)
{
	struct amount total = { 0 };
	uint32_t last = UINT32_MAX;
	bool is_counted = false;

	for (uint32_t id = 0; id < profile->rows.count; id++) {
		uint32_t name = profile_row(profile, id)->event;

		if (name != last)
			is_counted = event ? !strcmp(profile_string(profile, name), event)
					   : !event_is_time(profile_string(profile, name));
		last = name;
		if (is_counted)
			amount_add(&total, profile->amounts.items[id]);
	}
	return total;
}

const char *profile_main_event(const struct profile *profile)
{
	struct fact fact, best = { .text = "" };
	bool best_has_samples = false;

	for (uint32_t cursor = 0; profile_next_fact(profile, FACT_EVENT, &cursor, &fact);) {
		bool has_samples = profile_total(profile, fact.text).samples;

		if (has_samples != best_has_samples ? has_samples : fact.number >= best.number) {
			best = fact;
			best_has_samples = has_samples;
		}
	}
	return best.text;
}

struct amount amount_thinned(uint64_t samples, uint64_t weight, uint64_t real)
{
	struct amount amount = amount_of(samples, weight);

	if (real && real < samples && samples <= UINT32_MAX)
		amount.thinning = samples * samples / real - samples;
	return amount;
}

double amount_real_samples(struct amount amount)
{
	double samples = (double)amount.samples;

	return amount.thinning ? samples * samples / (samples + (double)amount.thinning) : samples;
}
