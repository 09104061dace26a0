/* Right answer: fiber_main > fiber_work on a stack of its own, whose root is not a cut. */
#include <ucontext.h>

#include "workload.h"

static double end;

NOINLINE void fiber_work(void)
{
	BURN(200000);
}

NOINLINE void fiber_main(void)
{
	while (now() < end)
		fiber_work();
}

int main(int argc, char **argv)
{
	static char stack[65536];
	ucontext_t fiber, scheduler;

	end = deadline(argc, argv);
	getcontext(&fiber);
	fiber.uc_stack = (stack_t){ .ss_sp = stack, .ss_size = sizeof(stack) };
	fiber.uc_link = &scheduler;
	makecontext(&fiber, fiber_main, 0);
	return swapcontext(&scheduler, &fiber);
}
