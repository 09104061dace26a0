#include "timeline/overview.h"

void overview_free(struct overview *overview)
{
	vec_free(&overview->rows);
}

/* NULL without memory. */
static struct overview_row *row_for(struct overview *overview, const struct entry *entry)
{
	struct overview_row added = { .number = chart_row_number(&entry->load, overview->step),
				      .load.start = entry->load.start };

	for (size_t i = overview->rows.count; i--;)
		if (overview->rows.items[i].number == added.number)
			return &overview->rows.items[i];
	return vec_push(&overview->rows, added) ? &overview->rows.items[overview->rows.count - 1]
						: NULL;
}

static void add_entry(struct overview_row *row, const struct track *track,
		      const struct entry *entry)
{
	row->load.start = MIN(row->load.start, entry->load.start);
	row->load.busy += entry->load.busy;
	row->load.capacity += entry->load.capacity;
	row->boards += row->last_track != track;
	row->last_track = track;
	if (!row->busiest || entry->peak_percent > row->busiest->peak_percent) {
		row->busiest = entry;
		row->busiest_track = track;
	}
}

/* Stops early when there are too many rows. */
static bool fill(struct overview *overview, const struct chart *chart, size_t max_rows)
{
	overview->rows.count = 0;
	vec_for_each(track, &chart->tracks) {
		vec_for_each(entry, &track->entries) {
			if (entry->kind != ENTRY_LOAD)
				continue;

			struct overview_row *row = row_for(overview, entry);

			if (!row || overview->rows.count > max_rows)
				return row;
			add_entry(row, track, entry);
		}
	}
	return true;
}

static int compare_rows(const void *left, const void *right)
{
	const struct overview_row *a = left, *b = right;

	return COMPARE(a->number, b->number);
}

bool overview_make(struct overview *overview, const struct chart *chart, size_t max_rows)
{
	for (overview->step = chart->step; fill(overview, chart, max_rows);) {
		if (overview->rows.count <= max_rows) {
			vec_sort(&overview->rows, compare_rows);
			return true;
		}
		overview->step = chart_wider_step(overview->step, chart->step);
	}
	return false;
}
