/* A library of 30 nested calls, each holding an object with a destructor, down to a callback. */
#include "workload.h"

struct Guard {
	NOINLINE ~Guard()
	{
		sink = 1;
	}
};

template <int Depth> NOINLINE void descend(void (*leaf)(void))
{
	Guard guard;

	if constexpr (Depth > 1)
		descend<Depth - 1>(leaf);
	else
		leaf();
}

extern "C" void through_library(void (*leaf)(void))
{
	descend<30>(leaf);
}
