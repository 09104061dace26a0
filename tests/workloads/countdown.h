/* Machine code for programs that generate theirs. */
#pragma once

#include <stdint.h>

/* void countdown(unsigned n) { while (--n); } */
#if defined(__x86_64__)
static const uint8_t countdown[] = { 0xff, 0xcf, 0x75, 0xfc, 0xc3 };
enum {
	ENTRY_BIT = 0
};
#elif defined(__aarch64__)
static const uint32_t countdown[] = { 0x71000400, 0x54ffffe1, 0xd65f03c0 };
enum {
	ENTRY_BIT = 0
};
#elif defined(__arm__)
static const uint16_t countdown[] = { 0x3801, 0xd1fd, 0x4770 };
enum {
	ENTRY_BIT = 1
}; /* Thumb */
#else
#error "no code for this architecture"
#endif
