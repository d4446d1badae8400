/* SPDX-License-Identifier: GPL-2.0 */
/* What is known of the CPU's state at one point of a function. */
#ifndef LBRSNAP_MACHINE_H
#define LBRSNAP_MACHINE_H

#include "operation.h"
#include "path.h"

#define NR_CELLS	12
#define SLOT_SIZE	8

enum knowledge { VALUE_UNKNOWN, VALUE_KNOWN, VALUE_ON_STACK };

/* An origin is the low half of an instruction's address, or else one of these. */
#define ORIGIN_OF_REGISTER(number)	(1 + (number))	/* as the function was entered */
#define ORIGIN_OF_MERGE(index, number)	(((index) + 2) * NR_REGISTERS + (number))
#define origin_is_instruction(origin)	((__s32)(origin) < 0)

/* The value of a callee that no move shows has this for its @call. */
#define UNSEEN_CALL	0xffffff

/*
 * These structures have no padding, so that memcmp() can compare states.
 *
 * @number: the value if it is known, or its offset on the stack, or 0.
 * @origin: where it was made. Copies keep that, so it also tells which values are the same.
 * @call: 1 + the index of the move whose callee's result it depends on, or 0.
 * @size: how many of its low bytes are known.
 * @is_not_goal: whether it is known to differ from the result that is being explained.
 */
struct value {
	__u64 number;
	__u32 origin;
	__u32 call:24, knowledge:2, size:4, is_not_goal:2;
};

/* Eight bytes of the stack. @offset is 0 if the cell is unused. */
struct cell {
	struct value value;
	__s64 offset;
};

/*
 * @known, @holding: one bit for each even condition code.
 * @subject: the origin of the unknown value that @mnemonic compared with @number, or 0.
 * @call: as in struct value.
 */
struct flags {
	__u64 number;
	__u32 subject;
	__u32 call;
	__u16 known, holding;
	__u16 mnemonic;
	__u8 size;
	__u8 is_swapped;
};

/* The registers that pass a function's arguments. Bit i of @known is set if value i is. */
struct arguments {
	__u64 values[NR_ARGUMENTS];
	unsigned int known;
};

/*
 * What stays the same throughout a function.
 *
 * @goal: the result that is being explained, of which @goal_size bytes count.
 * @failure: the system call, whose arguments the kernel loads from memory, or NULL.
 * @storer: NULL, or the visit that is to leave the goal in memory instead of returning it.
 * @storer_size: the size of what that visit returns.
 * @arguments: what the caller passed, for a function that no probe has seen.
 * @is_blind: whether the probes may have missed any call, so that their silence shows nothing.
 * @steps_left: how many more instructions all searches for this failure may run.
 */
struct facts {
	__u64 goal;
	unsigned int goal_size;
	const struct failure *failure;
	const struct visit *storer;
	unsigned int storer_size;
	struct arguments arguments;
	bool is_blind;
	size_t *steps_left;
};

/*
 * @exposed: the lowest offset on the stack whose address was taken, or 0.
 * @stored: the last value that was the goal and was stored outside the stack.
 * @has_escaped: whether a callee's result went where it cannot be followed.
 */
struct machine {
	struct value registers[NR_REGISTERS];
	struct cell cells[NR_CELLS];
	struct flags flags;
	__s64 exposed;
	struct value stored;
	__u64 has_escaped;
};

enum truth { IS_FALSE, IS_TRUE, IS_OPEN };

/* value.c */
struct value value_known(__u64 number, __u32 origin);
struct value value_unknown(const struct operation *op, __u32 call);
bool value_has(struct value value, unsigned int size);
bool value_is_goal(struct value value, const struct facts *facts);
bool value_may_be_goal(struct value value, const struct facts *facts);
bool value_is_result(struct value value, const struct facts *facts);
__u64 number_cut(__u64 number, unsigned int size);
__s64 number_extend(__u64 number, unsigned int size);

/* storage.c: storage_store() writes to @op's first operand. */
struct value storage_address(const struct machine *machine, const struct operand *operand);
struct value storage_load(const struct machine *machine, const struct operation *op,
			  const struct operand *operand, const struct facts *facts);
void storage_store(struct machine *machine, const struct operation *op,
		   struct value value, const struct facts *facts);
void storage_forget(struct machine *machine, __s64 low, __s64 high);
void storage_forget_exposed(struct machine *machine);

/* machine.c */
void machine_enter(struct machine *machine, const struct arguments *arguments);
struct arguments machine_arguments(const struct machine *machine);
void machine_execute(struct machine *machine, const struct operation *op,
		     const struct facts *facts);
void machine_move(struct machine *machine, const struct operation *op, bool moves,
		  const struct facts *facts);
void machine_call(struct machine *machine, const struct operation *op, struct value result);
bool machine_moves_goal(const struct machine *machine, const struct operation *op,
			const struct facts *facts);

/* flags.c */
void flags_compare(struct flags *flags, ZydisMnemonic mnemonic, struct value left,
		   struct value right, unsigned int size);
enum truth flags_test(const struct flags *flags, const struct operation *op);
void flags_assume(struct machine *machine, const struct operation *op, bool holds,
		  const struct facts *facts);

/* states.c */
void state_keep_live(struct machine *machine, unsigned int live);
void state_blur(struct machine *machine, const struct facts *facts, bool is_drastic);
bool state_merge(struct machine *into, const struct machine *other, size_t index);

#endif
