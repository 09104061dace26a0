// Each function is followed by the edges of its graph, as print_graph.c writes them.
	.type stops, %function
stops:	brk #1
	.size stops, . - stops

	.type branches, %function
branches:
	cbz x0, 1f		// 0
	tbnz x0, #3, 2f		// 1
	b.gt 1f			// 2
	bl stops		// 3
1:	blr x1			// 4
	ret
2:	b byte_table		// 6
	.size branches, . - branches
// branches: out>0 0>4 0>1 1>6 1>2 2>4 2>3 3>out 4>out 6>out!

	.type byte_table, %function
byte_table:
	cmp w0, #1		// 0
	b.hi 3f
	adrp x1, table		// 2
	add x1, x1, :lo12:table
	ldrb w1, [x1, w0, uxtw]
	adr x2, 1f
	add x1, x2, w1, sxtb #2
	br x1
1:	add w0, w0, #1		// 8
2:	add w0, w0, #2		// 9
	add w0, w0, #3
3:	ret			// 11
	.size byte_table, . - byte_table
// byte_table: out>0 0>11 0>2 2>* *>8 *>9 8>9 9>11 11>out

	.section .rodata
table:	.byte 0, 1
	.byte 2			// not part of it
