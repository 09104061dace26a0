#include "timeline/chart.h"

#include "base/clock.h"
#include "base/text.h"
#include "cli/scan.h"
#include "view/vitals_summary.h"

#define MIN_GAP SECOND

/* What is needed of a track only while it grows. */
struct pen {
	struct span last; /* without loads; `end` is that of the last load, selected or not */
	bool has_rebooted, is_row_open;
	int64_t row_number;
	/* Of the open row. Keeping only the largest so far would hide one that starts late. */
	struct intern processes;
	VEC(uint64_t) busy;
	struct growth growth;
};

struct builder {
	struct chart *chart;
	struct input *input;
	VEC(struct pen) pens; /* by track */
	struct intern boards;
	VEC(int64_t) recorded; /* by board */
	int32_t boot;	       /* of the interval at hand */
	bool has_selected_samples, failed;
};

void chart_free(struct chart *chart)
{
	vec_for_each(track, &chart->tracks)
		vec_free(&track->entries);
	vec_free(&chart->tracks);
}

static void builder_free(struct builder *builder)
{
	vec_for_each(pen, &builder->pens) {
		intern_free(&pen->processes);
		vec_free(&pen->busy);
		growth_free(&pen->growth);
	}
	vec_free(&builder->pens);
	intern_free(&builder->boards);
	vec_free(&builder->recorded);
}

static bool is_in_period(const struct store_query *query, const struct span *span,
			 const struct load *load)
{
	return load->capacity && load->end + span->wall_offset > query->since &&
	       load->start + span->wall_offset < query->until;
}

/* The first pass finds the boards, and how much there is of each. */
static bool survey(void *context, struct segment_cursor *cursor, struct error *error)
{
	struct builder *builder = context;
	const struct span *span = &cursor->span;
	uint32_t board = intern_add_string(&builder->boards, span->board);

	if (builder->boards.failed ||
	    (board == builder->recorded.count &&
	     !(vec_push(&builder->recorded, 0) && vec_push(&builder->pens, (struct pen){ 0 }) &&
	       vec_push(&builder->chart->tracks, (struct track){ 0 }))))
		return fail_memory(error);
	text_copy(builder->chart->tracks.items[board].board, SPAN_NAME_SIZE, span->board);
	vec_for_each(load, &span->loads) {
		if (!is_in_period(&builder->input->query, span, load))
			continue;
		builder->recorded.items[board] += load->end - load->start;
		/* A longer one is of minutes that were alike. */
		builder->chart->resolution =
			MAX(builder->chart->resolution,
			    MIN(load->end - load->start, MINUTE + 10 * SECOND));
	}
	return true;
}

static const int64_t steps[] = {
	100 * MILLISECOND, 200 * MILLISECOND, 500 * MILLISECOND, SECOND,      2 * SECOND,
	5 * SECOND,	   10 * SECOND,	      30 * SECOND,	 MINUTE,      2 * MINUTE,
	5 * MINUTE,	   10 * MINUTE,	      15 * MINUTE,	 30 * MINUTE, HOUR,
	2 * HOUR,	   3 * HOUR,	      6 * HOUR,		 12 * HOUR,   DAY,
	2 * DAY,	   7 * DAY,	      14 * DAY,		 28 * DAY,
};

int64_t chart_wider_step(int64_t step, int64_t unit)
{
	for (size_t i = 0; i < ARRAY_SIZE(steps); i++)
		if (steps[i] > step && steps[i] % unit == 0)
			return steps[i];
	return 2 * step;
}

static int64_t choose_step(const struct builder *builder, unsigned rows)
{
	/* A load is always a little longer than it was meant to be. */
	int64_t least = builder->chart->resolution / 4 * 3;
	size_t i = 0;

	vec_for_each(recorded, &builder->recorded)
		least = MAX(least, *recorded / rows);
	while (i + 1 < ARRAY_SIZE(steps) && steps[i] < least)
		i++;
	return steps[i];
}

static void close_row(struct track *track, struct pen *pen)
{
	if (!pen->is_row_open)
		return;

	struct entry *row = &track->entries.items[track->entries.count - 1];

	for (uint32_t id = 0; id < pen->busy.count; id++) {
		struct load one = { .end = row->load.end,
				    .consumer_count = 1,
				    .consumers[0].busy = pen->busy.items[id] };

		text_copy(one.consumers[0].process, sizeof(one.consumers[0].process),
			  intern_key(&pen->processes, id));
		load_add(&row->load, &one);
	}
	row->peak_percent = MAX(row->peak_percent, load_percent(&row->load, row->load.busy));
	intern_free(&pen->processes);
	pen->busy.count = 0;
	pen->is_row_open = false;
}

static const char *phase_of(const struct span *span)
{
	return span->phases.count ? "[many, rolled up]" : span->phase;
}

static void add_entry(struct builder *builder, uint32_t board, enum entry_kind kind,
		      const struct span *span, int64_t start, int64_t end)
{
	struct track *track = &builder->chart->tracks.items[board];
	struct pen *pen = &builder->pens.items[board];
	struct entry entry = { .kind = kind,
			       .boot = builder->boot,
			       .load = { .start = start, .end = end } };

	close_row(track, pen);
	text_copy(entry.phase, sizeof(entry.phase), phase_of(span));
	builder->failed |= !vec_push(&track->entries, entry);
	pen->is_row_open = kind == ENTRY_LOAD && !builder->failed;
}

static void add_breaks(struct builder *builder, uint32_t board, const struct span *span,
		       const struct load *load)
{
	struct track *track = &builder->chart->tracks.items[board];
	struct pen *pen = &builder->pens.items[board];
	int64_t before = pen->last.end + pen->last.wall_offset;
	int64_t start = load->start + span->wall_offset;

	if (track->entries.count && pen->has_rebooted)
		add_entry(builder, board, ENTRY_REBOOT, span, before, start);
	else if (track->entries.count && load->start - pen->last.end >= MIN_GAP)
		add_entry(builder, board, ENTRY_GAP, span, before, start);
	else if (load->start < pen->last.end)
		close_row(track, pen); /* stores that overlap, or were named out of order */
	if (strcmp(pen->last.phase, phase_of(span)) && (track->entries.count || *phase_of(span)))
		add_entry(builder, board, ENTRY_MARK, span, start, start);
	pen->has_rebooted = false;
}

int64_t chart_row_number(const struct load *load, int64_t step)
{
	int64_t middle = load->start + (load->end - load->start) / 2;
	struct tm local = { 0 };

	localtime_r(&(time_t){ (time_t)(middle / SECOND) }, &local);
	return (middle + local.tm_gmtoff * SECOND) / step;
}

static void note_peak(const struct chart *chart, struct track *track, const struct load *load,
		      const struct segment_cursor *cursor)
{
	struct entry *row = &track->entries.items[track->entries.count - 1];
	const struct span *span = &cursor->span;
	double percent = load_percent(load, load->busy);

	/* The kernel counts idle time in ticks, so the scrap of an interval at a mark is noise. */
	if (load->end - load->start < MIN(SECOND, chart->resolution / 2))
		return;
	row->peak_percent = MAX(row->peak_percent, percent);
	if (!track->peak.load.capacity ||
	    percent > load_percent(&track->peak.load, track->peak.load.busy))
		track->peak = (struct peak){ *load, span->start + span->wall_offset,
					     span->end + span->wall_offset, cursor->sizes.body,
					     cursor->boot };
}

static void add_load(struct builder *builder, uint32_t board, struct load load,
		     const struct segment_cursor *cursor)
{
	struct track *track = &builder->chart->tracks.items[board];
	struct pen *pen = &builder->pens.items[board];

	add_breaks(builder, board, &cursor->span, &load);
	residents_select(&load.vitals.residents, builder->input->query.selection.process);
	builder->failed |= !growth_add(&pen->growth, &cursor->span, &load);
	vitals_add(&track->vitals, &load.vitals);
	load.start += cursor->span.wall_offset;
	load.end += cursor->span.wall_offset;

	int64_t number = chart_row_number(&load, builder->chart->step);

	if (!pen->is_row_open || number != pen->row_number)
		add_entry(builder, board, ENTRY_LOAD, &cursor->span, load.start, load.end);
	if (builder->failed)
		return;
	pen->row_number = number;
	load_add(&track->entries.items[track->entries.count - 1].load,
		 &(struct load){ .end = load.end,
				 .busy = load.busy,
				 .capacity = load.capacity,
				 .vitals = load.vitals });
	note_peak(builder->chart, track, &load, cursor);
	for (size_t i = 0; i < load.consumer_count && !builder->failed; i++) {
		uint32_t id = intern_add_string(&pen->processes, load.consumers[i].process);

		builder->failed = pen->processes.failed ||
				  (id == pen->busy.count && !vec_push(&pen->busy, 0));
		if (!builder->failed)
			pen->busy.items[id] += load.consumers[i].busy;
	}
}

/* Vital signs are the whole machine's, and all in the heads. */
static bool needs_samples(const struct builder *builder)
{
	const struct selection *selection = &builder->input->query.selection;

	return builder->chart->subject == SHOW_LOAD &&
	       (selection->process || selection->unit || selection->cpu);
}

/*
 * Heads know neither units nor CPUs, and only a few processes. This makes the interval's loads one,
 * which holds the selected samples' part. False if the samples are gone.
 */
static bool narrow_loads(struct builder *builder, struct segment_cursor *cursor)
{
	const struct selection *wanted = &builder->input->query.selection;
	struct selection selection = { .process = wanted->process,
				       .unit = wanted->unit,
				       .cpu = wanted->cpu };
	struct store_findings *findings = &builder->input->findings;
	struct span *span = &cursor->span;
	struct error error;

	if (store_has_expired(cursor, findings))
		return false;
	if (span->phases.count)
		selection.phase = wanted->phase;

	CLEANUP(profile_freep) struct profile *all = segment_read_profile(cursor, &error);
	CLEANUP(profile_freep) struct profile *selected = profile_new();

	if (!all && !error.code) {
		findings->damaged++;
		return false;
	}
	if (!all || !selected ||
	    !profile_merge(selected, all, &(struct merge_options){ .selection = &selection })) {
		builder->failed = true;
		return false;
	}

	const char *event = profile_main_event(all);
	struct load *load = span->loads.items;

	while (span->loads.count > 1)
		load_add(load, &load[--span->loads.count]);
	load->end = span->end;
	load->busy = (uint64_t)((double)load->busy * (double)profile_total(selected, event).weight /
				(double)MAX(profile_total(all, event).weight, 1));
	load_find_consumers(load, selected);
	builder->has_selected_samples |= selected->rows.count > 0;
	return true;
}

static bool add_interval(void *context, struct segment_cursor *cursor, struct error *error)
{
	struct builder *builder = context;
	const struct store_query *query = &builder->input->query;
	const struct span *span = &cursor->span;
	uint32_t board;

	if (!span->loads.count ||
	    !intern_find(&builder->boards, span->board, strlen(span->board) + 1, &board))
		return true;

	struct pen *pen = &builder->pens.items[board];
	double part = span_part_in_phases(span, query->selection.phase);
	bool is_whole =
		builder->chart->subject != SHOW_LOAD || (part >= 1 && !needs_samples(builder));
	bool is_selected = part > 0 && (is_whole || narrow_loads(builder, cursor));

	builder->boot = cursor->boot.number;
	pen->has_rebooted |= pen->last.end && !span_same_boot(&pen->last, span);
	vec_for_each(load, &span->loads) {
		if (is_selected && is_in_period(query, span, load))
			add_load(builder, board, *load, cursor);
		else
			close_row(&builder->chart->tracks.items[board], pen);
		pen->last = span_outline(span);
		text_copy(pen->last.phase, sizeof(pen->last.phase), phase_of(span));
		pen->last.end = load->end;
	}
	return !builder->failed || fail_memory(error);
}

/* Closes the last rows, and drops the boards that have none. */
static void finish_tracks(const struct builder *builder)
{
	struct chart *chart = builder->chart;
	size_t kept = 0;

	for (size_t i = 0; i < builder->pens.count; i++) {
		close_row(&chart->tracks.items[i], &builder->pens.items[i]);
		chart->tracks.items[i].growers = growth_rank(&builder->pens.items[i].growth);
		if (chart->tracks.items[i].entries.count)
			chart->tracks.items[kept++] = chart->tracks.items[i];
	}
	chart->tracks.count = kept;
}

bool chart_build(struct chart *chart, struct input *input, int64_t step, unsigned rows,
		 struct error *error)
{
	CLEANUP(builder_free) struct builder builder = { .chart = chart, .input = input };

	if (!scan_stores(&(struct scan){ input, "Listing", survey, &builder }, error))
		return false;

	struct store_query all_phases = input->query;

	chart->step = step ?: choose_step(&builder, rows);
	/* Time in another phase is no gap. */
	all_phases.selection.phase = NULL;
	if (!store_set_visit(&input->set, &all_phases, add_interval, &builder,
			     &(struct store_findings){ 0 }, error))
		return false;
	finish_tracks(&builder);
	if (needs_samples(&builder) && !builder.has_selected_samples) {
		if (input->findings.expired && !chart->tracks.count)
			return fail(
				error,
				"the samples of that period have expired; leave out --process, --unit and --cpu to see its load");

		/* This fails, and says what the selectors can be. */
		CLEANUP(profile_freep) struct profile *nothing = input_read(input, error);

		if (!nothing)
			return false;
	}
	return chart->tracks.count ||
	       fail(error,
		    input->findings.intervals
			    ? "no load was recorded in that period; 'carom report' shows any samples"
			    : "no interval is finished yet; try again in a few seconds");
}
