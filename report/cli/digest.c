#include "cli/digest.h"

#include "base/text.h"
#include "base/vec.h"
#include "cli/progress.h"

#define MAX_LINES 3
/* With "carom: " before it, a line has at most 120 bytes. */
#define MAX_LENGTH 113

struct held_notice {
	uint32_t text;
	double gravity;
};

static struct {
	struct intern texts;
	VEC(struct held_notice) held;
	bool is_verbose, is_printed;
} digest;

void digest_be_verbose(void)
{
	digest.is_verbose = true;
}

/* A notice starts with its fact, and goes on to causes and remedies, so it is cut between those. */
static size_t gist_length(const char *text, size_t room)
{
	static const char *const joints[] = { "; ", ", so ", ", because ", ", which ", " (" };
	size_t length = strcspn(text, "\n"), best = 0;

	if (length <= room)
		return length - (length && text[length - 1] == ':');
	for (size_t i = 0; i < ARRAY_SIZE(joints); i++) {
		for (const char *at = text; (at = strstr(at + 1, joints[i])) && at <= text + room;)
			best = MAX(best, (size_t)(at - text));
		if (best > room / 2)
			break;
	}
	/* A long path is better whole than cut. */
	return best ?: length;
}

static bool print_gist(const char *text, const char *ending)
{
	size_t length = gist_length(text, MAX_LENGTH - strlen(ending));

	text_print_message("%.*s%s", (int)length, text, ending);
	return text[length];
}

/* `has_more` says that something was left out already. */
static void print_last_gist(const char *text, size_t others, bool has_more)
{
	char ending[48] = "";

	if (others)
		snprintf(ending, sizeof(ending), " (-v: %zu more)", others);
	else if (has_more || text[gist_length(text, MAX_LENGTH)])
		text_copy(ending, sizeof(ending), " (-v: more)");
	print_gist(text, ending);
}

static void hold(UNUSED void *context, double gravity, const char *message)
{
	uint32_t count = digest.texts.count;

	if (intern_add_string(&digest.texts, message) != count && !digest.texts.failed)
		return;
	if (!digest.is_printed && !digest.texts.failed &&
	    vec_push(&digest.held, (struct held_notice){ count, gravity }))
		return;
	progress_clear();
	if (digest.is_verbose)
		text_print_message("%s", message);
	else
		print_last_gist(message, 0, false);
}

const struct notices digest_notices = { .receive_graded = hold };

static int compare_gravity(const void *left, const void *right)
{
	const struct held_notice *a = left, *b = right;

	return COMPARE(b->gravity, a->gravity) ?: COMPARE(a->text, b->text);
}

void digest_print(struct intern *all)
{
	size_t count = digest.held.count, shown = MIN(count, MAX_LINES);
	bool has_more = false;

	progress_clear();
	vec_sort(&digest.held, compare_gravity);
	for (size_t i = 0; i < count; i++) {
		const char *text = intern_key(&digest.texts, digest.held.items[i].text);

		if (all)
			intern_add_string(all, text);
		if (digest.is_verbose)
			text_print_message("%s", text);
		else if (i + 1 < shown)
			has_more |= print_gist(text, "");
		else if (i + 1 == shown)
			print_last_gist(text, count - shown, has_more);
	}
	vec_free(&digest.held);
	digest.is_printed = true;
}
