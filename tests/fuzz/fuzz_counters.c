/* The input is a program's memory, and then a store's records of counters. */
#include "fuzz.h"

#include "counters/ledger.h"
#include "counters/llvm_read.h"

static bool read_input(void *context, uint64_t address, void *bytes, size_t size)
{
	struct reader in = *(const struct reader *)context;
	const uint8_t *found = reader_bytes(&in, address) ? reader_bytes(&in, size) : NULL;

	return found && memcpy(bytes, found, size);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	CLEANUP(counters_free) struct counters counters = { 0 };
	CLEANUP(ledger_free) struct ledger ledger = { 0 };
	struct reader in = reader_of(data, size);
	struct llvm_sections sections = { .version = reader_u8(&in) };
	struct memory memory = { .read = read_input, .context = &in };
	struct error error;

	sections.version |= (uint64_t)reader_u8(&in) << 56;
	sections.word_size = reader_u8(&in) % 2 ? 8 : 4;
	sections.records.size = reader_u8(&in);
	sections.counters.size = reader_u8(&in);
	sections.bitmap.size = reader_u8(&in);
	llvm_read(&(struct loaded_object){ .memory = &memory }, &sections, &counters, &error);

	in = reader_of(data, size);
	ledger_replay(&ledger, &(struct segment_cursor){ .type = RECORD_COUNTER_TOTAL },
		      reader_blob(&in));
	ledger_replay(&ledger, &(struct segment_cursor){ .type = RECORD_COUNTS }, in);
	return 0;
}
