#include "base/serial.h"

uint64_t serial_next(void)
{
	static uint64_t last;

	return ++last;
}
