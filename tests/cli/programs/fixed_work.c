/*
 * argv[1] rounds of the same work, however busy the machine is, in a parent and its child.
 * Right answer: compare() spends 75% on the line marked so and 25% on the other, both inside the
 * inlined stir(). Its stack is main > sort_items > (libc's sort) > compare.
 */
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

#include "fixed_work.h"

#define NOINLINE __attribute__((noinline))

static volatile unsigned sink;
static volatile double scale = 1;

NOINLINE int compare(const void *left, const void *right)
{
	sink = stir(sink, 3000); /* three quarters */
	sink = stir(sink, 1000); /* one quarter */
	scale = scale * 0.123456789 + 1.23456789;
	return *(const int *)left - *(const int *)right;
}

NOINLINE void sort_items(void)
{
	int items[16];

	for (int i = 0; i < 16; i++)
		items[i] = i * 7 % 16;
	qsort(items, 16, sizeof(*items), compare);
	sink = (unsigned)items[0];
}

int main(int argc, char **argv)
{
	pid_t child = fork();

	for (long round = argc > 1 ? strtol(argv[1], NULL, 10) : 1; round > 0; round--) {
		sort_items();
		for (int i = 0; i < 20; i++)
			sink = (unsigned)getppid();
	}
	return child > 0 ? wait(NULL) < 0 : child < 0;
}
