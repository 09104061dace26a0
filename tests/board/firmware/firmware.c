/*
 * Bare-metal firmware for the i.MX6Q that never exits, and calls rest() after each round.
 * A round is 1000 calls of dispatch(): 600 reach add(), 300 twice() and 100 negate().
 */
/* lint: --target=armv7a-none-eabi -ffreestanding */
#include <stdbool.h>
#include <stdint.h>

#define KEPT_APART __attribute__((noinline))
#define REGISTER(address) (*(volatile uint32_t *)(address))
#define GIC_CPU(offset) REGISTER(0x00a00100 + (offset))
#define TIMER(offset) REGISTER(0x00a00600 + (offset))
#define GIC_DISTRIBUTOR(offset) REGISTER(0x00a01000 + (offset))
#define RESET_CONTROLLER(offset) REGISTER(0x020d8000 + (offset))
#define TIMER_INTERRUPT 29

/* With 4, all cores do the first round together, and a timer calls dispatch() too. */
#ifndef CORES
#define CORES 1
#endif
/* Each round also calls this many different functions from one site. */
#ifndef STUBS
#define STUBS 0
#endif
/* Changes the code and not its control flow. */
#ifndef ADDEND
#define ADDEND 1
#endif

void reset(void), stubs(void), first_core(void), other_core(void), on_timer(void), rest(void);

static volatile uint32_t result, ticks;
static _Atomic uint32_t arrived, finished;
char source[600], destination[600];

KEPT_APART static void add(void)
{
	result += ADDEND;
}

KEPT_APART static void twice(void)
{
	result *= 2;
}

KEPT_APART static void negate(void)
{
	result = -result;
}

KEPT_APART static void tick(void)
{
	ticks++;
}

KEPT_APART static void dispatch(void (*volatile handler)(void))
{
	handler();
}

KEPT_APART static void copy(volatile uint32_t size)
{
	__builtin_memcpy(destination, source, size);
}

KEPT_APART static void call_stubs(void)
{
	for (int i = 0; i < STUBS; i++)
		((void (*)(void))((uintptr_t)stubs + 2 * i))();
}

KEPT_APART static void do_round(void)
{
	for (uint32_t i = 0; i < 1000; i++) {
		if (i % 10 < 6)
			dispatch(add);
		else if (i % 10 < 9)
			dispatch(twice);
		else
			dispatch(negate); /* one in ten */
	}
}

KEPT_APART void rest(void)
{
	__asm__ volatile("nop");
}

void on_timer(void)
{
	uint32_t interrupt = GIC_CPU(0x0c);

	TIMER(0x0c) = 1;
	dispatch(tick);
	GIC_CPU(0x10) = interrupt;
}

static void start_crowd(void)
{
	for (uint32_t core = 1; core < CORES; core++) {
		RESET_CONTROLLER(0x20 + 8 * core) = (uintptr_t)reset;
		RESET_CONTROLLER(0) |= 1u << (21 + core);
	}
	GIC_DISTRIBUTOR(0x100) = 1u << TIMER_INTERRUPT;
	GIC_DISTRIBUTOR(0) = 1;
	GIC_CPU(0x04) = 0xff;
	GIC_CPU(0) = 1;
	TIMER(0) = 70;	 /* every 700 instructions or so */
	TIMER(0x08) = 7; /* on, repeating, interrupting */
	__asm__ volatile("cpsie i");
}

static void meet(_Atomic uint32_t *cores)
{
	++*cores;
	while (*cores < CORES)
		continue;
}

void other_core(void)
{
	meet(&arrived);
	do_round();
	meet(&finished);
}

void first_core(void)
{
	static const uint16_t sizes[] = { 0, 8, 9, 15, 16, 17, 511, 512, 513, 600 };

	if (CORES > 1) {
		start_crowd();
		other_core();
		__asm__ volatile("cpsid i");
		rest();
	}
	while (true) {
		do_round();
		for (uint32_t i = 0; i < sizeof(sizes) / sizeof(*sizes); i++)
			copy(sizes[i]);
		call_stubs();
		rest();
	}
}
