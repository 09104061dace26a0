#include "view/growth.h"

#include "base/clock.h"

#define MAX_CURVES 64
#define PARTS 4
/* Less is no news. */
#define MIN_STEADY_KIB 32
#define MIN_STEP_KIB 256

void growth_free(struct growth *growth)
{
	vec_free(&growth->curves);
}

static bool is_same_process(const struct resident *left, const struct resident *right)
{
	return left->pid == right->pid && !strcmp(left->process, right->process);
}

static int64_t net_growth(const struct size_curve *curve)
{
	return (int64_t)curve->latest.size - curve->points[0].size;
}

/* Of those that are not in the present list, the one that has grown least. */
static struct size_curve *find_dullest(const struct growth *growth, const struct residents *present)
{
	struct size_curve *dullest = NULL;

	vec_for_each(curve, &growth->curves)
		if ((!dullest || net_growth(curve) < net_growth(dullest)) &&
		    !residents_find(present, &curve->latest))
			dullest = curve;
	/* Each boot may have had the same processes, with the same IDs. */
	return dullest ?: growth->curves.items;
}

static struct size_curve *find_curve(struct growth *growth, const struct span *span,
				     const struct residents *present, const struct resident *one)
{
	vec_for_each(curve, &growth->curves)
		if (is_same_process(&curve->latest, one) &&
		    !memcmp(curve->boot_id, span->boot_id, sizeof(span->boot_id)))
			return curve;

	bool is_full = growth->curves.count == MAX_CURVES;

	if (!is_full && !vec_push(&growth->curves, (struct size_curve){ 0 }))
		return NULL;

	struct size_curve *added = is_full ? find_dullest(growth, present)
					   : &growth->curves.items[growth->curves.count - 1];

	*added = (struct size_curve){ .latest = *one };
	memcpy(added->boot_id, span->boot_id, sizeof(span->boot_id));
	return added;
}

static void thin(struct size_curve *curve)
{
	struct size_point *points = curve->points;
	size_t kept = 1;

	curve->spacing = (points[curve->count - 1].time - points[0].time) / (GROWTH_MAX_POINTS / 2);
	for (size_t i = 1; i < curve->count; i++)
		if (points[i].time - points[kept - 1].time > curve->spacing)
			points[kept++] = points[i];
	curve->count = kept;
}

static void add_point(struct size_curve *curve, struct size_point point)
{
	const struct size_point *end = curve->points + curve->count;

	if (curve->count >= 2 && end[-1].time - end[-2].time <= curve->spacing)
		curve->count--;
	if (curve->count == GROWTH_MAX_POINTS)
		thin(curve);
	curve->points[curve->count++] = point;
}

bool growth_add(struct growth *growth, const struct span *span, const struct load *load)
{
	const struct residents *list = &load->vitals.residents;

	for (const struct resident *one = list->all; one < list->all + list->count; one++) {
		struct size_curve *curve = find_curve(growth, span, list, one);

		if (!curve)
			return false;
		/* Stores may overlap, or be named out of order. */
		if (curve->count && load->end <= curve->points[curve->count - 1].time)
			continue;
		curve->latest = *one;
		curve->wall_offset = span->wall_offset;
		add_point(curve, (struct size_point){ load->end, one->size });
	}
	return true;
}

/* The lowest point in each part of its time, which neither a spike nor a collector's saw moves. */
static bool find_floors(const struct size_curve *curve, struct size_point floors[PARTS])
{
	const struct size_point *first = curve->points, *last = first + curve->count - 1;
	int64_t part_length = (last->time - first->time) / PARTS + 1;
	size_t found = 0;

	for (const struct size_point *point = first; point < last; point++) {
		/* A reading that was due at the start of a part may have come a little early. */
		size_t part =
			(size_t)((point->time - first->time + part_length / 16) / part_length);

		part = MIN(part, PARTS - 1);
		if (part > found)
			return false;
		if (part == found)
			floors[found++] = *point;
		else if (point->size < floors[part].size)
			floors[part] = *point;
	}
	return found == PARTS;
}

/* The first part counts only as a rise, since a program grows fast while it starts. */
static double steady_pace(const struct size_curve *curve)
{
	struct size_point floors[PARTS + 1];

	if (!find_floors(curve, floors))
		return 0;
	floors[PARTS] = curve->points[curve->count - 1];
	for (size_t i = 0; i < PARTS; i++)
		if (floors[i + 1].size <= floors[i].size)
			return 0;

	uint32_t grown = floors[PARTS - 1].size - floors[1].size;
	bool levels_off = floors[PARTS].size - floors[PARTS - 1].size < grown / 8;

	if (grown < MIN_STEADY_KIB || levels_off)
		return 0;
	return 1024.0 * grown * SECOND / (double)(floors[PARTS - 1].time - floors[1].time);
}

static int compare_growers(const void *left, const void *right)
{
	const struct grower *a = left, *b = right;

	return COMPARE(b->bytes_per_second, a->bytes_per_second)
		       ?: COMPARE((int64_t)b->resident.size - b->first_size,
				  (int64_t)a->resident.size - a->first_size);
}

struct growers growth_rank(const struct growth *growth)
{
	struct grower all[MAX_CURVES];
	struct growers growers = { 0 };
	size_t count = 0;

	vec_for_each(curve, &growth->curves) {
		double pace = steady_pace(curve);

		if (pace > 0 || net_growth(curve) >= MIN_STEP_KIB)
			all[count++] = (struct grower){ curve->latest, curve->points[0].size,
							curve->points[0].time + curve->wall_offset,
							curve->points[curve->count - 1].time +
								curve->wall_offset,
							pace };
	}
	qsort(all, count, sizeof(*all), compare_growers);
	growers.count = MIN(count, MAX_GROWERS);
	memcpy(growers.all, all, growers.count * sizeof(*all));
	return growers;
}

double growers_pace_of(const struct growers *growers, const struct resident *resident)
{
	for (size_t i = 0; i < growers->count; i++)
		if (is_same_process(&growers->all[i].resident, resident))
			return growers->all[i].bytes_per_second;
	return 0;
}
