# Each function is followed by the edges of its graph, as print_graph.c writes them.
	.type abort, @function
abort:	ret			# known by its name
	.size abort, . - abort

	.type branches, @function
branches:
	jz 1f			# 0
	js offset_table		# 1
	call abort		# 2
	nop
1:	call *%rax		# 4
	rep ret
	.size branches, . - branches
# branches: out>0 0>4 0>1 1>out! 1>2 2>out 4>out

	.type offset_table, @function
offset_table:
	lea offsets(%rip), %rdx	# 0
	movslq (%rdx, %rax, 4), %rax
	add %rdx, %rax
	notrack jmp *%rax
.L1:	inc %eax		# 4
.L2:	ret			# 5
	.size offset_table, . - offset_table
# offset_table: out>0 0>* *>4 *>5 4>5 5>out

	.type computed_goto, @function
computed_goto:
	jmp *(%rbx, %rax, 8)	# 0
.L3:	inc %eax		# 1
.L4:	ret			# 2
	.size computed_goto, . - computed_goto
# computed_goto: out>0 0>* *>out *>1 *>2 1>2 2>out

	.type split, @function
split:	jz split.cold		# 0
.L5:	ret			# 1
	.size split, . - split
	.type split.cold, @function
split.cold:
	jmp .L5			# 2
	.size split.cold, . - split.cold
# split: out>0 0>2 0>1 1>out 2>1

	.type unknown_bytes, @function
unknown_bytes:
	jz 1f			# 0
	.byte 0x06		# 1
1:	ret			# 2
	.size unknown_bytes, . - unknown_bytes
# unknown_bytes: out>0 0>out out>1 1>out out>2 2>out

	.section .rodata
offsets:
	.long .L1 - offsets, .L2 - offsets, 0x7fffffff
	.balign 8
	.quad .L3, .L4
