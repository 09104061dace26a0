#include "libraries.h"

namespace
{
volatile int guards;

/* The destructor gives descend() a personality routine, and so an entry in .ARM.extab. */
struct guard {
	~guard()
	{
		guards = guards + 1;
	}
};
} // namespace

__attribute__((noinline)) void descend(int depth, void (*function)(void))
{
	guard held;

	if (depth > 1)
		descend(depth - 1, function);
	else
		function();
}
