#include "pgo/line_profile.h"

void line_profile_init(struct line_profile *profile)
{
	*profile = (struct line_profile){ .instances.key_size = sizeof(struct instance),
					  .body.key_size = sizeof(struct body_key) };
	intern_add(&profile->instances, &(struct instance){ .caller = UINT32_MAX },
		   sizeof(struct instance));
	profile->failed = !vec_push(&profile->head_counts, 0);
}

void line_profile_free(struct line_profile *profile)
{
	intern_free(&profile->names);
	intern_free(&profile->instances);
	intern_free(&profile->body);
	vec_free(&profile->counts);
	vec_free(&profile->head_counts);
}

/* Clang packs the base discriminator and then a duplication factor, each in 1, 7 or 14 bits. */
static unsigned take_field(unsigned *packed)
{
	unsigned bits = *packed >> 1;
	bool is_absent = *packed & 1, is_long = bits & 0x20;

	*packed >>= is_absent ? 1 : is_long ? 14 : 7;
	return is_absent ? 0 : (bits & 0x1f) | (is_long ? bits >> 1 & 0xfe0 : 0);
}

static struct position position_of(const struct source_location *location, bool is_packed,
				   unsigned *copies)
{
	unsigned packed = is_packed ? location->discriminator : 0;
	struct position position = { (location->line - location->function_line) & 0xffff,
				     take_field(&packed) };

	*copies = take_field(&packed) ?: 1;
	return position;
}

static uint32_t add_instance(struct line_profile *profile, struct instance instance)
{
	uint32_t id = intern_add(&profile->instances, &instance, sizeof(instance));

	if (id == profile->head_counts.count && !vec_push(&profile->head_counts, 0))
		profile->failed = true;
	return id;
}

bool line_profile_add(struct line_profile *profile, const struct source_location *chain,
		      size_t length, bool is_packed, uint64_t count, bool is_entry)
{
	struct body_key key = { 0 };
	uint32_t outermost = 0;
	unsigned copies = 1;

	/* Line 0 marks code that the compiler merged from several places. */
	if (!length || !chain[0].line)
		return false;
	for (size_t i = 0; i < length; i++)
		if (!chain[i].function)
			return false;
	while (length--) {
		key.instance = add_instance(
			profile, (struct instance){ key.instance, key.position,
						    intern_add_string(&profile->names,
								      chain[length].function) });
		key.position = position_of(&chain[length], is_packed, &copies);
		outermost = outermost ?: key.instance;
	}

	uint32_t id = intern_add(&profile->body, &key, sizeof(key));

	profile->failed |= profile->names.failed || profile->instances.failed ||
			   profile->body.failed ||
			   (id == profile->counts.count && !vec_push(&profile->counts, 0));
	if (profile->failed)
		return false;
	/* One pass through an unrolled loop stands for several through the source. */
	profile->counts.items[id] = MAX(profile->counts.items[id], count * copies);
	if (is_entry)
		profile->head_counts.items[outermost] =
			MAX(profile->head_counts.items[outermost], count);
	return true;
}
