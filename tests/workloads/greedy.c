/*
 * What any user's program can do to a profiler. It prints "ready" once it has done so, and runs
 * until it is killed.
 *
 *   greedy names COUNT    that many processes, each with 16 MiB of names for generated code
 *   greedy churn          writes the same megabyte of names again and again, at falling addresses
 *   greedy files COUNT LIBRARY    maps that many copies of it, and runs code in each
 *   greedy mappings       maps code without end
 *   greedy quiet          runs generated code, and writes no names
 */
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <unistd.h>

#include "countdown.h"
#include "workload.h"

enum {
	PAGE = 4096,
	LONG_NAME = 480,
	TURNS = 1000000
};

typedef void generated(unsigned turns);

static generated *generate(char *page)
{
	if (page == MAP_FAILED)
		exit(EXIT_FAILURE);
	memcpy(page, countdown, sizeof(countdown));
	__builtin___clear_cache(page, page + PAGE);
	return (generated *)(page + ENTRY_BIT);
}

static char *map_code(void *place, int fd)
{
	int flags = MAP_PRIVATE | (fd < 0 ? MAP_ANONYMOUS : 0) | (place ? MAP_FIXED : 0);

	return mmap(place, PAGE, PROT_READ | PROT_WRITE | PROT_EXEC, flags, fd, 0);
}

static FILE *open_map(void)
{
	char path[32];

	snprintf(path, sizeof(path), "/tmp/perf-%d.map", (int)getpid());
	printf("%s\n", path);
	fflush(stdout);
	return fopen(path, "w");
}

static void say_ready(void)
{
	puts("ready");
	fflush(stdout);
}

static void write_long_names(int processes)
{
	while (--processes && fork())
		;
	prctl(PR_SET_PDEATHSIG, SIGKILL, 0, 0, 0);

	FILE *map = open_map();

	for (int i = 0; i < 32768; i++)
		fprintf(map, "%x 10 %0*d\n", PAGE + 16 * i, LONG_NAME, i);
	fclose(map);
}

static _Noreturn void churn(generated *run)
{
	FILE *map = open_map();

	say_ready();
	for (int round = 0;; round++) {
		rewind(map);
		for (int i = 65535; i > 0; i--)
			fprintf(map, "%x 10 f%04d\n", PAGE + 16 * i, round % 10000);
		fflush(map);
		run(20 * TURNS);
	}
}

static void map_files(int count, const char *library)
{
	static char contents[1 << 20];
	int source = open(library, O_RDONLY);
	ssize_t size = read(source, contents, sizeof(contents));

	for (int i = 0; i < count; i++) {
		char name[32];

		snprintf(name, sizeof(name), "library-%d.so", i);

		int fd = open(name, O_RDWR | O_CREAT, 0755);

		if (write(fd, contents, (size_t)size) != size)
			exit(EXIT_FAILURE);
		generate(map_code(NULL, fd))(TURNS);
		close(fd);
	}
}

static _Noreturn void map_without_end(void)
{
	enum {
		PLACES = 30000
	};
	char *room = mmap(NULL, (size_t)2 * PLACES * PAGE, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS,
			  -1, 0);

	say_ready();
	for (;;) {
		for (size_t place = PLACES; place--;) {
			map_code(room + 2 * place * PAGE, -1);
			BURN(20000);
		}
	}
}

int main(int argc, char **argv)
{
	generated *run = generate(map_code(NULL, -1));
	const char *mode = argc > 1 ? argv[1] : "quiet";

	if (!strcmp(mode, "names") && argc == 3)
		write_long_names(atoi(argv[2]));
	if (!strcmp(mode, "churn"))
		churn(run);
	if (!strcmp(mode, "files") && argc == 4)
		map_files(atoi(argv[2]), argv[3]);
	if (!strcmp(mode, "mappings"))
		map_without_end();
	say_ready();
	for (;;) {
		run(10 * TURNS);
		usleep(20000);
	}
}
