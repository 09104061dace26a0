#include "flame/slice_parts.h"

struct split_labels {
	uint32_t rest, slice;
};

static struct split_labels split(struct profile *profile, uint32_t id)
{
	struct split_labels result = { 0 };
	struct label rest[PROFILE_MAX_LABELS];
	size_t count, kept = 0;
	const struct label *labels = profile_labels(profile, id, &count);

	for (size_t i = 0; i < count; i++) {
		if (strcmp(profile_string(profile, labels[i].key), LABEL_SLICE))
			rest[kept++] = labels[i];
		else
			result.slice = (uint32_t)strtoul(profile_string(profile, labels[i].value),
							 NULL, 10);
	}
	result.rest = profile_add_labels(profile, rest, kept);
	return result;
}

bool slice_parts_take(struct buffer *parts, struct profile *profile, const char *event)
{
	uint32_t label_sets = profile->label_sets.count, wanted = UINT32_MAX;
	CLEANUP(freep) struct split_labels *splits = calloc(label_sets, sizeof(*splits));
	CLEANUP(freep) uint32_t *new_rows = calloc(profile->rows.count, sizeof(*new_rows));

	if (!splits || !new_rows)
		return false;
	intern_find(&profile->strings, event, strlen(event) + 1, &wanted);
	for (uint32_t id = 0; id < label_sets; id++)
		splits[id] = split(profile, id);

	CLEANUP(intern_free) struct intern rows = profile->rows;
	CLEANUP(freep) struct amount *amounts = profile->amounts.items;

	profile->rows = (struct intern){ .key_size = rows.key_size };
	memset(&profile->amounts, 0, sizeof(profile->amounts));
	for (uint32_t id = 0; id < rows.count; id++) {
		struct row row = *(const struct row *)intern_key(&rows, id);
		uint32_t slice = splits[row.labels].slice;

		row.labels = splits[row.labels].rest;
		new_rows[id] = profile_add_amount(profile, row, amounts[id]);
		if (row.event != wanted)
			continue;
		buffer_varint(parts, new_rows[id]);
		buffer_varint(parts, slice);
		buffer_varint(parts, amounts[id].samples);
		buffer_varint(parts, amounts[id].weight);
	}
	vec_for_each(timed, &profile->trace)
		timed->row = new_rows[timed->row];
	return !parts->failed && !profile_failed(profile);
}

bool slice_parts_next(struct reader *parts, struct slice_part *part)
{
	if (!parts->left)
		return false;
	*part = (struct slice_part){ .row = (uint32_t)reader_varint(parts) };
	part->slice = (uint32_t)reader_varint(parts);
	part->amount.samples = reader_varint(parts);
	part->amount.weight = reader_varint(parts);
	return true;
}
