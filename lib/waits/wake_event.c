#include "waits/wake_event.h"

#include "base/file.h"

/* Every tracepoint's data starts with a 16-bit type and these flags; see trace_flag_type. */
#define FLAGS_OFFSET 2
#define IN_INTERRUPT (0x08 | 0x10 | 0x40)

static bool number_after(const char *text, const char *mark, uint64_t *number)
{
	const char *found = text ? strstr(text, mark) : NULL;

	*number = found ? strtoull(found + strlen(mark), NULL, 10) : 0;
	return *number;
}

bool wake_event_find(struct wake_event *event)
{
	static const char *const mounts[] = { "/sys/kernel/tracing", "/sys/kernel/debug/tracing" };
	CLEANUP(buffer_free) struct buffer format = { 0 };
	uint64_t offset;

	/* Not sched_wakeup, which may fire on the woken thread's core, in anyone's name. */
	for (size_t i = 0; i < ARRAY_SIZE(mounts); i++) {
		if (!file_read(&format, "%s/events/sched/sched_waking/format", mounts[i]))
			continue;
		if (!number_after(strstr(buffer_text(&format), " pid;"), "offset:", &offset))
			return false;
		event->tid_offset = (size_t)offset;
		return number_after(buffer_text(&format), "\nID:", &event->id);
	}
	return false;
}

bool wake_event_parse(const struct wake_event *event, struct reader raw, uint32_t running_tid,
		      struct wake *wake)
{
	struct reader flags = raw;

	reader_bytes(&flags, FLAGS_OFFSET);
	reader_bytes(&raw, event->tid_offset);
	wake->waker_tid = reader_u8(&flags) & IN_INTERRUPT ? 0 : running_tid;
	wake->tid = reader_u32(&raw);
	return !raw.failed;
}
