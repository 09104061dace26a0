/*
 * plugin_host LIBRARY: does as each line of its input says, and then prints "done".
 * "load" and "unload" the library, or "run" its function plugin_work for 0.3 s of CPU time.
 * With -DPLUGIN, this file is that library.
 */
#include <dlfcn.h>
#include <stdio.h>
#include <string.h>

#include "workload.h"

#ifdef PLUGIN

static NOINLINE void PLUGIN(void)
{
	BURN(200000);
}

void plugin_work(void)
{
	for (clock_t end = clock() + CLOCKS_PER_SEC * 3 / 10; clock() < end;)
		PLUGIN();
}

#else

int main(int argc, char **argv)
{
	void *library = NULL;
	char line[32];

	while (argc == 2 && fgets(line, sizeof(line), stdin)) {
		if (!strcmp(line, "load\n"))
			library = dlopen(argv[1], RTLD_NOW);
		if (!library)
			return EXIT_FAILURE;
		if (!strcmp(line, "run\n"))
			((void (*)(void))dlsym(library, "plugin_work"))();
		if (!strcmp(line, "unload\n"))
			dlclose(library);
		puts("done");
		fflush(stdout);
	}
	return EXIT_SUCCESS;
}

#endif
