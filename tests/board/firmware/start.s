@ Start-up code of the test firmware, for every core.
	.syntax unified
	.section .vectors, "ax"
	.arm
	.balign 32
	.global reset
	.type reset, %function
reset:	b	start
	.rept 5
	b	.
	.endr
	b	interrupt

start:	adr	r0, reset
	mcr	p15, 0, r0, c12, c0, 0		@ VBAR
	mrc	p15, 0, r0, c0, c0, 5		@ MPIDR
	and	r0, r0, #3
	ldr	r1, =stacks_end
	sub	r1, r1, r0, lsl #14
	cps	#0x12				@ IRQ mode
	mov	sp, r1
	cps	#0x13				@ supervisor mode
	sub	sp, r1, #4096
	cmp	r0, #0
	bne	1f
	ldr	r0, =__carom_profile_start
	ldr	r1, =__carom_profile_load
	ldr	r2, =__carom_profile_end
	sub	r2, r2, r0
	blx	memcpy
	blx	first_core
1:	blx	other_core
2:	wfi
	b	2b

interrupt:
	sub	lr, lr, #4
	push	{r0-r3, r12, lr}
	blx	on_timer
	clrex
	ldm	sp!, {r0-r3, r12, pc}^
	.ltorg

	.thumb
	.global memcpy, __aeabi_memcpy, __aeabi_memcpy8, stubs
	.type memcpy, %function
	.type __aeabi_memcpy, %function
	.type __aeabi_memcpy8, %function
memcpy:
__aeabi_memcpy:
__aeabi_memcpy8:
	cbz	r2, 1f
	subs	r2, #1
	ldrb	r3, [r1, r2]
	strb	r3, [r0, r2]
	b	memcpy
1:	bx	lr

@ 300 functions of two bytes each.
	.type stubs, %function
stubs:	.rept 300
	bx	lr
	.endr
