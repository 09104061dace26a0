#include "pgo/kernel.h"

/* Only x86 takes the overflows of its counters as NMIs, whatever the kernel's configuration. */
static bool sees_masked_code(const struct elf_file *file, const char *event)
{
	unsigned machine = elf_file_machine(file);

	return (machine == EM_X86_64 || machine == EM_386) && !strstr(event, "-clock");
}

void kernel_explain_blind_spot(const struct samples *samples, const struct notices *notices)
{
	const struct found_files *files = binary_files(samples->binary);
	const struct elf_file *file = files->program ?: files->debug;

	if (!samples->is_kernel || !file || sees_masked_code(file, samples->event))
		return;
	notice(notices,
	       "code that runs with interrupts off is invisible to these samples%s. The compiler will take it for cold, and the place that turns them on again for hot; 'carom counters --kernel' counts both exactly",
	       elf_file_machine(file) == EM_AARCH64 ? ", unless they came by pseudo-NMI" : "");
}
