/*
 * Calls whose numbers are not in step with their times. Through one pointer, main calls brief()
 * 9 times for each call of lengthy(), and each of those calls helper() once.
 */
#include "steps.h"

#define STEPS_400 STEPS_50 STEPS_50 STEPS_50 STEPS_50 STEPS_50 STEPS_50 STEPS_50 STEPS_50

NOINLINE unsigned helper(unsigned x)
{
	STEPS_50
	return x;
}

NOINLINE unsigned brief(unsigned x)
{
	STEPS_50
	return x + 1;
}

NOINLINE unsigned lengthy(unsigned x)
{
	STEPS_400
	return helper(x) + 1; /* the direct call */
}

NOINLINE unsigned unused(unsigned x)
{
	return x + 1;
}

int main(int argc, char **argv)
{
	unsigned (*volatile const callees[])(unsigned) = { brief, lengthy };
	unsigned x = 1;

	for (double end = deadline(argc, argv); now() < end;)
		for (unsigned turn = 0; turn < 10000; turn++)
			x = callees[turn % 10 == 0](x); /* the indirect call */
	return argc > 9 ? (int)unused(x) : 0;
}
