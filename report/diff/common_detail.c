#include "diff/common_detail.h"

/* Names that were saved lack those of stubs and of some assembly, and are still as good as all. */
#define NEGLIGIBLE_UNNAMED_PART 0.05

enum known_names {
	NAMES_NONE,
	NAMES_SOME, /* such as the exported ones */
	NAMES_ALL,
};

/* What one side knows of its file of some name. */
struct file_knowledge {
	const char *build_id; /* NULL if it has no such file */
	bool has_named, has_unnamed, has_all_symbols, has_dwarf, is_explained;
	enum entity_kind unnamed_kind;
	uint64_t weight, unnamed_weight;
};

struct function_key {
	uint32_t side, file, name;
};

struct survey {
	struct intern files, names, functions;
	struct file_knowledge *known[2]; /* by side, and then by file */
	struct buffer scratch;
};

void named_side_free(struct named_side *side)
{
	breakdown_free(&side->breakdown);
	free(side->details);
}

static void survey_free(struct survey *survey)
{
	intern_free(&survey->files);
	intern_free(&survey->names);
	intern_free(&survey->functions);
	free(survey->known[0]);
	free(survey->known[1]);
	buffer_free(&survey->scratch);
}

static bool is_named(const struct entity *entity)
{
	return entity->kind == ENTITY_CODE || entity->kind == ENTITY_KERNEL;
}

/* Where the kernel's addresses are hidden, its modules cannot be told from it. */
static const char *file_of(const struct breakdown *breakdown, const struct entity *entity)
{
	return entity->kind == ENTITY_KERNEL ? "[kernel]"
					     : breakdown_string(breakdown, entity->object);
}

static struct function_key key_of(struct survey *survey, const struct breakdown *breakdown,
				  const struct entity *entity, uint32_t side)
{
	struct function_key key = { .side = side };

	key.file = intern_add_string(&survey->files, file_of(breakdown, entity));
	key.name = intern_add_string(&survey->names, breakdown_string(breakdown, entity->name));
	return key;
}

static void survey_samples(struct survey *survey, const struct breakdown *breakdown, uint32_t side)
{
	for (uint32_t id = 0; id < breakdown->entities.count; id++) {
		const struct entity *entity = breakdown_entity(breakdown, id);

		if (!entity->object)
			continue;

		struct function_key key = key_of(survey, breakdown, entity, side);
		struct file_knowledge *file = &survey->known[side][key.file];

		intern_add(&survey->functions, &key, sizeof(key));
		file->build_id = breakdown_string(breakdown, entity->build_id);
		file->has_named |= is_named(entity);
		file->has_unnamed |= !is_named(entity);
		if (!is_named(entity))
			file->unnamed_kind = entity->kind;
	}
}

static void weigh_files(struct survey *survey, const struct breakdown *breakdown, uint32_t side)
{
	for (uint32_t id = 1; id < breakdown->nodes.count; id++) {
		const struct entity *entity =
			breakdown_entity(breakdown, breakdown_node(breakdown, id)->entity);
		uint64_t weight = breakdown_self(breakdown, id)->weight;

		if (!weight || !entity->object)
			continue;

		struct file_knowledge *file =
			&survey->known[side][key_of(survey, breakdown, entity, side).file];

		file->weight += weight;
		file->unnamed_weight += is_named(entity) ? 0 : weight;
	}
}

/* The samples show only a part of what a file can name. This opens none that they did not need. */
static void survey_files(struct survey *survey, const struct named_side *named, uint32_t side,
			 bool with_inlined)
{
	for (uint32_t id = 0; id < named->profile->objects.count; id++) {
		const char *name = object_short_name(&survey->scratch, named->profile, id);
		struct file_knowledge *file =
			&survey->known[side][intern_add_string(&survey->files, name)];

		/* No file can name an address that was hidden. */
		bool has_bare_addresses = file->has_unnamed && file->unnamed_kind == ENTITY_ADDRESS;

		if (!file->build_id || (!has_bare_addresses && !with_inlined))
			continue;

		struct binary *binary = symbolizer_binary(named->symbolizer, named->profile, id);

		file->has_all_symbols |=
			binary && has_bare_addresses && binary_has_all_symbols(binary);
		file->has_dwarf |= binary && with_inlined && binary_debug_info(binary);
	}
}

static enum known_names known_names(const struct file_knowledge *file)
{
	bool lacks_few =
		(double)file->unnamed_weight < NEGLIGIBLE_UNNAMED_PART * (double)file->weight;

	if (!file->has_unnamed || file->has_all_symbols || lacks_few)
		return NAMES_ALL;
	return file->has_named ? NAMES_SOME : NAMES_NONE;
}

/* One build gives both sides the same names, unless one got none of the kernel's or a JIT's. */
static bool may_know_less(const struct file_knowledge *other, const struct file_knowledge *own)
{
	if (other->has_unnamed && other->unnamed_kind == ENTITY_PLACE)
		return !other->has_named;
	return other->build_id && strcmp(own->build_id, other->build_id) != 0;
}

static struct entity_detail detail_of(struct survey *survey, const struct breakdown *breakdown,
				      const struct entity *entity, uint32_t side)
{
	struct entity_detail detail = { .kind = entity->kind, .file = file_of(breakdown, entity) };

	if (!entity->object)
		return detail;

	struct function_key on_other_side = key_of(survey, breakdown, entity, !side);
	const struct file_knowledge *own = &survey->known[side][on_other_side.file],
				    *other = &survey->known[!side][on_other_side.file];
	uint32_t found;

	if (!may_know_less(other, own))
		return detail;
	detail.hides_inlined = own->has_dwarf && !other->has_dwarf;
	if (known_names(other) < known_names(own) &&
	    !intern_find(&survey->functions, &on_other_side, sizeof(on_other_side), &found))
		detail.kind = other->unnamed_kind;
	return detail;
}

static bool choose_details(struct survey *survey, struct named_side sides[2], uint32_t side,
			   const struct notices *notices)
{
	const struct breakdown *breakdown = &sides[side].breakdown;

	sides[side].details = calloc(breakdown->entities.count + 1, sizeof(struct entity_detail));
	for (uint32_t id = 0; sides[side].details && id < breakdown->entities.count; id++) {
		const struct entity *entity = breakdown_entity(breakdown, id);
		struct entity_detail detail = detail_of(survey, breakdown, entity, side);
		bool loses_name = detail.kind != entity->kind;

		sides[side].details[id] = detail;
		if (!loses_name && !detail.hides_inlined)
			continue;

		uint32_t number = key_of(survey, breakdown, entity, side).file;
		struct file_knowledge *file = &survey->known[side][number];

		if (!file->is_explained)
			notice_graded(
				notices, GRAVITY_UTMOST,
				"%s: %s lacks %s, so neither side shows them%s", sides[!side].name,
				detail.file, loses_name ? "names" : "inlined calls",
				detail.kind == ENTITY_PLACE ? ""
							    : "; give that build with --debug-dir");
		file->is_explained = true;
	}
	return sides[side].details;
}

bool find_common_detail(struct named_side sides[2], bool with_inlined,
			const struct notices *notices)
{
	CLEANUP(survey_free)
	struct survey survey = { .functions.key_size = sizeof(struct function_key) };
	size_t most_files =
		(size_t)sides[0].profile->objects.count + sides[1].profile->objects.count;

	for (uint32_t side = 0; side < 2; side++) {
		survey.known[side] = calloc(most_files + 1, sizeof(struct file_knowledge));
		if (!survey.known[side])
			return false;
		survey_samples(&survey, &sides[side].breakdown, side);
		weigh_files(&survey, &sides[side].breakdown, side);
		survey_files(&survey, &sides[side], side, with_inlined);
	}
	return choose_details(&survey, sides, 0, notices) &&
	       choose_details(&survey, sides, 1, notices) && !survey.files.failed &&
	       !survey.names.failed && !survey.functions.failed;
}
