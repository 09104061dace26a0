/* GCC's AutoFDO file, as gcc/auto-profile.cc reads it. */
#include "pgo/writers.h"

#define TAG_SUMMARY 0xa8000000
#define TAG_NAMES 0xaa000000
#define TAG_FUNCTIONS 0xac000000
#define TAG_MODULES 0xae000000
#define TAG_WORKING_SETS 0xaf000000
#define WORKING_SETS 128
#define KIND_INDIRECT_CALL 7
#define NO_FILE UINT32_MAX

unsigned afdo_version_for(unsigned gcc_version)
{
	if (gcc_version <= 11)
		return 1;
	return gcc_version <= 15 ? 2 : 3;
}

static void put_word(struct buffer *out, uint32_t value)
{
	buffer_integer(out, value, 4);
}

static void put_counter(struct buffer *out, uint64_t value)
{
	buffer_integer(out, value, 8);
}

/* Version 1 measures in words, and pads. */
static void put_string(struct buffer *out, const char *text, unsigned version)
{
	size_t size = strlen(text) + 1;

	put_word(out, (uint32_t)(version == 1 ? howmany(size, 4) : size));
	buffer_bytes(out, text, size);
	if (version == 1)
		buffer_integer(out, 0, -size % 4);
}

/* GCC reads past the length without using it. */
static void begin_section(struct buffer *out, uint32_t tag)
{
	put_word(out, tag);
	put_word(out, 0);
}

static uint32_t count_children(const struct line_profile *profile, uint32_t parent,
			       enum node_kind kind)
{
	uint32_t count = 0;

	for_each_child(child, profile, parent) count +=
		line_profile_key(profile, child)->kind == kind;
	return count;
}

static int compare_descending(const void *left, const void *right)
{
	return COMPARE(*(const uint64_t *)right, *(const uint64_t *)left);
}

/* The counts of all lines, highest first, and how many of them have been taken so far. */
struct hottest_lines {
	VEC(uint64_t) counts;
	size_t taken;
	uint64_t sum, total, least;
};

static void hottest_lines_free(struct hottest_lines *lines)
{
	vec_free(&lines->counts);
}

static bool rank_lines(const struct line_profile *profile, struct hottest_lines *lines)
{
	if (!vec_reserve(&lines->counts, profile->nodes.count))
		return false;
	for (uint32_t id = 0; id < profile->nodes.count; id++)
		if (line_profile_key(profile, id)->kind == NODE_LINE)
			lines->counts.items[lines->counts.count++] = profile->nodes.items[id].count;
	vec_sort(&lines->counts, compare_descending);
	lines->total = profile->nodes.items[0].count;
	return true;
}

static void take_lines_up_to(struct hottest_lines *lines, double share)
{
	while (lines->taken < lines->counts.count &&
	       (double)lines->sum < (double)lines->total * share) {
		lines->least = lines->counts.items[lines->taken++];
		lines->sum += lines->least;
	}
}

/* For each share of the total, in millionths: the least count that it needs, and how many. */
static void put_summary(const struct line_profile *profile, struct buffer *out)
{
	static const uint32_t shares[] = { 10000,  100000, 200000, 300000, 400000, 500000,
					   600000, 700000, 800000, 900000, 950000, 990000,
					   999000, 999900, 999990, 999999 };
	CLEANUP(hottest_lines_free) struct hottest_lines lines = { 0 };
	uint64_t most_entries = 0;

	out->failed |= !rank_lines(profile, &lines);
	vec_for_each(node, &profile->nodes)
		most_entries = MAX(most_entries, node->entries);
	put_word(out, TAG_SUMMARY);
	put_counter(out, lines.total);
	put_counter(out, lines.counts.count ? lines.counts.items[0] : 0);
	put_counter(out, most_entries);
	put_counter(out, lines.counts.count);
	put_counter(out, count_children(profile, 0, NODE_INSTANCE));
	put_counter(out, ARRAY_SIZE(shares));
	for (size_t i = 0; i < ARRAY_SIZE(shares); i++) {
		take_lines_up_to(&lines, shares[i] / 1e6);
		put_word(out, shares[i]);
		put_counter(out, lines.least);
		put_counter(out, lines.taken);
	}
}

/* GCC 8 and older need this, to tell what is hot. The steps are equal, but the last is 99.9%. */
static void put_working_sets(const struct line_profile *profile, struct buffer *out)
{
	CLEANUP(hottest_lines_free) struct hottest_lines lines = { 0 };

	out->failed |= !rank_lines(profile, &lines);
	begin_section(out, TAG_WORKING_SETS);
	for (unsigned step = 1; step <= WORKING_SETS; step++) {
		take_lines_up_to(&lines, MIN((double)step / WORKING_SETS, 1023.0 / 1024));
		put_word(out, (uint32_t)lines.taken);
		put_counter(out, lines.least);
	}
}

static void put_names(const struct line_profile *profile, unsigned version, struct buffer *out)
{
	begin_section(out, TAG_NAMES);
	if (version >= 3)
		put_word(out, 0); /* file names; a function with none matches in any file */
	put_word(out, profile->names.count);
	for (uint32_t id = 0; id < profile->names.count; id++) {
		put_string(out, intern_key(&profile->names, id), version);
		if (version >= 3)
			put_word(out, NO_FILE);
	}
}

/* Children are sorted by kind, so the lines come before the inlined calls, as they must. */
static void put_instance(const struct line_profile *profile, uint32_t instance, struct buffer *out)
{
	put_word(out, line_profile_key(profile, instance)->name);
	put_word(out, count_children(profile, instance, NODE_LINE));
	put_word(out, count_children(profile, instance, NODE_INSTANCE));
	for_each_child(id, profile, instance)
	{
		const struct line_key *key = line_profile_key(profile, id);

		put_word(out, key->position.line_offset << 16 | key->position.discriminator);
		if (key->kind == NODE_INSTANCE) {
			put_instance(profile, id, out);
			continue;
		}
		put_word(out, count_children(profile, id, NODE_TARGET));
		put_counter(out, profile->nodes.items[id].count);
		for_each_child(target, profile, id)
		{
			put_word(out, KIND_INDIRECT_CALL);
			put_counter(out, line_profile_key(profile, target)->name);
			put_counter(out, profile->nodes.items[target].count);
		}
	}
}

void write_afdo(const struct line_profile *profile, unsigned version, struct buffer *out)
{
	put_word(out, AFDO_MAGIC);
	put_word(out, version);
	put_word(out, 0);
	if (version >= 3)
		put_summary(profile, out);
	put_names(profile, version, out);
	begin_section(out, TAG_FUNCTIONS);
	put_word(out, count_children(profile, 0, NODE_INSTANCE));
	for_each_child(id, profile, 0)
	{
		put_counter(out, profile->nodes.items[id].entries);
		if (version >= 3)
			put_counter(out, 0); /* when it first ran: unknown */
		put_instance(profile, id, out);
	}
	begin_section(out, TAG_MODULES);
	put_word(out, 0);
	if (version == 1)
		put_working_sets(profile, out);
}
