#include "cli/choices.h"

#define MAX_NAMES_SHOWN 12

void choices_free(struct choices *choices)
{
	intern_free(&choices->seen);
	buffer_free(&choices->text);
}

void choices_add(struct choices *choices, const char *name)
{
	uint32_t count = choices->seen.count;

	if (!name || !*name || count > MAX_NAMES_SHOWN)
		return;

	bool is_new = intern_add_string(&choices->seen, name) == count;

	if (is_new)
		buffer_printf(&choices->text, "%s%s", count ? ", " : "",
			      count < MAX_NAMES_SHOWN ? name : "...");
}

const char *choices_text(struct choices *choices)
{
	return choices->seen.count ? buffer_text(&choices->text) : NULL;
}
