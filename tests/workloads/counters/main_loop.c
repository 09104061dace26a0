/* A main loop that is still running when its counters are read. With an argument it calls through
 * a pointer. It prints a line once it has gone round often. */
#include <stdio.h>
#include <unistd.h>

static volatile int is_stopping;
static volatile long rounds;

__attribute__((noinline, no_profile_instrument_function)) static void rest(void)
{
	if (++rounds < 100000)
		return;
	puts("resting");
	fflush(stdout);
	pause();
}

__attribute__((noinline)) static void tick(void)
{
	rest();
}

static void (*volatile pointer)(void) = tick;

int main(int argc, char **argv)
{
	(void)argv;
	while (argc > 1 && !is_stopping)
		pointer();
	while (!is_stopping)
		tick();
	return 0;
}
