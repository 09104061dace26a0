#include "libraries.h"

/* Its frame is too large for an immediate operand. */
void call_back(void (*function)(void))
{
	volatile char buffer[5000];

	buffer[0] = 0;
	function();
	buffer[1] = buffer[0];
}
