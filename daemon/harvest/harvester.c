#include "harvest/harvester.h"

#include <ctype.h>

#include "base/clock.h"
#include "counters/live.h"
#include "counters/read.h"
#include "harvest/books.h"
#include "tasks/proc_scan.h"

#define MAX_COMPLAINTS 100
#define MAX_ANCESTORS 1000

struct harvester {
	const struct harvest_host *host;
	struct books books;
	int64_t due;
	/* The mapped files in which the last reading, and this one, found no counters. */
	struct intern were_plain, are_plain;
	struct intern complaints;
};

/* A mapping's file never changes while its process runs on. */
struct mapping_key {
	uint64_t pid, started, stack_end, address, inode;
	uint64_t is_confirmed; /* by a second look, since the loader may have been at work */
};

/* Each once, since the next reading will meet the same. */
static void complain(struct harvester *harvester, const char *name, const char *problem)
{
	uint32_t known = harvester->complaints.count;
	char key[2048], *end = key;

	/* Numbers, such as PIDs and addresses, do not make a new problem. */
	snprintf(key, sizeof(key), "%s %s", name, problem);
	for (const char *next = key; *next; next++)
		if (!isdigit((unsigned char)*next))
			*end++ = *next;
	if (known < MAX_COMPLAINTS &&
	    intern_add(&harvester->complaints, key, (size_t)(end - key)) == known)
		notice(&harvester->host->notices, "cannot harvest the counters of %s: %s", name,
		       problem);
}

/* False if the file is known to have no counters that can be read. */
static bool read_object(struct harvester *harvester, const struct live_process *process,
			struct live_object *object, const char *unit)
{
	CLEANUP(counters_free) struct counters counters = { 0 };
	const struct region *region = object->region;
	struct error error;
	enum live_object_state state = live_object_open(process, object, &error);

	if (state == OBJECT_FILE_LOST)
		complain(harvester, region->path, error.message);
	if (state != OBJECT_PLACED)
		return state == OBJECT_FILE_LOST || !live_process_is_unchanged(process);

	bool ok = counters_read(&object->loaded, &counters, &error);

	if (!live_process_is_unchanged(process))
		return true;
	if (ok && !counters.shape.functions.count)
		return false;

	struct counter_source source = { .started = process->life.started,
					 .place = process->stack_end + 31 * region->start,
					 .pid = process->pid,
					 .is_fork = process->life.is_fork };

	if (!ok ||
	    !books_add(&harvester->books, &counters, source, unit, process->life.name, &error))
		complain(harvester, region->path, error.message);
	return true;
}

static bool was_plain(const struct harvester *harvester, const struct mapping_key *key)
{
	uint32_t id;

	return intern_find(&harvester->were_plain, key, sizeof(*key), &id);
}

static void read_process(struct harvester *harvester, uint32_t pid, const char *unit)
{
	CLEANUP(live_process_free)
	struct live_process process = { .pid = pid, .access = harvester->host->access };
	CLEANUP(live_object_free) struct live_object object = { 0 };
	struct error error;

	if (!live_process_open(&process, &error)) {
		if (proc_read_life(process.access, pid, &process.life) && !process.life.is_over)
			complain(harvester, process.life.name, error.message);
		return;
	}
	while (live_object_next(&process, &object)) {
		const struct region *region = object.region;
		struct mapping_key key = { pid,		  process.life.started, process.stack_end,
					   region->start, region->key.inode,	true };

		if (!was_plain(harvester, &key)) {
			if (read_object(harvester, &process, &object, unit))
				continue;
			key.is_confirmed = false;
			key.is_confirmed = was_plain(harvester, &key);
		}
		intern_add(&harvester->are_plain, &key, sizeof(key));
	}
}

static bool descends_from(const struct file_access *access, uint32_t pid, uint32_t ancestor)
{
	for (int i = 0; pid && pid != ancestor && i < MAX_ANCESTORS; i++)
		pid = proc_parent(access, pid);
	return pid == ancestor;
}

void harvester_read(struct harvester *harvester)
{
	CLEANUP(id_list_free) struct id_list pids = { 0 };
	char unit[UNIT_NAME_SIZE];

	if (!harvester)
		return;

	const struct harvest_host *host = harvester->host;

	books_begin_reading(&harvester->books);
	proc_list_processes(host->access, &pids);
	vec_for_each(pid, &pids.ids)
		if ((!host->root || descends_from(host->access, *pid, (uint32_t)host->root)) &&
		    named_tasks_include(host->targets, host->access, *pid, unit))
			read_process(harvester, *pid, unit);
	books_end_reading(&harvester->books);
	intern_free(&harvester->were_plain);
	harvester->were_plain = harvester->are_plain;
	harvester->are_plain = (struct intern){ 0 };
	harvester->due = clock_ns(CLOCK_MONOTONIC) + *host->interval;
}

int64_t harvester_advance(struct harvester *harvester, int64_t now)
{
	if (!harvester)
		return INT64_MAX;
	/* A reload may have shortened the interval. */
	harvester->due = MIN(harvester->due, now + *harvester->host->interval);
	if (now >= harvester->due)
		harvester_read(harvester);
	books_keep_totals(&harvester->books);
	return harvester->due;
}

struct harvester *harvester_start(const struct harvest_host *host, struct error *error)
{
	struct harvester *harvester = malloc(sizeof(*harvester));

	if (!harvester) {
		(void)fail_memory(error);
		return NULL;
	}
	*harvester = (struct harvester){ .host = host };
	if (!books_open(&harvester->books, host, error)) {
		harvester_free(harvester);
		return NULL;
	}
	harvester_read(harvester);
	return harvester;
}

void harvester_free(struct harvester *harvester)
{
	if (!harvester)
		return;
	books_free(&harvester->books);
	intern_free(&harvester->were_plain);
	intern_free(&harvester->complaints);
	free(harvester);
}
