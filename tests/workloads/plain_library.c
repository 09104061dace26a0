/* A C library that calls back. With -DOPAQUE its frame is one that no scan of the code can size. */
#include "workload.h"

void through_library(void (*leaf)(void));

#if defined(OPAQUE) && defined(__x86_64__)
__asm__(".text\n.global through_library\n.type through_library, @function\nthrough_library:\n"
	"push %rbp\nxor %ebp, %ebp\ncall *%rdi\npop %rbp\nret\n"
	".size through_library, . - through_library");
#else
void through_library(void (*leaf)(void))
{
	volatile unsigned local[16];

	local[sink % 16] = 1;
	leaf();
	sink = local[sink % 16];
}
#endif
