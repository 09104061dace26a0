/*
 * Code that no compiler wrote: main > through_plt > toascii@plt and chosen@plt. On 32-bit ARM, also
 *   main > through_vectors > [vectors]
 *   main > through_sigpage > (libc) > [sigpage] > on_signal
 * Build with -fno-builtin.
 */
#include <ctype.h>
#include <signal.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "workload.h"

static int only_choice(int value)
{
	return value;
}

static int (*make_the_choice(void))(int)
{
	return only_choice;
}

int chosen(int value) __attribute__((ifunc("make_the_choice")));

NOINLINE void through_plt(void)
{
	for (int i = 0; i < 10000; i++)
		sink = chosen((toascii)(i));
}

#ifdef __arm__
#define KUSER_GET_TLS ((unsigned (*)(void))0xffff0fe0)

NOINLINE void through_vectors(void)
{
	for (int i = 0; i < 10000; i++)
		sink = KUSER_GET_TLS();
}

static void on_signal(int signal)
{
	(void)signal;
	BURN(10000);
}

/* libc would give the kernel return code of its own. */
NOINLINE void through_sigpage(unsigned long flags)
{
	const unsigned long action[5] = { (unsigned long)on_signal, flags };

	syscall(SYS_rt_sigaction, SIGUSR1, action, NULL, 8);
	raise(SIGUSR1);
	sink = 1;
}
#endif

int main(int argc, char **argv)
{
	for (double end = deadline(argc, argv); now() < end;) {
		through_plt();
#ifdef __arm__
		through_vectors();
		through_sigpage(0);
		through_sigpage(SA_SIGINFO);
#endif
	}
	return 0;
}
