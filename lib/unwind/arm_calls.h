/* Whether a call can have led to a frame. It tells a stale return address from a live one. */
#pragma once

#include "unwind/machine.h"

/* `call` is a return address. True where there is doubt, as for a call through a register. */
bool arm_call_leads_to(const struct site *call, const struct site *callee);
