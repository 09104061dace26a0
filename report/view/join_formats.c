/* What the joined counts add to each format of the report. */
#include <inttypes.h>

#include "base/text.h"
#include "view/join.h"
#include "view/json_output.h"

static const struct function_calls *calls_of(const struct join *join, const struct table_row *row)
{
	const struct joined_function *function = &join->functions[row->entity];

	return function->is_instrumented ? &function->counted : NULL;
}

static bool has_cost(const struct function_calls *counted)
{
	return counted && counted->has_calls && counted->calls;
}

static double per_call(const struct amount *amount, const struct function_calls *counted)
{
	return (double)amount->weight / (double)counted->calls;
}

/* A timer's weights are nanoseconds. */
static const char *unit_of(const struct join *join)
{
	const char *event = join->breakdown->events[0];

	return strstr(event, "-clock") ? "ns" : event;
}

void join_text_titles(const struct join *join)
{
	if (join->functions)
		printf(" %12s %11s %11s", "Calls", "Self/call", "Total/call");
}

static void print_cost(double cost)
{
	printf(" %11.*f", cost < 100 ? 1 : 0, cost);
}

void join_text_cells(const struct join *join, const struct table_row *row)
{
	if (!join->functions)
		return;

	const struct function_calls *counted = calls_of(join, row);

	if (counted && counted->has_calls)
		printf(" %12" PRIu64, counted->calls);
	else
		printf(" %12s", counted ? "ran" : "-");
	if (has_cost(counted)) {
		print_cost(per_call(row->self, counted));
		print_cost(per_call(row->total, counted));
	} else {
		printf(" %11s %11s", "-", "-");
	}
}

static const char *name_of(const struct join *join, uint32_t entity)
{
	return breakdown_string(join->breakdown, breakdown_entity(join->breakdown, entity)->name);
}

void join_text_footer(const struct join *join)
{
	CLEANUP(buffer_free) struct buffer scratch = { 0 };

	if (!join->functions)
		return;
	printf("Costs per call are in %s.\n\n", text_printable(&scratch, unit_of(join), ""));
	puts(join->unreached.count
		     ? "Hot functions that the instrumented run never reached, so it is not like this one:"
		     : "The instrumented run reached every hot function that it has counters for.");
	vec_for_each(function, &join->unreached)
		printf("%6.1f%%  %s\n", function->percent,
		       text_printable(&scratch, name_of(join, function->entity), ""));
}

void join_csv_titles(const struct join *join)
{
	if (join->functions)
		fputs(",reached,calls,self_per_call,total_per_call", stdout);
}

void join_csv_cells(const struct join *join, const struct table_row *row)
{
	if (!join->functions)
		return;

	const struct function_calls *counted = calls_of(join, row);

	if (counted)
		printf(",%s,", counted->is_reached ? "yes" : "no");
	else
		printf(",,");
	if (counted && counted->has_calls)
		printf("%" PRIu64, counted->calls);
	if (has_cost(counted))
		printf(",%.2f,%.2f", per_call(row->self, counted), per_call(row->total, counted));
	else
		fputs(",,", stdout);
}

void join_json_row(const struct join *join, const struct table_row *row, json_t *object)
{
	const struct function_calls *counted = join->functions ? calls_of(join, row) : NULL;

	if (!counted)
		return;
	json_object_set_new(object, "reached", json_boolean(counted->is_reached));
	if (counted->has_calls)
		json_object_set_new(object, "calls", json_integer((json_int_t)counted->calls));
	if (has_cost(counted))
		json_object_update_new(
			object, json_pack("{sf sf}", "self_per_call", per_call(row->self, counted),
					  "total_per_call", per_call(row->total, counted)));
}

json_t *join_json_summary(const struct join *join, json_t *object)
{
	if (!join->functions)
		return object;

	json_t *unreached = json_array();

	vec_for_each(function, &join->unreached)
		json_array_append_new(unreached,
				      json_pack("{so sf}", "name",
						json_text(name_of(join, function->entity)),
						"self_percent", function->percent));
	json_object_set_new(object, "counters",
			    json_pack("{sb so so}", "one_build", !join->has_two_builds, "unit",
				      json_text(unit_of(join)), "unreached", unreached));
	return object;
}
