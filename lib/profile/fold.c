#include "profile/fold.h"

#include "profile/merge.h"
#include "profile/waits.h"

/* Threads give way until they have this many times fewer names than the next label. */
#define THREAD_DISADVANTAGE 64
#define ROUNDED_CAVEAT \
	"a roll-up rounded the lengths of waits down to one or two digits; their times are exact"

struct value {
	uint32_t string;
	uint64_t samples;
};

/* Fills `values`, which has room for every string, and returns how many that key has. */
static size_t list_values(const struct profile *profile, uint32_t key, struct value *values)
{
	size_t count = 0, label_count;

	memset(values, 0, profile->strings.count * sizeof(*values));
	for (uint32_t id = 0; id < profile->rows.count; id++) {
		const struct label *labels =
			profile_labels(profile, profile_row(profile, id)->labels, &label_count);

		for (size_t i = 0; i < label_count; i++)
			if (labels[i].key == key)
				values[labels[i].value].samples +=
					MAX(profile->amounts.items[id].samples, 1);
	}
	for (uint32_t string = 0; string < profile->strings.count; string++)
		if (values[string].samples &&
		    strcmp(profile_string(profile, string), LABEL_OTHERS) != 0)
			values[count++] = (struct value){ string, values[string].samples };
	return count;
}

/* The label to fold next, or NULL if none has a value to spare. */
static const char *widest_key(const struct profile *profile, struct value *values, uint32_t *key)
{
	static const char *const keys[] = { LABEL_THREAD, LABEL_PROCESS, LABEL_PHASE, LABEL_UNIT,
					    LABEL_CPU };
	const char *widest = NULL;
	size_t most = 0;

	for (size_t i = 0; i < ARRAY_SIZE(keys); i++) {
		uint32_t id;

		if (!intern_find(&profile->strings, keys[i], strlen(keys[i]) + 1, &id))
			continue;

		size_t count = list_values(profile, id, values) * (i ? 1 : THREAD_DISADVANTAGE);

		if (count > most) {
			most = count;
			widest = keys[i];
			*key = id;
		}
	}
	return widest;
}

static int compare_values(const void *left, const void *right)
{
	const struct value *a = left, *b = right;

	return COMPARE(b->samples, a->samples) ?: COMPARE(a->string, b->string);
}

static bool replace_with_copy(struct profile **profile, const struct merge_options *options)
{
	struct profile *copy = profile_copy(*profile, options);

	if (!copy)
		return false;
	profile_free(*profile);
	*profile = copy;
	return true;
}

/* A name is worth more than a length's last digits. */
static bool round_lengths(struct profile **profile, size_t max_sets)
{
	for (unsigned digits = 2; digits && (*profile)->label_sets.count > max_sets; digits--) {
		if (!profile_fact_sum(*profile, FACT_WAITS))
			break;
		if (!replace_with_copy(profile, &(struct merge_options){ .length_digits = digits }))
			return false;
		if (!profile_has_fact(*profile, FACT_CAVEAT, ROUNDED_CAVEAT))
			profile_add_fact(*profile, FACT_CAVEAT, ROUNDED_CAVEAT,
					 profile_fact_sum(*profile, FACT_DURATION));
	}
	return true;
}

bool profile_fold_labels(struct profile **profile, size_t max_sets)
{
	if (!round_lengths(profile, max_sets))
		return false;
	while ((*profile)->label_sets.count > max_sets) {
		CLEANUP(freep)
		struct value *values = calloc((*profile)->strings.count, sizeof(*values));
		CLEANUP(freep)
		bool *is_folded = calloc((*profile)->strings.count, sizeof(*is_folded));
		struct merge_options options = { .is_folded = is_folded };
		uint32_t key = 0;

		if (!values || !is_folded)
			return false;
		options.folded_key = widest_key(*profile, values, &key);
		if (!options.folded_key)
			break;

		size_t count = list_values(*profile, key, values);

		qsort(values, count, sizeof(*values), compare_values);
		for (size_t i = count / 2; i < count; i++)
			is_folded[values[i].string] = true;
		if (!replace_with_copy(profile, &options))
			return false;
	}
	return true;
}
