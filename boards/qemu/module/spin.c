// SPDX-License-Identifier: GPL-2.0-only OR MIT
/*
 * Load inside a module. Writing N to /sys/module/spin/parameters/irqs_on or irqs_off
 * executes N instructions in spin_loop(), with interrupts in that state.
 */
#include <linux/irqflags.h>
#include <linux/kernel.h>
#include <linux/module.h>

static noinline void spin_loop(unsigned int instructions)
{
	unsigned int turns = instructions / 2 + 1;

	asm volatile("1: subs %0, %0, #1; bne 1b" : "+r"(turns) : : "cc");
}

static int spin_irqs_on(const char *text, const struct kernel_param *param)
{
	unsigned int instructions;
	int error = kstrtouint(text, 0, &instructions);

	if (error)
		return error;
	spin_loop(instructions);
	return 0;
}

static int spin_irqs_off(const char *text, const struct kernel_param *param)
{
	unsigned long flags;
	int error;

	local_irq_save(flags);
	error = spin_irqs_on(text, param);
	local_irq_restore(flags);
	return error;
}

module_param_call(irqs_on, spin_irqs_on, NULL, NULL, 0200);
module_param_call(irqs_off, spin_irqs_off, NULL, NULL, 0200);

MODULE_DESCRIPTION("Busy loop for testing profilers");
MODULE_LICENSE("Dual MIT/GPL");
