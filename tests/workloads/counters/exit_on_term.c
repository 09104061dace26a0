/* Linked into a program, lets its runtime write the profile on SIGTERM without counting more. */
#include <signal.h>
#include <stdlib.h>

__attribute__((no_profile_instrument_function)) static void leave(int signal_number)
{
	(void)signal_number;
	exit(0); /* NOLINT(bugprone-signal-handler): the program is idle */
}

__attribute__((constructor, no_profile_instrument_function)) static void take_signal(void)
{
	signal(SIGTERM, leave);
}
