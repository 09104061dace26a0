/*
 * Stacks that defeat simpler unwinders. All of its time is spent at
 *   main > in_arm > in_thumb > in_arm_again > call_back > enter_cpp > descend (30 times)
 *        > repeat > leaf
 * call_back() is in a C library with no tables, and descend() in a C++ library with exidx only.
 */
#include "libraries.h"

#define NOINLINE __attribute__((noinline))

static volatile unsigned sink;

static NOINLINE void leaf(void)
{
	for (unsigned i = 0; i < 10000; i++)
		sink = i;
}

static NOINLINE void repeat(void)
{
	for (unsigned round = 0; round < 1000000; round++)
		leaf();
}

static NOINLINE void enter_cpp(void)
{
	descend(30, repeat);
	sink = 0;
}

static NOINLINE __attribute__((target("arm"))) void in_arm_again(void)
{
	call_back(enter_cpp);
	sink = 1;
}

static NOINLINE __attribute__((target("thumb"))) void in_thumb(void)
{
	in_arm_again();
	sink = 2;
}

static NOINLINE __attribute__((target("arm"))) void in_arm(void)
{
	in_thumb();
	sink = 3;
}

int main(void)
{
	in_arm();
	return (int)sink;
}
