#include "diff/comparison.h"

#include <math.h>

#include "base/clock.h"
#include "base/quantity.h"
#include "cli/digest.h"
#include "cli/scan.h"
#include "diff/common_detail.h"
#include "profile/waits.h"
#include "view/notes.h"
#include "view/quality.h"

/* Less than this is what a busy machine does to any two recordings. */
#define NOTABLE_LOAD_RATIO 1.25

const char *const normalisation_names[] = { "share", "time", "none", NULL };
const char *const side_names[] = { "before", "after" };

void comparison_forget(struct comparison *comparison)
{
	for (size_t side = 0; side < 2; side++) {
		profile_free(TAKE(comparison->sides[side].profile));
		comparison->sides[side].input.findings = (struct store_findings){ 0 };
	}
	flame_graph_free(&comparison->graph);
	comparison->graph = (struct flame_graph){ 0 };
	vec_free(&comparison->changes);
}

void comparison_free(struct comparison *comparison)
{
	for (size_t side = 0; side < 2; side++)
		symbolizer_free(comparison->sides[side].symbolizer);
	comparison_forget(comparison);
	for (size_t side = 0; side < 2; side++)
		input_free(&comparison->sides[side].input);
	intern_free(&comparison->notes);
}

void comparison_count_milliseconds(struct profile *profile)
{
	vec_for_each(amount, &profile->amounts)
		if (amount->longest || !amount->samples)
			*amount = amount_of(MAX(amount->weight / MILLISECOND, 1), amount->weight);
}

static bool read_samples(struct side *side, struct error *error)
{
	input_serve_view(&side->input);
	side->input.waits.ends_at_own_code = true;
	side->profile = input_read(&side->input, error);
	if (!side->profile)
		return false;
	if (!side->profile->rows.count)
		return scan_fail_for_no_samples(&side->input, error);
	side->event = input_event(&side->input, side->profile, error);
	if (side->event && event_is_time(side->event))
		comparison_count_milliseconds(side->profile);
	return side->event;
}

static bool read_side(struct side *side, const char *name, struct error *error)
{
	if (!read_samples(side, error))
		return fail(error, "%s: %s", name, error->message);
	side->duration = (int64_t)profile_fact_sum(side->profile, FACT_DURATION);
	symbolizer_free(side->symbolizer);
	side->symbolizer = symbolizer_new(&side->input.symbols);
	return side->symbolizer || fail_memory(error);
}

static bool match_events(struct comparison *comparison, struct error *error)
{
	struct side *before = &comparison->sides[COLUMN_BEFORE],
		    *after = &comparison->sides[COLUMN_AFTER];

	if (!after->input.event && profile_total(after->profile, before->event).samples)
		after->event = before->event;
	else if (!before->input.event && profile_total(before->profile, after->event).samples)
		before->event = after->event;
	if (!strcmp(before->event, after->event))
		return true;
	if (comparison->normalisation != NORMALISE_SHARE)
		return fail(
			error,
			"one side sampled %s and the other %s, so only their shares compare; use --normalize share",
			before->event, after->event);
	notice_graded(&digest_notices, GRAVITY_UTMOST,
		      "one side sampled %s and the other %s, which alone may move their shares",
		      before->event, after->event);
	return true;
}

static struct scales scales_for(const struct comparison *comparison, enum normalisation how)
{
	const struct side *before = &comparison->sides[COLUMN_BEFORE],
			  *after = &comparison->sides[COLUMN_AFTER];
	struct scales scales = { .before = side_scale_of(before->profile, before->event),
				 .after = side_scale_of(after->profile, after->event),
				 .is_share = how == NORMALISE_SHARE };
	double unit = 100 / (double)MAX(scales.before.total.weight, 1);

	scales.before.percent_per_weight = scales.after.percent_per_weight = unit;
	if (how == NORMALISE_SHARE)
		scales.after.percent_per_weight = 100 / (double)MAX(scales.after.total.weight, 1);
	else if (how == NORMALISE_TIME)
		scales.after.percent_per_weight *=
			(double)MAX(before->duration, 1) / (double)MAX(after->duration, 1);
	return scales;
}

static void judge(struct change *change, const struct scales *scales, size_t comparisons)
{
	change->before = side_percent(&scales->before, change->amounts[COLUMN_BEFORE]);
	change->after = side_percent(&scales->after, change->amounts[COLUMN_AFTER]);
	change->is_noise = change_is_noise(scales, change->amounts[COLUMN_BEFORE],
					   change->amounts[COLUMN_AFTER], comparisons);
}

static void mention_hidden_load(struct comparison *comparison)
{
	struct scales scales = scales_for(comparison, NORMALISE_TIME);
	struct change load = { .amounts = { scales.before.total, scales.after.total } };

	judge(&load, &scales, 1);
	if (!load.is_noise &&
	    fmax(load.before, load.after) > NOTABLE_LOAD_RATIO * fmin(load.before, load.after))
		notice_graded(
			&digest_notices, GRAVITY_UTMOST,
			"the whole load changed by %+.0f%%, which shares do not show; --normalize time does",
			load.after - load.before);
}

/* An interval is taken whole, and an old one may be an hour long. */
static void mention_shared_interval(const struct input *earlier, const struct input *later)
{
	int64_t shared = earlier->findings.end - later->findings.start;

	if (earlier->query.until <= later->query.since && shared >= MILLISECOND &&
	    !strcmp(earlier->stores.paths.items[0], later->stores.paths.items[0]))
		notice_graded(
			&digest_notices, GRAVITY_UTMOST,
			"the %s from %s count on both sides, because stored intervals are never split",
			format_duration(shared).text, format_time(later->findings.start).text);
}

struct side_notes {
	struct intern texts;
	VEC(double) gravities;
};

static void collect_note(void *context, double gravity, const char *message)
{
	struct side_notes *notes = context;

	if (intern_add_string(&notes->texts, message) == notes->gravities.count)
		(void)vec_push(&notes->gravities, gravity);
}

/* What holds for both sides is said once. */
static void explain_sides(const struct side_notes notes[2])
{
	uint32_t other;

	for (size_t side = 0; side < 2; side++) {
		for (uint32_t id = 0; id < notes[side].gravities.count; id++) {
			const char *note = notes_text(&notes[side].texts, id);
			double gravity = notes[side].gravities.items[id];

			if (intern_find(&notes[!side].texts, note, strlen(note) + 1, &other))
				notice_graded(&digest_notices, gravity, "%s", note);
			else
				notice_graded(&digest_notices, gravity, "%s: %s", side_names[side],
					      note);
		}
	}
}

static bool name_side(const struct side *side, struct breakdown_options tree,
		      struct named_side *named, struct side_notes *notes)
{
	struct notices notices = { .receive_graded = collect_note, .context = notes };

	named->profile = side->profile;
	named->symbolizer = side->symbolizer;
	tree.event = side->event;
	if (!breakdown_build(&named->breakdown, side->profile, side->symbolizer, &tree))
		return false;
	notes_explain(side->profile, &side->input.findings, &named->breakdown, side->symbolizer,
		      &notices);
	return true;
}

static bool add_side(const struct named_side *side, uint32_t column, struct flame_graph *graph)
{
	const struct breakdown *breakdown = &side->breakdown;
	CLEANUP(freep) uint32_t *nodes = graph_add_tree(graph, breakdown, side->details);

	if (!nodes)
		return false;
	for (uint32_t id = 1; id < breakdown->nodes.count; id++)
		if (breakdown_self(breakdown, id)->samples)
			graph_add_amount(graph, (struct flame_cell){ column, nodes[id] },
					 *breakdown_self(breakdown, id));
	return !graph->failed;
}

bool comparison_draw(struct comparison *comparison, struct breakdown_options tree,
		     struct flame_graph *graph, struct error *error)
{
	struct named_side named[2] = { { .name = side_names[0] }, { .name = side_names[1] } };
	struct side_notes notes[2] = { 0 };
	bool ok = true;

	graph->scales = &comparison->scales;
	graph->notes = &comparison->notes;
	graph->event = comparison->sides[COLUMN_AFTER].event;
	for (uint32_t side = 0; side < 2; side++)
		ok = ok && name_side(&comparison->sides[side], tree, &named[side], &notes[side]);
	ok = ok && find_common_detail(named, tree.with_inlined, &digest_notices);
	for (uint32_t side = 0; side < 2; side++)
		ok = ok && add_side(&named[side], side, graph);
	explain_sides(notes);
	for (size_t side = 0; side < 2; side++) {
		named_side_free(&named[side]);
		intern_free(&notes[side].texts);
		vec_free(&notes[side].gravities);
	}
	return ok || fail_memory(error);
}

static bool sum_by_name(struct comparison *comparison)
{
	const struct flame_graph *graph = &comparison->graph;
	CLEANUP(freep) struct amount *self = calloc(graph->nodes.count, 2 * sizeof(*self));
	CLEANUP(freep) uint32_t *names = calloc(graph->nodes.count, sizeof(*names));
	CLEANUP(key_sums_free) struct key_sums sums = { 0 };
	size_t count = graph->strings.count + 1;

	if (!self || !names || !vec_reserve(&comparison->changes, count))
		return false;
	for (uint32_t id = 0; id < graph->cells.count; id++)
		self[2 * graph_cell(graph, id)->node + graph_cell(graph, id)->column] =
			graph->amounts.items[id];
	for (uint32_t node = 1; node < graph->nodes.count; node++)
		names[node] = graph_box(graph, graph_node(graph, node)->box)->name + 1;
	if (!call_tree_sum_by_key(&(struct call_tree){ &graph->nodes, 2, self }, names, count,
				  &sums))
		return false;
	for (uint32_t key = 1; key < count; key++) {
		const struct amount *sides =
			(comparison->counts_callees ? sums.total : sums.self) + 2 * key;

		if (sides[COLUMN_BEFORE].samples || sides[COLUMN_AFTER].samples)
			comparison->changes.items[comparison->changes.count++] =
				(struct change){ .name = graph_string(graph, key - 1),
						 .amounts = { sides[COLUMN_BEFORE],
							      sides[COLUMN_AFTER] } };
	}
	return true;
}

static int compare_changes(const void *left, const void *right)
{
	const struct change *a = left, *b = right;
	int by_size = COMPARE(fabs(b->after - b->before), fabs(a->after - a->before));

	if (a->is_noise != b->is_noise)
		return a->is_noise - b->is_noise;
	return by_size ?: strcmp(a->name, b->name);
}

/* Leaves the scales fit for totals, which the flame graph shows. */
static void judge_changes(struct comparison *comparison)
{
	const struct side *sides = comparison->sides;
	struct scales *scales = &comparison->scales, exact = *scales;
	bool are_totals = comparison->counts_callees && !grouping_is_label(comparison->by.by);

	scales->before.pruned = quality_pruned_weight(sides[0].profile, sides[0].event);
	scales->after.pruned = quality_pruned_weight(sides[1].profile, sides[1].event);
	vec_for_each(change, &comparison->changes)
		judge(change, are_totals ? scales : &exact, comparison->changes.count);
	vec_sort(&comparison->changes, compare_changes);
}

bool comparison_make(struct comparison *comparison, struct error *error)
{
	struct side *sides = comparison->sides;
	struct scales *scales = &comparison->scales;

	if (!read_side(&sides[0], side_names[0], error) ||
	    !read_side(&sides[1], side_names[1], error) || !match_events(comparison, error))
		return false;
	mention_shared_interval(&sides[0].input, &sides[1].input);
	mention_shared_interval(&sides[1].input, &sides[0].input);
	*scales = scales_for(comparison, comparison->normalisation);
	if (scales->is_share && !strcmp(sides[0].event, sides[1].event))
		mention_hidden_load(comparison);
	if (!comparison_draw(comparison, comparison->by, &comparison->graph, error) ||
	    !sum_by_name(comparison))
		return fail_memory(error);
	comparison->whole =
		(struct change){ .name = "[all]",
				 .amounts = { scales->before.total, scales->after.total } };
	judge(&comparison->whole, scales, comparison->changes.count);
	judge_changes(comparison);
	return true;
}
