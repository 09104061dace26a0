#include <inttypes.h>

#include "pgo/writers.h"

static void write_body(const struct line_profile *profile, uint32_t instance, int depth,
		       struct buffer *out)
{
	const struct line_node *nodes = profile->nodes.items;

	for_each_child(id, profile, instance)
	{
		const struct line_key *key = line_profile_key(profile, id);

		buffer_printf(out, "%*s%" PRIu32 "%s%.0" PRIu32 ": ", depth, "",
			      key->position.line_offset, key->position.discriminator ? "." : "",
			      key->position.discriminator);
		if (key->kind == NODE_INSTANCE) {
			buffer_printf(out, "%s:%" PRIu64 "\n", line_profile_name(profile, id),
				      nodes[id].count);
			write_body(profile, id, depth + 1, out);
			continue;
		}
		buffer_printf(out, "%" PRIu64, nodes[id].count);
		for_each_child(target, profile, id)
			buffer_printf(out, " %s:%" PRIu64, line_profile_name(profile, target),
				      nodes[target].count);
		buffer_printf(out, "\n");
	}
}

void write_llvm_text(const struct line_profile *profile, struct buffer *out)
{
	for_each_child(id, profile, 0)
	{
		buffer_printf(out, "%s:%" PRIu64 ":%" PRIu64 "\n", line_profile_name(profile, id),
			      profile->nodes.items[id].count, profile->nodes.items[id].entries);
		write_body(profile, id, 1, out);
	}
}
