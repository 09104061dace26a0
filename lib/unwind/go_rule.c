#include "unwind/go_rule.h"

/* The runtime fakes a call of these from a signal, and hides the link register on the stack. */
static bool is_injected(const struct go_table *table, struct view *bytes,
			const struct go_function *function)
{
	char name[24];

	go_function_name(table, bytes, function, name, sizeof(name));
	return !strcmp(name, "runtime.asyncPreempt") || !strcmp(name, "runtime.sigpanic");
}

bool go_rule_find(const struct machine *machine, const struct site *site, struct rule *rule)
{
	const struct go_table *table = image_go_table(site->image);
	struct view bytes = image_view(site->image);
	struct go_function function;
	uint64_t address;
	int32_t depth;

	if (!table ||
	    !elf_file_address_of(site->image->file, site->offset - !site->exact, &address) ||
	    !go_table_find(table, &bytes, address, &function))
		return false;
	*rule = (struct rule){ .kind = RULE_NONE };
	if (go_function_is_root(table, &bytes, &function)) {
		rule->kind = RULE_OUTERMOST;
		return true;
	}
	if (!go_function_depth(table, &bytes, &function, address, &depth))
		return true;
	if (!machine->link) {
		rule->cfa = location_value(machine->sp, depth + machine->word_size);
		rule->pc = location_memory(machine->sp, depth);
	} else if (is_injected(table, &bytes, &function)) {
		return true;
	} else {
		/* The return address is the lowest word of a frame. */
		rule->cfa = location_value(machine->sp, depth);
		rule->pc =
			depth ? location_memory(machine->sp, 0) : location_value(machine->link, 0);
	}
	rule->kind = RULE_CERTAIN;
	return true;
}
