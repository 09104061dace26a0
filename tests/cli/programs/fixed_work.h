#pragma once

static inline __attribute__((always_inline)) unsigned stir(unsigned value, unsigned steps)
{
	while (steps--) {
		value = value * 1664525U + 1013904223U;
		__asm__ volatile("" : "+r"(value));
	}
	return value;
}
