/* A branch that goes one way 90% of the time, to the same amount of work on either side. */
#include "workload.h"

NOINLINE void choose(unsigned turn)
{
	if (turn % 10 == 0) {
		BURN(300); /* rare side */
		sink = 1;
	} else {
		BURN(301); /* common side */
		sink = 2;
	}
}

int main(int argc, char **argv)
{
	for (double end = deadline(argc, argv); now() < end;)
		for (unsigned turn = 0; turn < 10000; turn++)
			choose(turn);
	return 0;
}
