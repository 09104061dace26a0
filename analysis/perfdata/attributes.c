#include "perfdata/attributes.h"

#define KNOWN_READ_FORMATS 0x1f

const struct perf_event *perf_record_event(const struct perf_header *header, struct reader record)
{
	const struct perf_event *first = header->events.items;
	uint64_t id = header->events.count > 1 ? record_event_id(record, &first->attr) : 0;
	const struct perf_counter *counter = id ? perf_header_counter(header, id) : NULL;

	if (counter)
		return first + counter->event;
	return id && record_type(record) == PERF_RECORD_SAMPLE ? NULL : first;
}

bool perf_machine_of(const struct perf_header *header, const struct perf_event *event,
		     enum unwind_machine *machine)
{
	const char *name = header->architecture;
	uint64_t registers = event->attr.sample_regs_user;
	uint64_t of_aarch64 = unwind_register_mask(UNWIND_AARCH64);
	bool may_be_arm = !*name || !strncmp(name, "arm", 3) || !strcmp(name, "aarch64");

	/* The registers decide: a 32-bit perf may run on a 64-bit kernel, and a cut file has no
	 * name. */
	if (may_be_arm && (registers & of_aarch64) == of_aarch64)
		*machine = UNWIND_AARCH64;
	else if (!strncmp(name, "arm", 3) ||
		 (may_be_arm && registers == unwind_register_mask(UNWIND_ARM)))
		*machine = UNWIND_ARM;
	else
		*machine = UNWIND_X86_64;
	return *machine != UNWIND_X86_64 || !*name || !strcmp(name, "x86_64");
}

bool perf_event_check(const struct perf_event *event, struct error *error)
{
	const struct perf_event_attr *attr = &event->attr;

	if (!(attr->sample_type & PERF_SAMPLE_IP) || !(attr->sample_type & PERF_SAMPLE_TID))
		return fail(
			error,
			"its samples of %s lack the program counter or the thread (PERF_SAMPLE_IP, PERF_SAMPLE_TID), which 'perf record' always asks for",
			event->name);
	if ((attr->sample_type & PERF_SAMPLE_READ) && attr->read_format > KNOWN_READ_FORMATS)
		return fail(
			error,
			"its samples of %s hold counter readings in a newer read_format than Carom knows; record without ':S'",
			event->name);
	return true;
}
