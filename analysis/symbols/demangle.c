#include "symbols/demangle.h"

#include <ctype.h>
#include <libiberty/demangle.h>
#include <pthread.h>
#include <setjmp.h>

/* libiberty keeps its tables on the stack, and refuses a longer name unless it is told not to. */
#define ORDINARY_LENGTH 1024
#define STACK_BYTES_PER_CHARACTER 512
#define LEAST_STACK (4 << 20)
/* Back references let a short name stand for a text of any length. */
#define MAX_PLAIN_LENGTH (1 << 20)

struct job {
	const char *mangled;
	struct buffer plain;
	jmp_buf too_long;
	bool is_done;
};

static bool is_clone_suffix(const char *dot)
{
	static const char *const suffixes[] = { ".part",     ".isra", ".constprop", ".cold",
						".lto_priv", ".llvm", ".__uniq",    ".localalias" };

	for (size_t i = 0; i < ARRAY_SIZE(suffixes); i++) {
		size_t length = strlen(suffixes[i]);

		if (!strncmp(dot, suffixes[i], length) && (!dot[length] || dot[length] == '.'))
			return true;
	}
	return false;
}

static size_t length_without_suffix(const char *symbol)
{
	/* Rust's older mangling writes "::" as "..". */
	for (const char *dot = strchr(symbol, '.'); dot; dot = strchr(dot + 1, '.'))
		if (dot != symbol && dot[-1] != '.' && is_clone_suffix(dot))
			return (size_t)(dot - symbol);
	/* A version, as in "memcpy@@GLIBC_2.14", or "@plt". */
	return strcspn(symbol, "@");
}

static void append(const char *text, size_t length, void *context)
{
	struct job *job = context;

	if (job->plain.count + length > MAX_PLAIN_LENGTH)
		longjmp(job->too_long, 1);
	buffer_bytes(&job->plain, text, length);
}

static void *run_job(void *context)
{
	struct job *job = context;

	if (setjmp(job->too_long))
		return NULL;
	/* Rust's older names are valid C++ names too, so it has the first try. */
	job->is_done = rust_demangle_callback(job->mangled, 0, append, job);
	if (job->is_done)
		return NULL;
	job->plain.count = 0;
	job->is_done = cplus_demangle_v3_callback(job->mangled, DMGL_PARAMS | DMGL_NO_RECURSE_LIMIT,
						  append, job);
	return NULL;
}

static void run_with_stack(struct job *job, size_t size)
{
	pthread_attr_t attributes;
	pthread_t thread;

	pthread_attr_init(&attributes);
	if (!pthread_attr_setstacksize(&attributes, size) &&
	    !pthread_create(&thread, &attributes, run_job, job))
		pthread_join(thread, NULL);
	pthread_attr_destroy(&attributes);
}

static void replace_if_mangled(struct buffer *name)
{
	struct job job = { .mangled = buffer_text(name) };

	if (strncmp(job.mangled, "_Z", 2) != 0 && strncmp(job.mangled, "_R", 2) != 0)
		return;
	if (name->count <= ORDINARY_LENGTH)
		run_job(&job);
	else if (name->count <= MAX_PLAIN_LENGTH)
		run_with_stack(&job, LEAST_STACK + name->count * STACK_BYTES_PER_CHARACTER);
	if (job.is_done && !job.plain.failed) {
		name->count = 0;
		buffer_bytes(name, job.plain.items, job.plain.count);
	}
	buffer_free(&job.plain);
}

const char *demangle(struct buffer *scratch, const char *symbol)
{
	size_t length = length_without_suffix(symbol);
	bool is_version = symbol[length] == '@' &&
			  (symbol[length + 1] == '@' || isupper((unsigned char)symbol[length + 1]));
	const char *kept_suffix = symbol[length] == '@' && !is_version ? symbol + length : "";

	scratch->count = 0;
	buffer_bytes(scratch, symbol, length);
	replace_if_mangled(scratch);
	buffer_printf(scratch, "%s", kept_suffix);
	return buffer_text(scratch);
}
