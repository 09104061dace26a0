/* main > through_library > ... > callback, with one of the libraries beside this file. */
#include "workload.h"

void through_library(void (*leaf)(void));

NOINLINE void callback(void)
{
	BURN(200000);
}

int main(int argc, char **argv)
{
	for (double end = deadline(argc, argv); now() < end;)
		through_library(callback);
	return 0;
}
