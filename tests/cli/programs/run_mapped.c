/*
 * Damages the headers of each file in argv and runs a loop from inside it. Meanwhile the file is
 * cut short, or its name is made a link to ../secret or to the pipe ../trap.
 */
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

enum {
	PAGE = 4096,
	CODE_AT = 2 * PAGE
};

extern const char __start_copied[], __stop_copied[];

__attribute__((section("copied"), used)) static void loop(unsigned turns)
{
	while (turns--)
		__asm__ volatile("");
}

static int open_damaged(const char *path)
{
	int fd = open(path, O_RDWR);

	for (long places = random() % 30; places; places--)
		if (pwrite(fd, "\xff\xff\xff\x7f", 4, 4 + random() % 900) < 0)
			return -1;
	return fd;
}

static int run(const char *path, int trick)
{
	int fd = open_damaged(path);
	char *map =
		mmap(NULL, CODE_AT + PAGE, PROT_READ | PROT_WRITE | PROT_EXEC, MAP_PRIVATE, fd, 0);

	if (map == MAP_FAILED)
		return -1;
	memcpy(map + CODE_AT, __start_copied, (size_t)(__stop_copied - __start_copied));
	__builtin___clear_cache(map + CODE_AT, map + CODE_AT + PAGE);
	if (trick < 2 && (unlink(path) || symlink(trick ? "../secret" : "../trap", path)))
		return -1;
	((void (*)(unsigned))(map + CODE_AT))(20000000);
	return trick == 2 ? ftruncate(fd, 100) : 0;
}

int main(int argc, char **argv)
{
	for (int i = 1; i < argc; i++)
		if (run(argv[i], i % 4))
			return EXIT_FAILURE;
	/* The mappings stay until the recorder has looked at them. */
	usleep(600000);
	return EXIT_SUCCESS;
}
