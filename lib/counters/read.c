#include "counters/read.h"

#include "counters/gcc_read.h"
#include "counters/llvm_layout.h"
#include "counters/llvm_read.h"
#include "counters/reading.h"

bool counters_read(const struct loaded_object *object, struct counters *counters,
		   struct error *error)
{
	struct llvm_sections sections;

	if (!llvm_locate(object, &sections, error) ||
	    !(sections.counters.size ? llvm_read(object, &sections, counters, error)
				     : gcc_read(object, counters, error)))
		return false;
	if (!counters->shape.functions.count)
		return true;

	const struct region *home = memory_region_at(
		object->memory,
		word_value(sections.counters.start + sections.counter_bias, sections.word_size));

	if (sections.counter_bias && home)
		counters->shared_file = region_hash(home, home->key.inode) | 1;
	counters->shape.identity_kind = elf_file_identity(object->file, &counters->shape.identity);
	counters->shape.path = strdup(object->path);
	return counters->shape.path || fail_memory(error);
}
