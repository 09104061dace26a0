/* LLVM's text sample profile, which -fprofile-sample-use reads as it is. */
#include <inttypes.h>

#include "pgo/line_profile.h"

/* A line of an instance's body: a count, or an inlined call. */
struct item {
	uint64_t owner;
	struct position position;
	uint32_t callee; /* an instance, or 0 */
	uint64_t count;
};

struct items {
	VEC(struct item) all;
};

/* Backwards within an owner, because a search ends on its last item. */
static int compare_items(const void *left, const void *right)
{
	const struct item *a = left, *b = right;

	return COMPARE(a->owner, b->owner) ?: COMPARE(!!b->callee, !!a->callee) ?: (a->owner ? 0 : COMPARE(a->count, b->count)) ?:
	       COMPARE(b->position.line_offset, a->position.line_offset) ?:
	       COMPARE(b->position.discriminator, a->position.discriminator) ?: COMPARE(b->callee, a->callee);
}

static bool list_items(const struct line_profile *profile, struct items *items)
{
	CLEANUP(freep) uint64_t *totals = calloc(profile->instances.count, sizeof(*totals));

	if (!totals ||
	    !vec_reserve(&items->all, (size_t)profile->body.count + profile->instances.count))
		return false;
	for (uint32_t id = 0; id < profile->body.count; id++) {
		const struct body_key *key = intern_key(&profile->body, id);

		totals[key->instance] += profile->counts.items[id];
		items->all.items[items->all.count++] =
			(struct item){ key->instance, key->position, 0, profile->counts.items[id] };
	}
	for (uint32_t id = profile->instances.count - 1; id; id--) {
		const struct instance *instance = line_profile_instance(profile, id);

		totals[instance->caller] += totals[id];
		items->all.items[items->all.count++] =
			(struct item){ instance->caller, instance->call, id, totals[id] };
	}
	vec_sort(&items->all, compare_items);
	return true;
}

static void write_body(const struct line_profile *profile, const struct items *items,
		       uint32_t owner, int depth, struct buffer *out)
{
	const struct item *last = vec_floor(&items->all, owner, owner);

	for (size_t left = last ? (size_t)(last - items->all.items) + 1 : 0;
	     left && items->all.items[left - 1].owner == owner; left--) {
		const struct item *item = &items->all.items[left - 1];
		const char *name = intern_key(&profile->names,
					      line_profile_instance(profile, item->callee)->name);

		if (depth)
			buffer_printf(out, "%*s%" PRIu32 "%s%.0" PRIu32 ": ", depth, "",
				      item->position.line_offset,
				      item->position.discriminator ? "." : "",
				      item->position.discriminator);
		buffer_printf(out, "%s%s%" PRIu64, item->callee ? name : "",
			      item->callee ? ":" : "", item->count);
		if (!depth)
			buffer_printf(out, ":%" PRIu64, profile->head_counts.items[item->callee]);
		buffer_printf(out, "\n");
		if (item->callee)
			write_body(profile, items, item->callee, depth + 1, out);
	}
}

void line_profile_write_llvm(const struct line_profile *profile, struct buffer *out)
{
	struct items items = { 0 };

	if (list_items(profile, &items))
		write_body(profile, &items, 0, 0, out);
	else
		out->failed = true;
	vec_free(&items.all);
}
