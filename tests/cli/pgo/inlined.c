/* One function, inlined twice on one line and two levels deep. The second copy loops 3 times as
 * long. */
#include "../../workloads/workload.h"

static inline __attribute__((always_inline)) void inner(unsigned steps)
{
	BURN(steps); /* the loop */
}

static inline __attribute__((always_inline)) void middle(unsigned steps)
{
	inner(steps); /* the inner call */
}

NOINLINE void outer(unsigned steps)
{
	middle(steps), middle(3 * steps); /* two calls */
}

int main(int argc, char **argv)
{
	for (double end = deadline(argc, argv); now() < end;)
		outer(10000 * argc);
	return 0;
}
