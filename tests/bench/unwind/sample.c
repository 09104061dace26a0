/*
 * sample COMMAND...: takes snapshots of a command through perf events, in the form that recording.c
 * reads. Each program that it runs gets a folder, which is numbered. Built for the board.
 */
#include <inttypes.h>
#include <sys/stat.h>
#include <sys/wait.h>

#include "base/file.h"
#include "sampler/sampler.h"
#include "snapshot.h"
#include "tasks/file_helper.h"

#define RATE 397

static FILE *open_in_folder(const struct process *process, const char *name, const char *mode)
{
	char path[80];
	int length =
		snprintf(path, sizeof(path), "%" PRIu32 "-%" PRIu64, process->pid, process->serial);

	mkdir(path, 0777);
	snprintf(path + length, sizeof(path) - (size_t)length, "/%s", name);
	return fopen(path, mode);
}

static void write_maps(const struct process *process)
{
	CLEANUP(fclosep) FILE *maps = open_in_folder(process, "maps", "we");

	vec_for_each(mapping, &process->mappings) {
		const struct image *image = mapping->image;

		fprintf(maps, "%" PRIx64 "-%" PRIx64 " r%cxp %" PRIx64 " %s\n", mapping->start,
			mapping->end, image->is_generated ? 'w' : '-', mapping->offset,
			image_has_path(image) ? image->path : "");
	}
}

static void write_sample(void *context, const struct sample *sample,
			 UNUSED const uint64_t weights[MAX_EVENTS])
{
	uint64_t *last_version = context;
	const struct sample_record *record = &sample->record;
	struct snapshot_header header = { .stack_size = record->stack.left };

	if (!record->has_registers || record->in_kernel)
		return;
	if (*last_version != sample->process->code_version)
		write_maps(sample->process);
	*last_version = sample->process->code_version;

	CLEANUP(fclosep) FILE *samples = open_in_folder(sample->process, "samples", "ae");

	memcpy(header.registers, record->registers, sizeof(header.registers));
	fwrite(&header, sizeof(header), 1, samples);
	fwrite(record->stack.next, 1, record->stack.left, samples);
}

static void ignore_fact(UNUSED void *context, UNUSED const char *key, UNUSED const char *text,
			UNUSED uint64_t number)
{
}

static bool run(char **command, struct error *error)
{
	struct sampling_request request = { .best_mode = MODE_TIMER,
					    .rate = RATE,
					    .stack_size = DEFAULT_STACK_SIZE,
					    .pid = getpid() };
	struct file_helper *helper =
		file_helper_start(&(struct file_helper_options){ .name = "files" }, error);
	uint64_t last_version = 0;
	struct plan plan;

	if (!helper || !plan_make(&request, &plan, error))
		return false;

	pid_t child = fork();

	if (!child) {
		raise(SIGSTOP);
		execvp(*command, command);
		_exit(127);
	}
	waitpid(child, NULL, WUNTRACED);

	struct live_tasks_options tasks = { .access = file_helper_access(helper),
					    .root = (uint32_t)child,
					    .limits.memory = 64 << 20 };
	struct sampler_sink sink = { write_sample, ignore_fact, .context = &last_version };
	struct sampler *sampler = sampler_new(&request, &plan, live_tasks_new(&tasks), sink,
					      (struct notices){ 0 }, error);
	int status = 0;

	kill(child, SIGCONT);
	while (sampler && !waitpid(child, &status, WNOHANG)) {
		usleep(10000);
		sampler_drain(sampler, clock_ns(CLOCK_MONOTONIC));
	}
	file_helper_stop(helper);
	return sampler && (!status || fail(error, "%s failed", *command));
}

int main(int argc, char **argv)
{
	struct error error = { .message = "give a command" };

	if (argc > 1 && run(argv + 1, &error))
		return 0;
	fprintf(stderr, "sample: %s\n", error.message);
	return 1;
}
