@ Each function is followed by the edges of its graph, as print_graph.c writes them.
	.syntax unified
	.macro function name
	.balign 4
	.type \name, %function
\name:
	.endm
	.macro end name
	.size \name, . - \name
	.endm

	.thumb
function leaf
	bx lr
end leaf
@ leaf: out>0 0>out

function stops
	bl leaf
	b stops
end stops
@ stops: out>0 0>0 0>out

function stops_by_tail_call
	b stops
end stops_by_tail_call

function it_blocks
	cmp r0, #0		@ 0
	ite eq
	moveq r0, #1
	movne r0, #2
	itt gt
	movgt r0, #3
	bxgt lr
	it lt			@ 7
	bllt leaf
	it mi			@ 9
	popmi {r4, pc}
	cbz r0, 1f		@ 11
	b.w leaf		@ 12
1:	ldr pc, [sp], #4	@ 13
end it_blocks
@ it_blocks: out>0 0>out 0>7 7>9! 7>9 9>out 9>11 11>13 11>12 12>out! 13>out

function literal_pool
	ldr r0, 1f		@ 0
	b 2f
	.balign 4
1:	.word 0xe7fe4770	@ reads as "bx lr; b ."
2:	bx lr			@ 2
end literal_pool
@ literal_pool: out>0 0>2 2>out

function byte_table
	tbb [pc, r0]		@ 0
0:	.byte (1f - 0b) / 2, (2f - 0b) / 2, (1f - 0b) / 2, 0
1:	adds r0, #1		@ 1
2:	bx lr			@ 2
end byte_table
@ byte_table: out>0 0>* *>1 *>2 1>2 2>out

function halfword_table
	tbh [pc, r0, lsl #1]	@ 0
0:	.short (2f - 0b) / 2, (1f - 0b) / 2
1:	adds r0, #1		@ 1
2:	bx lr			@ 2
end halfword_table
@ halfword_table: out>0 0>* *>1 *>2 1>2 2>out

function word_table
	adr r2, 0f		@ 0
	ldr r3, [r2, r0, lsl #2]
	add r2, r3
	bx r2
	.balign 4
0:	.word 1f + 1 - 0b, 2f + 1 - 0b
1:	adds r0, #1		@ 5, after a nop
2:	bx lr			@ 6
end word_table
@ word_table: out>0 0>* *>5 *>6 5>6 6>out

function never_returns
	cbz r0, 1f		@ 0
	bl stops_by_tail_call	@ 1
1:	bl leaf			@ 2
	bx lr
end never_returns
@ never_returns: out>0 0>2 0>1 1>out 2>out

function landing_pad
	b 1f			@ 0
	movs r0, #0		@ 1
1:	bx lr			@ 2
end landing_pad
@ landing_pad: out>0 0>2 out>1 1>2 2>out

	.arm
function address_table
	cmp r0, #1		@ 0
	ldrls pc, [pc, r0, lsl #2]
	b 2f			@ 2
	.word 1f, 2f
1:	add r0, r0, #1		@ 3
2:	mov pc, lr		@ 4
end address_table
@ address_table: out>0 0>* 0>2 *>3 *>4 2>4 3>4 4>out

function branch_table
	addls pc, pc, r0, lsl #2	@ 0
	bx lr			@ 1
	b 1f			@ 2
	b leaf_in_arm		@ 3
1:	ldm sp!, {r4, r5, pc}	@ 4
end branch_table
@ branch_table: out>0 0>* 0>1 1>out *>out *>2 *>3 2>4 3>out! 4>out

function leaf_in_arm
	bx lr
end leaf_in_arm
