#include "store/counter_record.h"

void counter_entry_encode(const struct counter_entry *entry, const struct counts *counts,
			  struct buffer *body)
{
	CLEANUP(buffer_free) struct buffer cells = { 0 };

	counts_encode(counts, &cells);
	body->failed |= cells.failed;
	buffer_integer(body, entry->account, 8);
	buffer_varint(body, entry->effect);
	buffer_varint(body, entry->gaps);
	buffer_string(body, entry->unit);
	buffer_string(body, entry->process);
	buffer_blob(body, entry->source.next, entry->source.left);
	buffer_blob(body, cells.items, cells.count);
}

bool counter_entry_next(struct reader *body, struct counter_entry *entry)
{
	if (!body->left)
		return false;
	entry->account = reader_u64(body);
	entry->effect = reader_index(body, ENTRY_MERGED + 1);
	entry->gaps = reader_varint(body);
	entry->unit = reader_string(body);
	entry->process = reader_string(body);
	entry->source = reader_blob(body);
	entry->counts = reader_blob(body);
	return !body->failed;
}

bool counter_entry_add(const struct counter_entry *entry, struct counts *sum)
{
	CLEANUP(counts_free) struct counts counts = { 0 };
	struct reader in = entry->counts;

	if (entry->effect == ENTRY_SKIPPED)
		return true;
	counts_decode(&in, &counts);
	if (!in.failed)
		counts_add(sum, &counts);
	return !in.failed;
}
