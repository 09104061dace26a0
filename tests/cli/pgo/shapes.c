/* Control flow of many shapes, all about equally hot. It does the same work in every run. */
#include <setjmp.h>

#include "../../workloads/workload.h"

static jmp_buf escape;

NOINLINE static _Noreturn void give_up(void)
{
	longjmp(escape, 1);
}

NOINLINE static unsigned twice(unsigned x)
{
	sink = x;
	return x * 2 + (x >> 3);
}

NOINLINE static unsigned scaled(unsigned x)
{
	return (unsigned)((x & 0xffff) * 1.234567 + 7.654321) ^ 0x12345679;
}

NOINLINE static unsigned tail_calls(unsigned x)
{
	if (x % 8 == 0)
		return twice(x + 1);
	return x % 3 ? scaled(x) : x;
}

NOINLINE static unsigned cases(unsigned x)
{
	switch (x % 11) {
	case 0:
		sink = 5;
		/* fall through */
	case 1:
		sink += x;
		break;
	case 2:
		sink ^= twice(x);
		break;
	case 3:
	case 7:
		sink = x >> 4;
		/* fall through */
	case 4:
		sink *= 77;
		break;
	case 5:
		return sink - 3;
	case 6:
		sink |= 64;
		break;
	default:
		if (x % 100003 == 0)
			give_up();
	}
	return sink + 1;
}

NOINLINE static unsigned threaded(unsigned x)
{
	static const void *const steps[] = { &&done, &&add, &&shift, &&add };

	goto *steps[x & 3];
add:
	sink += x;
shift:
	x >>= 2;
	sink ^= x;
	goto *steps[x & 3];
done:
	return x;
}

NOINLINE static unsigned nested(unsigned x)
{
	for (unsigned i = x & 3; i; i--)
		for (unsigned j = x >> i & 3; j; j--)
			if (sink & 1)
				sink = sink * 3 + 1;
			else
				sink = sink / 2 + j;
	return x % 5 ? sink : nested(x / 5 + 1) + sink;
}

int main(void)
{
	static unsigned (*volatile const shapes[])(unsigned) = { tail_calls, cases, threaded,
								 nested };
	static volatile unsigned turn;

	setjmp(escape);
	while (turn++ < 20000)
		for (unsigned i = 0; i < 4; i++)
			shapes[i](turn * 2654435761u >> 8);
	return 0;
}
