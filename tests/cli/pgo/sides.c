/* A 90/10 branch whose sides keep blocks of their own under every compiler. */
#include "steps.h"

NOINLINE void rare(unsigned x){ STEPS_50 }

NOINLINE void common(unsigned x)
{
	STEPS_50
	sink = 0;
}

NOINLINE void choose(unsigned turn)
{
	if (turn % 10 == 0) {
		rare(turn);
		sink = 1;
	} else {
		common(turn);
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
