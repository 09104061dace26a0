/*
 * Code that no compiler wrote: main > through_plt > toascii@plt and chosen@plt. On 32-bit ARM, also
 *   main > through_vectors > [vectors]
 *   main > through_sigpage > (libc) > [sigpage] > on_signal
 * Build with -fno-builtin.
 */
#include <ctype.h>
#include <signal.h>
#include <stdint.h>
#include <string.h>
#include <sys/mman.h>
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

#ifdef __x86_64__
static const void *volatile *volatile held_slot;
static const void *volatile held_target;

static void release_stub(int signal)
{
	(void)signal;
	*held_slot = held_target;
}

/* Some processors never take an interrupt at a lone jump, so the stub jumps to itself for 5 ms. */
static void hold_stub(const char *stub)
{
	const char *jump = memmem(stub, 7, "\xff\x25", 2);
	int32_t distance;

	/* A static program has stubs for indirect functions alone. */
	if (!jump)
		return;
	memcpy(&distance, jump + 2, sizeof(distance));
	held_slot = (const void **)(jump + 6 + distance);
	held_target = *held_slot;
	mprotect((char *)held_slot - (uintptr_t)held_slot % 4096, 4096, PROT_READ | PROT_WRITE);
	*held_slot = stub;
	signal(SIGALRM, release_stub);
	ualarm(5000, 0);
}

static void hold_next_stub(void)
{
	static unsigned turn;
	const char *stubs[2];

	__asm__("lea toascii@PLT(%%rip), %0" : "=r"(stubs[0]));
	__asm__("lea chosen@PLT(%%rip), %0" : "=r"(stubs[1]));
	hold_stub(stubs[turn % 2]);
	turn++;
}
#endif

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
#ifdef __x86_64__
		hold_next_stub();
#endif
		through_plt();
#ifdef __arm__
		through_vectors();
		through_sigpage(0);
		through_sigpage(SA_SIGINFO);
#endif
	}
	return 0;
}
