/*
 * For 32-bit ARM: main > outer_arm > middle_thumb > inner_arm > leaf_thumb. Then, for a quarter of
 * the time each, two frames whose addresses lie at the edge of a function:
 *   main > ends_in_call > never_returns     the return address is the first byte of `neighbour`
 *   main > at_entry > (signal) > on_trap    the interrupted PC is the first byte of at_entry
 * `before_entry` and `neighbour` never run.
 */
#include <setjmp.h>
#include <signal.h>
#include <ucontext.h>

#include "workload.h"

#ifdef __arm__
#define ARM __attribute__((noinline, target("arm")))
#define THUMB __attribute__((noinline, target("thumb")))

static jmp_buf way_back;

THUMB void leaf_thumb(void)
{
	BURN(200000);
}

ARM void inner_arm(void)
{
	leaf_thumb();
	sink = 1;
}

THUMB void middle_thumb(void)
{
	inner_arm();
	sink = 2;
}

ARM void outer_arm(void)
{
	middle_thumb();
	sink = 3;
}

THUMB __attribute__((noreturn, used)) void never_returns(void)
{
	BURN(100000);
	longjmp(way_back, 1);
}

void ends_in_call(void);
void at_entry(void);

#define FUNCTION(name, body)                                                         \
	".global " name "\n.type " name ", %function\n.thumb_func\n" name ":\n" body \
	"\n.size " name ", . - " name "\n"

__asm__(".text\n.syntax unified\n.thumb\n.balign 4\n" FUNCTION("ends_in_call",
							       "push {r3, lr}\nbl never_returns")
		FUNCTION("neighbour", "bx lr") FUNCTION("before_entry", "bx lr")
			FUNCTION("at_entry", "udf #0\nbx lr"));

static void on_trap(int signal, siginfo_t *info, void *context)
{
	(void)signal;
	(void)info;
	BURN(100000);
	((ucontext_t *)context)->uc_mcontext.arm_pc += 2;
}

int main(int argc, char **argv)
{
	struct sigaction trap = { .sa_sigaction = on_trap, .sa_flags = SA_SIGINFO };
	const double end = deadline(argc, argv);

	sigaction(SIGILL, &trap, NULL);
	while (now() < end) {
		outer_arm();
		if (!setjmp(way_back))
			ends_in_call();
		at_entry();
	}
	return 0;
}
#endif
