/* All its time is in inner_work, inlined into outer_work. */
#include "../../workloads/workload.h"

static inline __attribute__((always_inline)) void inner_work(void)
{
	BURN(1000000); /* the hot line */
}

NOINLINE void outer_work(void)
{
	inner_work(); /* the call */
	sink = 1;
}

int main(int argc, char **argv)
{
	for (double end = deadline(argc, argv); now() < end;)
		outer_work();
	return 0;
}
