/* SPDX-License-Identifier: GPL-2.0 */
/*
 * This header lets a program call the functions that classify AMD's records in user space.
 * drivers.sh makes the kernel's headers empty, and what the functions need from them is below.
 */
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>

typedef uint8_t u8;
typedef uint16_t u16;
typedef uint32_t u32;
typedef uint64_t u64;

enum {
	X86_BR_NONE, X86_BR_USER = 1, X86_BR_KERNEL = 2, X86_BR_CALL = 4, X86_BR_RET = 8,
	X86_BR_JCC = 16, X86_BR_JMP = 32, X86_BR_IRET = 64, X86_BR_ZERO_CALL = 128,
	X86_BR_ANY = 252,
};

enum { PERF_BR_NON_SPEC_CORRECT_PATH = 2, PERF_BR_SPEC_CORRECT_PATH };

struct perf_branch_entry {
	u64 from, to, bits;
};

/* This array stands for the kernel's text: FRED's entry points, the IDT's, and other code. */
static u8 text[1024];

#define asm_fred_entrypoint_user	text
#define asm_fred_entrypoint_kernel	(text + 256)
#define __entry_text_start		(text + 512)
#define __entry_text_end		(text + 768)
#define AT(offset)			((u64)text + (offset))
#define IN_ENTRY			AT(600)
#define ELSEWHERE			AT(800)

#define BIT(n)				(1UL << (n))
#define BUILD_BUG_ON(condition)		_Static_assert(!(condition), #condition)
#define likely(condition)		(condition)
#define unlikely(condition)		(condition)
#define CONFIG_X86_64			1
#define CONFIG_X86_FRED			1
#define IS_ENABLED(CONFIG_X)		(CONFIG_X)
#define MODULES_VADDR			1
#define MODULES_END			1
#define __is_kernel_text(ip)		((ip) - AT(0) < sizeof(text))
#define kernel_ip(ip)			__is_kernel_text(ip)
#define native_rdmsrq(msr)		(msr)
#define rdmsrq(msr, value)		((value) = (msr))
#define __get_kernel_nofault(to, from, type, label) \
	do { if (!memcpy(to, (void *)(from), sizeof(type))) goto label; } while (0)

/*
 * AMD records a fused compare and jump at the compare's address, so when the kernel's decoder finds
 * no branch at an address, it looks further for the jump. This mock always finds one three bytes
 * on.
 */
static int decode_fused(int *offset)
{
	*offset = 3;
	return X86_BR_JCC | X86_BR_KERNEL;
}

#define branch_type_fused(...)		decode_fused(offset)
#define branch_type(...)		X86_BR_NONE

#include "amd/lbr_record.h"
