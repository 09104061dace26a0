#include "store/lexicon.h"

void lexicon_free(struct lexicon *lexicon)
{
	profile_free(lexicon->tables);
	vec_free(&lexicon->first_successors);
	vec_free(&lexicon->successors);
	*lexicon = (struct lexicon){ 0 };
}

bool lexicon_begin(struct lexicon *lexicon)
{
	if (lexicon->tables)
		return !lexicon_failed(lexicon);
	lexicon->tables = profile_new();
	lexicon->failed = !lexicon->tables || !vec_push(&lexicon->first_successors, 0) ||
			  !vec_push(&lexicon->successors, (struct successor){ 0 });
	return !lexicon->failed;
}

bool lexicon_failed(const struct lexicon *lexicon)
{
	return lexicon->failed || (lexicon->tables && profile_failed(lexicon->tables));
}

size_t lexicon_bytes(const struct lexicon *lexicon)
{
	const struct profile *tables = lexicon->tables;

	if (!tables)
		return 0;
	return tables->strings.keys.count + tables->objects.keys.count +
	       (size_t)tables->frames.count * (sizeof(struct frame) + 3 * sizeof(uint32_t)) +
	       lexicon->successors.count * sizeof(struct successor);
}

static uint32_t *link_after(struct lexicon *lexicon, uint32_t caller, uint32_t successor)
{
	return successor ? &lexicon->successors.items[successor].next
			 : &lexicon->first_successors.items[caller];
}

static void put_next(struct lexicon *lexicon, struct lexicon_place *place, uint32_t successor)
{
	uint32_t *link = link_after(lexicon, place->caller, place->last);

	lexicon->successors.items[successor].next = *link;
	*link = successor;
	place->last = successor;
}

uint32_t lexicon_use(struct lexicon *lexicon, struct lexicon_place *place, uint32_t rank)
{
	uint32_t before = place->last, found = lexicon_next(lexicon, *place, before);

	while (found && --rank) {
		before = found;
		found = lexicon_next(lexicon, *place, before);
	}
	if (!found)
		return 0;
	if (found == lexicon->first_successors.items[place->caller])
		before = 0;
	*link_after(lexicon, place->caller, before) = lexicon->successors.items[found].next;
	put_next(lexicon, place, found);
	return lexicon->successors.items[found].frame;
}

uint32_t lexicon_remember(struct lexicon *lexicon, struct lexicon_place *place, struct frame frame)
{
	uint32_t id = profile_add_frame(lexicon->tables, frame);
	struct successor added = { .frame = id };

	if ((id == lexicon->first_successors.count && !vec_push(&lexicon->first_successors, 0)) ||
	    !vec_push(&lexicon->successors, added)) {
		lexicon->failed = true;
		return 0;
	}
	put_next(lexicon, place, (uint32_t)lexicon->successors.count - 1);
	return id;
}
