/*
 * A busy loop behind a literal pool. Taken for Thumb code, the pool is an IT instruction and half
 * of a wide one, which swallows the loop's first.
 */
	.syntax unified
	.text
	.macro function name
	.global \name
	.type \name, %function
\name:
	ldr r1, 1f
	vldr d0, 2f
	b 3f
	.balign 4
2:	.word 0xf000bf04, 0xe92d4770
1:	.word 0xf8dfbf01
3:	adds r2, r2, r1
	eors r2, r2, r0
	subs r0, r0, #1
	bne 3b
	bx lr
	.size \name, . - \name
	.endm

	.thumb
	function thumb_pool
	.arm
	.balign 4
	function arm_pool

	.global main
	.type main, %function
main:
	push {r4, lr}
	ldr r0, =2000000
	bl thumb_pool
	ldr r0, =2000000
	bl arm_pool
	mov r0, #0
	pop {r4, pc}
	.ltorg
	.size main, . - main

	.section .note.GNU-stack, "", %progbits
