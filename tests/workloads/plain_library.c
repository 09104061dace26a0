/*
 * A C library that calls back. With -DOPAQUE its frame is one that no scan of the code can size;
 * on ARM, only .debug_frame describes it.
 */
#include "workload.h"

void through_library(void (*leaf)(void));

#if defined(OPAQUE) && defined(__x86_64__)
__asm__(".text\n.global through_library\n.type through_library, @function\nthrough_library:\n"
	"push %rbp\nxor %ebp, %ebp\ncall *%rdi\npop %rbp\nret\n"
	".size through_library, . - through_library");
#elif defined(OPAQUE) && defined(__arm__)
__asm__(".text\n.syntax unified\n.thumb\n.cfi_sections .debug_frame\n.global through_library\n"
	".type through_library, %function\n.thumb_func\nthrough_library:\n.cfi_startproc\n"
	"push {r4, lr}\n.cfi_def_cfa_offset 8\n.cfi_offset lr, -4\n"
	"movs r4, #8\nmuls r4, r4\nsub sp, sp, r4\n.cfi_def_cfa_offset 72\n"
	"blx r0\nadd sp, r4\n.cfi_def_cfa_offset 8\npop {r4, pc}\n.cfi_endproc\n"
	".size through_library, . - through_library");
#else
/* Its frame is too large for an immediate operand. */
void through_library(void (*leaf)(void))
{
	volatile unsigned local[1250];

	local[sink % 16] = 1;
	leaf();
	sink = local[sink % 16];
}
#endif
