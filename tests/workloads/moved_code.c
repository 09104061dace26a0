/*
 * Copies a page of its code to anonymous memory at the same address, as is done for huge pages.
 * Right answer: main > move_and_run > moved_work. -DLIBRARY leaves main() out, and -DUSER the rest.
 */
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>

#include "workload.h"

#define PAGE 4096

int move_and_run(double end);

#ifndef USER

static NOINLINE __attribute__((section("moved"), aligned(PAGE))) void moved_work(void)
{
	BURN(200000);
}

int move_and_run(double end)
{
	static char copy[PAGE];
	char *page = (char *)((unsigned long)moved_work & -PAGE);

	memcpy(copy, page, PAGE);
	if (mmap(page, PAGE, PROT_READ | PROT_WRITE, MAP_FIXED | MAP_PRIVATE | MAP_ANONYMOUS, -1,
		 0) != page)
		return 1;
	memcpy(page, copy, PAGE);
	mprotect(page, PAGE, PROT_READ | PROT_EXEC);
	puts("moved");
	fflush(stdout);
	while (now() < end)
		moved_work();
	return 0;
}

/* Keeps all other code off that page. */
__asm__(".section moved, \"ax\"\n.subsection 1\n.balign 4096\n.text");

#endif

#ifndef LIBRARY

int main(int argc, char **argv)
{
	return move_and_run(deadline(argc, argv)) ? EXIT_FAILURE : EXIT_SUCCESS;
}

#endif
