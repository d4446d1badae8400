/* SPDX-License-Identifier: GPL-2.0 */
/* These are the instructions that fused.c measures, each as a struct row. */
	.macro row instruction:vararg
0:	.byte 2f - 1f
1:	\instruction
2:	jne 0b
	.org 0b + 16
	.asciz "\instruction"
	.org 0b + 64
	.endm

	.macro sources op, ax, r8, wide, place:vararg
	row \op \ax, \place
	row \op \r8, \place
	row \op $1, \place
	row \op $\wide, \place
	.endm

	.macro forms op, ax, r8, wide
	.irp place, \ax, \r8, (%rdi), (%rsp), (%r13), 8(%r12), 999(%rdi), 9(%rip)
	sources \op, \ax, \r8, \wide, \place
	.endr
	sources \op, \ax, \r8, \wide, 999(%rdi,%r9)
	sources \op, \ax, \r8, \wide, 9(,%rdi)
	.endm

	.section .rodata
	.globl known, others, last

/* Each byte of an immediate looks like a jump, so that a length that is too short shows. */
known:
	.irp op, add, or, and, sub, xor, cmp
	forms \op\()b, %al, %r8b, 0x75
	forms \op\()w, %ax, %r8w, 0x7575
	forms \op\()l, %eax, %r8d, 0x75757575
	forms \op\()q, %rax, %r8, 0x75757575
	.endr
	row test %ax, %ax
	row test %r8w, 8(%rsp)
	row test $0x7575, %ax
	row test $0x75757575, %eax
others:
	forms testw, %ax, %r8w, 0x7575
	forms testq, %rax, %r8, 0x75757575
	forms movw, %ax, %r8w, 0x7575
	row data16 cmpq $0x75757575, %rax
	row cmpw $0x7575, %gs:8
	row nopw (%rax)
last:

	.section .note.GNU-stack, "", @progbits
