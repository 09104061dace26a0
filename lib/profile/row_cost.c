#include "profile/row_cost.h"

/* In bytes before compression. A compiler's deep stacks stay below the first. */
#define ORDINARY_ROW_BYTES 64
#define STACK_BYTES 1
#define FRAME_BYTES 2
#define OBJECT_BYTES 24

/* What several processes share is charged to the first. */
struct bill {
	const struct profile *profile;
	bool *has_stack, *has_frame, *has_object, *has_string;
	uint32_t *symbol_names; /* by frame */
};

static bool is_new(bool *has, uint32_t id)
{
	bool had = has[id];

	has[id] = true;
	return !had;
}

static size_t charge_string(struct bill *bill, uint32_t id)
{
	return is_new(bill->has_string, id) ? intern_key_size(&bill->profile->strings, id) : 0;
}

static size_t charge_frame(struct bill *bill, uint32_t id)
{
	const struct frame *frame = profile_frame(bill->profile, id);
	size_t bytes = FRAME_BYTES;

	if (!is_new(bill->has_frame, id))
		return 0;
	bytes += charge_string(bill, frame->saved_name);
	bytes += charge_string(bill, bill->symbol_names[id]);
	if (is_new(bill->has_object, frame->object))
		bytes += OBJECT_BYTES +
			 charge_string(bill, profile_object(bill->profile, frame->object)->path);
	return bytes;
}

static size_t charge_stack(struct bill *bill, uint32_t id)
{
	size_t bytes = 0;

	for (; id && is_new(bill->has_stack, id); id = profile_stack(bill->profile, id)->caller)
		bytes += STACK_BYTES + charge_frame(bill, profile_stack(bill->profile, id)->frame);
	return bytes;
}

static void find_symbol_names(const struct call_order *order, uint32_t *names)
{
	for (uint32_t id = 0; id < order->profile->symbols.count; id++) {
		const struct saved_symbol *symbol = profile_symbol(order->profile, id);
		size_t first;

		if (call_order_frames_in(order, symbol, &first))
			names[order->frames[first]] = symbol->name;
	}
}

static void find_processes(const struct profile *profile, uint32_t *processes)
{
	for (uint32_t id = 0; id < profile->label_sets.count; id++) {
		const char *name = profile_label(profile, id, LABEL_PROCESS);

		if (name)
			intern_find(&profile->strings, name, strlen(name) + 1, &processes[id]);
	}
}

bool row_costs_find(struct row_costs *costs, const struct call_order *order)
{
	const struct profile *profile = order->profile;
	CLEANUP(freep)
	bool *marks = calloc(profile_entries(profile) + profile->objects.count, sizeof(*marks));
	CLEANUP(freep)
	uint32_t *symbol_names = calloc(profile->frames.count, sizeof(*symbol_names));
	CLEANUP(freep) uint32_t *rows = calloc(profile->strings.count, sizeof(*rows));
	struct bill bill = { .profile = profile, .has_stack = marks, .symbol_names = symbol_names };

	costs->processes = calloc(profile->label_sets.count, sizeof(*costs->processes));
	costs->factors = calloc(profile->strings.count, sizeof(*costs->factors));
	if (!marks || !symbol_names || !rows || !costs->processes || !costs->factors)
		return false;
	bill.has_frame = bill.has_stack + profile->stacks.count;
	bill.has_object = bill.has_frame + profile->frames.count;
	bill.has_string = bill.has_object + profile->objects.count;
	find_symbol_names(order, symbol_names);
	find_processes(profile, costs->processes);
	for (uint32_t id = 0; id < profile->rows.count; id++) {
		const struct row *row = profile_row(profile, id);
		uint32_t process = costs->processes[row->labels];

		costs->factors[process] += (double)charge_stack(&bill, row->stack);
		rows[process]++;
	}
	for (uint32_t id = 0; id < profile->strings.count; id++)
		costs->factors[id] =
			MAX(costs->factors[id] / ORDINARY_ROW_BYTES / MAX(rows[id], 1), 1);
	return true;
}

void row_costs_free(struct row_costs *costs)
{
	free(costs->processes);
	free(costs->factors);
}
