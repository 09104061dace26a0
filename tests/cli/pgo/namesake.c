/* Compiled twice, once with -DSECOND: two different static functions named work(). */
#include "../../workloads/workload.h"

void run_second(void);

#ifdef SECOND
NOINLINE static void work(void)
{
	BURN(20000);
}

void run_second(void)
{
	work();
}
#else
NOINLINE static void work(void)
{
	BURN(10000);
}

int main(int argc, char **argv)
{
	for (double end = deadline(argc, argv); now() < end; work())
		run_second();
	return 0;
}
#endif
