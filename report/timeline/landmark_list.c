#include "timeline/landmark_list.h"

#include <inttypes.h>

#include "base/quantity.h"
#include "base/text.h"
#include "view/json_output.h"

static const struct {
	const char *key, *text;
} endings[ENDING_COUNT] = {
	[ENDING_IN_ORDER] = { "in-order", "in order" },
	[ENDING_UNKNOWN] = { "unknown", "in an unknown way" },
	[ENDING_WATCHDOG] = { "watchdog", "by the watchdog" },
	[ENDING_PANIC] = { "panic", "by a kernel panic" },
};

void landmark_list_free(struct landmark_list *list)
{
	vec_free(&list->boots);
	vec_free(&list->snapshots);
}

static bool add_boot(struct landmark_list *list, const struct landmarks *all,
		     const struct track *track, const struct entry *last)
{
	const struct landmark *found = landmarks_ending(all, track->board, last->boot);
	struct ended_boot boot = { track->board, last->boot, last->load.end, ENDING_UNKNOWN };

	/* A service that was stopped, and then started again, has said nothing of the end. */
	if (found && span_wall_end(&found->span) + SECOND >= last->load.end) {
		boot.ending = found->span.ending;
		boot.last_seen = span_wall_end(&found->span);
	}
	return vec_push(&list->boots, boot);
}

static bool add_boots(struct landmark_list *list, const struct landmarks *all,
		      const struct track *track)
{
	const struct entry *last = NULL;

	vec_for_each(entry, &track->entries) {
		if (entry->kind != ENTRY_LOAD)
			continue;
		if (last && last->boot && last->boot != entry->boot &&
		    !add_boot(list, all, track, last))
			return false;
		last = entry;
	}
	return !last || !last->boot || add_boot(list, all, track, last);
}

bool landmark_list_make(struct landmark_list *list, const struct chart *chart, struct input *input,
			struct error *error)
{
	CLEANUP(landmarks_free) struct landmarks all = { 0 };
	CLEANUP(landmarks_free) struct landmarks selected = { 0 };
	bool has_boots = input->set.catalog.boots.count > 1;
	struct store_query everything = STORE_QUERY_ALL;

	everything.boots.counts_from_now = input->query.boots.counts_from_now;
	list->has_many_boards = chart->tracks.count > 1;
	if ((has_boots && !landmarks_read(&input->set, &everything, &all, error)) ||
	    !landmarks_read(&input->set, &input->query, &selected, error))
		return false;
	vec_for_each(track, &chart->tracks)
		if (!add_boots(list, &all, track))
			return fail_memory(error);
	vec_for_each(landmark, &selected.all)
		if (landmark_is_snapshot(landmark) && !vec_push(&list->snapshots, *landmark))
			return fail_memory(error);
	return true;
}

static void print_board(const struct landmark_list *list, const char *board)
{
	CLEANUP(buffer_free) struct buffer scratch = { 0 };

	if (list->has_many_boards)
		printf(" (%s)", text_printable(&scratch, board, ""));
	putchar('\n');
}

void landmark_list_print(const struct landmark_list *list)
{
	CLEANUP(buffer_free) struct buffer scratch = { 0 };

	if (list->boots.count)
		putchar('\n');
	vec_for_each(boot, &list->boots) {
		printf("Boot %d was last seen at %s, and ended %s", boot->number,
		       format_time(boot->last_seen).text, endings[boot->ending].text);
		print_board(list, boot->board);
	}
	if (list->snapshots.count)
		puts("\nSnapshots, for --snapshot NUMBER or NAME:");
	vec_for_each(snapshot, &list->snapshots) {
		const struct span *span = &snapshot->span;

		printf("%4" PRIu32 "  %s  %7s  %s", span->snapshot.number,
		       format_time(span_wall_end(span)).text,
		       format_duration(span->end - span->start).text,
		       text_printable(&scratch, span->snapshot.name, ""));
		if (*span->snapshot.cause)
			printf(": %s", text_printable(&scratch, span->snapshot.cause, ""));
		print_board(list, span->board);
	}
}

static double seconds(int64_t ns)
{
	int64_t milliseconds = ns / MILLISECOND;

	return (double)milliseconds / 1000;
}

static json_t *snapshot_json(const struct landmark *snapshot)
{
	const struct span *span = &snapshot->span;

	return json_pack("{sI so so so si sf sf}", "number", (json_int_t)span->snapshot.number,
			 "name", json_text(span->snapshot.name), "cause",
			 *span->snapshot.cause ? json_text(span->snapshot.cause) : json_null(),
			 "board", json_text(span->board), "boot", snapshot->boot, "start",
			 seconds(span_wall_start(span)), "end", seconds(span_wall_end(span)));
}

json_t *landmark_list_json(const struct landmark_list *list)
{
	json_t *boots = json_array(), *snapshots = json_array();
	bool ok = true;

	vec_for_each(boot, &list->boots)
		ok &= !json_array_append_new(
			boots, json_pack("{so si sf ss}", "board", json_text(boot->board), "boot",
					 boot->number, "last_seen", seconds(boot->last_seen),
					 "ending", endings[boot->ending].key));
	vec_for_each(snapshot, &list->snapshots)
		ok &= !json_array_append_new(snapshots, snapshot_json(snapshot));

	json_t *object = json_pack("{so so}", "boots", boots, "snapshots", snapshots);

	if (ok)
		return object;
	json_decref(object);
	return NULL;
}
