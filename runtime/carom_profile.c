// SPDX-License-Identifier: MIT
/*
 * What clang's instrumented code needs where there is no libc: the value-profiling hooks. They
 * take no lock and never wait, so interrupts and other cores may enter them at any time.
 * Compile this file with the clang that compiles the instrumented code.
 */

/* Nodes beyond those that clang sets aside, which are about one for each value site. */
#ifndef CAROM_PROFILE_SPARE_NODES
#define CAROM_PROFILE_SPARE_NODES 256
#endif

/* A profile cannot hold more. */
#define MAX_VALUES_PER_SITE 255

/* After llvm/ProfileData/InstrProfData.inc. */
#if __clang_major__ < 13 || __clang_major__ > 23
#error "the profile layout is known for clang 13 to 23 only"
#elif __clang_major__ == 13
#define RAW_VERSION 7
#elif __clang_major__ <= 17
#define RAW_VERSION 8
#elif __clang_major__ == 18
#define RAW_VERSION 9
#elif __clang_major__ <= 22
#define RAW_VERSION 10
#else
#define RAW_VERSION 11
#endif

#if __BYTE_ORDER__ != __ORDER_LITTLE_ENDIAN__
#error "only little-endian targets are supported"
#endif

#define NOT_COUNTED __attribute__((no_profile_instrument_function))
#define KEPT_IN(name) __attribute__((used, section(name)))

/* A kernel has no <stdint.h>. */
typedef __UINT32_TYPE__ word32;
typedef __UINT64_TYPE__ word64;

/* In halves, because many 32-bit cores have no 64-bit atomic operations. */
struct wide_count {
	word32 low, high;
};

struct value_node {
	word64 value;
	struct wide_count count;
	struct value_node *next;
};

/* The start of what clang emits for each function. */
struct function_record {
	word64 name_hash, flow_hash;
	const void *counters;
#if RAW_VERSION >= 11
	const void *uniform_counters;
#endif
#if RAW_VERSION >= 9
	const void *bitmap;
#endif
	const void *function;
	struct value_node **sites;
};

/* "carom counters" reads this; see lib/counters/freestanding.c. */
struct pool {
	struct wide_count lost_to_pool, lost_to_site;
	word32 nodes_taken;
	const word64 *version; /* keeps the word from --gc-sections */
};

void __llvm_profile_instrument_target(word64 value, void *record, word32 site);
void __llvm_profile_instrument_memop(word64 size, void *record, word32 site);

extern struct value_node __start___llvm_prf_vnds[], __stop___llvm_prf_vnds[];

/* -fprofile-generate brings its own, with flags; -fprofile-instr-generate does not. */
extern const word64 __llvm_profile_raw_version;
__attribute__((weak)) const word64 __llvm_profile_raw_version = RAW_VERSION;

/* Instrumented objects refer to this in order to pull in a runtime. */
extern int __llvm_profile_runtime;
int __llvm_profile_runtime;

static struct value_node spare_nodes[CAROM_PROFILE_SPARE_NODES] KEPT_IN("__llvm_prf_vnds");
static struct pool pool KEPT_IN("__carom_prf_pool") = { .version = &__llvm_profile_raw_version };

NOT_COUNTED static void count_one(struct wide_count *count)
{
	if (!__atomic_add_fetch(&count->low, 1, __ATOMIC_RELAXED))
		__atomic_add_fetch(&count->high, 1, __ATOMIC_RELAXED);
}

/* With a count of 1; or null if none is left. */
NOT_COUNTED static struct value_node *take_node(word64 value)
{
	__UINTPTR_TYPE__ size = (__UINTPTR_TYPE__)__stop___llvm_prf_vnds -
				(__UINTPTR_TYPE__)__start___llvm_prf_vnds;
	word32 taken = __atomic_load_n(&pool.nodes_taken, __ATOMIC_RELAXED);
	struct value_node *node;

	do {
		if ((taken + 1) * sizeof(*node) > size)
			return 0;
	} while (!__atomic_compare_exchange_n(&pool.nodes_taken, &taken, taken + 1, 1,
					      __ATOMIC_RELAXED, __ATOMIC_RELAXED));
	node = &__start___llvm_prf_vnds[taken];
	node->value = value;
	node->count.low = 1;
	return node;
}

/* Lists only grow and no value is evicted, so the difference of two readings is exact. */
NOT_COUNTED void __llvm_profile_instrument_target(word64 value, void *record, word32 site)
{
	struct value_node **link = ((struct function_record *)record)->sites;
	struct value_node *fresh = 0;

	if (!link) {
		count_one(&pool.lost_to_pool);
		return;
	}
	link += site;
	for (unsigned int length = 0; length < MAX_VALUES_PER_SITE; length++) {
		struct value_node *node = __atomic_load_n(link, __ATOMIC_ACQUIRE);

		if (!node) {
			fresh = fresh ? fresh : take_node(value);
			if (!fresh) {
				count_one(&pool.lost_to_pool);
				return;
			}
			/* The loser of a race goes on with the winner's node. */
			if (__atomic_compare_exchange_n(link, &node, fresh, 0, __ATOMIC_ACQ_REL,
							__ATOMIC_ACQUIRE))
				return;
		}
		if (node->value == value) {
			count_one(&node->count);
			return;
		}
		link = &node->next;
	}
	count_one(&pool.lost_to_site);
}

/* Sizes up to 8 and powers of two stand for themselves; the others for the range they are in. */
NOT_COUNTED static word32 size_class(word64 size)
{
	word32 power = 8;

	if (size <= 8)
		return (word32)size;
	if (size > 512)
		return 513;
	while (power * 2 <= size)
		power *= 2;
	return power == size ? power : power + 1;
}

NOT_COUNTED void __llvm_profile_instrument_memop(word64 size, void *record, word32 site)
{
	__llvm_profile_instrument_target(size_class(size), record, site);
}
