#include "tasks/name_reading.h"

#include <string.h>

#include "tasks/kallsyms.h"

#define READER_STACK_SIZE (128 << 10)

static void add_function(struct read_part *read, const struct kallsyms_entry *entry)
{
	uint64_t address = live_code_address(entry->address);

	if (entry->is_function && kernel_part_holds(&read->part, address))
		part_names_add(&read->names, (uint32_t)(address - read->part.start), entry->name);
}

static void add_to_kernel(struct read_part *kernel, const struct kallsyms_entry *entry)
{
	if (kallsyms_is_named(entry, "_stext")) {
		kernel->part.start = live_code_address(entry->address);
		kernel->part.end = UINT64_MAX;
	} else if (kallsyms_is_named(entry, "_etext")) {
		kernel->part.end = live_code_address(entry->address);
	} else {
		add_function(kernel, entry);
	}
}

static bool add_entry(void *context, const struct kallsyms_entry *entry)
{
	struct name_reading *reading = context;

	if (*entry->module) {
		vec_for_each(module, &reading->modules)
			if (!strcmp(module->part.name, entry->module))
				add_function(module, entry);
		return true;
	}
	if (reading->wants_kernel)
		add_to_kernel(&reading->kernel, entry);
	/* Only modules come after the kernel's own code. */
	return reading->modules.count || !kallsyms_is_named(entry, "_etext");
}

static void *read_names(void *context)
{
	struct name_reading *reading = context;

	kallsyms_read(RUNNING_KALLSYMS, add_entry, reading);
	if (reading->kernel.part.end == UINT64_MAX)
		reading->kernel.part.end = 0;
	part_names_finish(&reading->kernel.names);
	vec_for_each(module, &reading->modules) {
		/* The names may then be those of its successor. */
		if (kernel_part_is_rebuilt(&module->part))
			module->names.symbols.count = 0;
		part_names_finish(&module->names);
	}
	reading->is_done = true;
	return NULL;
}

void name_reading_start(struct name_reading *reading)
{
	pthread_attr_t attributes;

	pthread_attr_init(&attributes);
	pthread_attr_setstacksize(&attributes, READER_STACK_SIZE);
	reading->has_thread = !pthread_create(&reading->thread, &attributes, read_names, reading);
	pthread_attr_destroy(&attributes);
	if (!reading->has_thread)
		read_names(reading);
}

void name_reading_await(struct name_reading *reading)
{
	if (reading->has_thread)
		pthread_join(reading->thread, NULL);
	reading->has_thread = false;
}

void name_reading_clear(struct name_reading *reading)
{
	name_reading_await(reading);
	part_names_free(&reading->kernel.names);
	vec_for_each(module, &reading->modules)
		part_names_free(&module->names);
	vec_free(&reading->modules);
	*reading = (struct name_reading){ 0 };
}
