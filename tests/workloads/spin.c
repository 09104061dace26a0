/* One busy loop, named by -DWORK, for argv[1] seconds. */
#include "workload.h"

#ifndef WORK
#define WORK spin
#endif

NOINLINE void WORK(void)
{
	BURN(100000);
}

int main(int argc, char **argv)
{
	for (double end = deadline(argc, argv); now() < end;)
		WORK();
	return 0;
}
