/* Call-chain clustering, after Ottoni and Maher (CGO 2017). */
#include "pgo/order.h"

#include "base/intern.h"

#define NONE UINT32_MAX
/* A cluster gains nothing by outgrowing the page that one TLB entry covers. */
#define MAX_CLUSTER_SIZE 4096

struct member {
	const struct function_runs *function;
	uint32_t caller; /* the one that calls it most often */
	double calls;
	uint32_t head, next;
	/* Of a cluster, in its head. */
	uint32_t last;
	double samples, size;
};

static int compare_density(const void *left, const void *right, void *context)
{
	uint32_t first = *(const uint32_t *)left, second = *(const uint32_t *)right;
	const struct member *a = (struct member *)context + first;
	const struct member *b = (struct member *)context + second;

	return COMPARE(b->samples / b->size, a->samples / a->size) ?: COMPARE(first, second);
}

static void find_callers(const struct run_counts *counts, struct member *members)
{
	vec_for_each(call, &counts->calls) {
		const struct function_runs *callee = run_counts_function(counts, call->callee);
		struct member *member = callee ? &members[callee - counts->functions.items] : NULL;

		if (member && member != &members[call->caller] && call->count > member->calls &&
		    members[call->caller].samples > 0) {
			member->caller = call->caller;
			member->calls = call->count;
		}
	}
}

static void follow_caller(struct member *members, uint32_t number)
{
	struct member *cluster = &members[number];
	struct member *leader =
		cluster->caller == NONE ? cluster : &members[members[cluster->caller].head];

	if (leader == cluster || leader->size + cluster->size > MAX_CLUSTER_SIZE)
		return;
	members[leader->last].next = number;
	leader->last = cluster->last;
	leader->samples += cluster->samples;
	leader->size += cluster->size;
	for (; number != NONE; number = members[number].next)
		members[number].head = leader->head;
}

/* A compiler that has a profile puts a function in a section named for its heat. */
static void put_function(const char *name, enum linker linker, struct buffer *out)
{
	static const char *const prefixes[] = { ".text.", ".text.hot.", ".text.startup.",
						".text.unlikely." };

	if (linker == LINKER_LLD) {
		buffer_printf(out, "%s\n", name);
		return;
	}
	for (size_t i = 0; i < ARRAY_SIZE(prefixes); i++)
		buffer_printf(out, linker == LINKER_GOLD ? "%s%s\n" : "\t\t*(%s%s)\n", prefixes[i],
			      name);
}

/* Any other character could mean something to the linker. */
static bool is_plain(const char *name)
{
	return !name[strspn(name,
			    "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_.$")];
}

/* A section has just one of its function's names, such as that of a base object's constructor. */
static void put_aliases(struct binary *binary, uint64_t start, enum linker linker,
			struct intern *written, struct buffer *out)
{
	for (const struct symbol *symbol = binary_symbol(binary, start); symbol;
	     symbol = binary_alias(binary, symbol)) {
		uint32_t next_id = written->count;

		if (is_plain(symbol->name) && intern_add_string(written, symbol->name) == next_id)
			put_function(symbol->name, linker, out);
	}
}

void write_order(const struct run_counts *counts, struct binary *binary, enum linker linker,
		 struct buffer *out)
{
	uint32_t count = (uint32_t)counts->functions.count;
	CLEANUP(freep) struct member *members = calloc(count + 1U, sizeof(*members));
	CLEANUP(freep) uint32_t *order = calloc(count + 1U, sizeof(*order));
	CLEANUP(intern_free) struct intern written = { 0 };

	out->failed |= !members || !order;
	if (out->failed)
		return;
	for (uint32_t i = 0; i < count; i++) {
		const struct function_runs *function = &counts->functions.items[i];

		order[i] = i;
		members[i] = (struct member){ function,
					      NONE,
					      0,
					      i,
					      NONE,
					      i,
					      function->samples,
					      (double)(function->symbol.end - function->start) };
	}
	find_callers(counts, members);
	qsort_r(order, count, sizeof(*order), compare_density, members);
	for (uint32_t i = 0; i < count; i++)
		if (members[order[i]].function->samples > 0)
			follow_caller(members, order[i]);
	qsort_r(order, count, sizeof(*order), compare_density, members);

	buffer_printf(out, "%s", linker == LINKER_BFD ? "SECTIONS {\n\t.text.ordered : {\n" : "");
	for (uint32_t i = 0; i < count; i++) {
		for (uint32_t at = order[i]; at != NONE && members[at].head == order[i];
		     at = members[at].next) {
			if (members[at].function->samples > 0)
				put_aliases(binary, members[at].function->start, linker, &written,
					    out);
		}
	}
	buffer_printf(out, "%s", linker == LINKER_BFD ? "\t}\n} INSERT BEFORE .text;\n" : "");
	out->failed |= written.failed;
}
