// SPDX-License-Identifier: GPL-2.0
/*
 * Find out from a function's callers whether it returns a value.
 *
 * The compiler drops the result of a variant such as foo.isra.0 if no caller uses it, and
 * a function without type information may never have had one. The return register then
 * holds whatever was left there, which is often the error of the function's last callee.
 */
#include <stdlib.h>
#include <string.h>

#include "instruction.h"

#define OPCODE_CALL	0xe8
#define OPCODE_JUMP	0xe9
#define CALL_SIZE	5

/* A caller uses a result within a few instructions, so look no further than this. */
#define MAX_STEPS	200

/* A direct call or jump from one function to the start of another */
struct site {
	const struct symbol *callee;
	__u64 address;
};

/* The sites in vmlinux or in one module */
struct sites {
	struct sites *next;
	const char *module;
	struct site *list;
	size_t nr;
};

static void note_site(struct sites *sites, const __u8 *bytes, __u64 address, __u64 low, __u64 high)
{
	const struct symbol *callee;
	__s32 distance;
	__u64 target;

	memcpy(&distance, bytes + 1, sizeof(distance));
	target = address + CALL_SIZE + distance;
	if (target < low || target >= high)
		return;

	/* Call depth tracking sends calls through the padding in front of a function. */
	callee = symbols_find(target);
	if (callee && starts_with(callee->name, "__pfx_"))
		callee = symbols_find(target = callee->end);
	if (!callee || callee->start != target)
		return;

	sites->list = grow(sites->list, sites->nr, sizeof(*sites->list));
	sites->list[sites->nr++] = (struct site){ callee, address };
}

/* Decoding all code would be slow. Other bytes hardly ever spell a call of a function's start. */
static void scan(struct sites *sites, __u64 low, __u64 high)
{
	for (__u64 start = low; start < high; start += TEXT_PAGE_SIZE) {
		__u8 bytes[TEXT_PAGE_SIZE + CALL_SIZE - 1];
		size_t size = text_read(bytes, sizeof(bytes), start);

		for (size_t i = 0; i + CALL_SIZE <= size; i++)
			if (bytes[i] == OPCODE_CALL || bytes[i] == OPCODE_JUMP)
				note_site(sites, bytes + i, start + i, low, high);
	}
}

static const struct sites *sites_around(const struct symbol *function)
{
	const struct symbol *first = NULL, *last = NULL;
	static struct sites *all;
	struct sites *sites;

	for (sites = all; sites; sites = sites->next)
		if (!strcmp(sites->module, function->module ?: ""))
			return sites;

	sites = checked(malloc(sizeof(*sites)));
	*sites = (struct sites){ .next = all, .module = function->module ?: "" };
	all = sites;

	/* Scan the run of the module's functions that has @function. */
	for (const struct symbol *symbol = NULL; (symbol = symbols_next(symbol));) {
		bool is_inside = !strcmp(symbol->module ?: "", sites->module);

		if (!is_inside && symbol->start > function->start)
			break;
		first = is_inside ? first ?: symbol : NULL;
		last = symbol;
	}

	scan(sites, first->start, last->end);
	return sites;
}

/* What a caller does with the return register after a call, from the weakest evidence up */
enum use { IGNORES, RETURNS, READS };

static enum use find_use(__u64 address, unsigned int *steps_left)
{
	enum use use = IGNORES, other;
	struct instruction insn;

	for (; *steps_left; address = insn.flow == FLOW_JUMP ? insn.target : insn.next) {
		--*steps_left;
		instruction_decode(&insn, address);

		/* Compilers push any register to align the stack, and a bool takes only a byte. */
		if (insn.decoded.mnemonic != ZYDIS_MNEMONIC_PUSH &&
		    instruction_reads(&insn, 32) & 1 << RAX)
			return READS;
		if (instruction_writes(&insn) & 1 << RAX &&
		    insn.decoded.meta.category != ZYDIS_CATEGORY_CMOV)
			break;

		if (insn.flow == FLOW_JUMP)
			insn.flow = flow_on_arrival(insn.target);
		if (insn.flow == FLOW_RETURN)
			return RETURNS;

		if (insn.flow == FLOW_BRANCH) {
			other = find_use(insn.next, steps_left);
			use = other > use ? other : use;
			insn.flow = flow_on_arrival(insn.target);
		}
		if (use == READS || (insn.flow != FLOW_NEXT && insn.flow != FLOW_JUMP))
			break;
	}

	return use;
}

/*
 * Return what the direct callers of @function show. A caller that passes the register on
 * counts if @has_result() says that the caller has a result.
 */
enum evidence callers_examine(const struct symbol *function,
			      bool (*has_result)(const struct symbol *caller))
{
	const struct sites *sites = sites_around(function);
	enum evidence evidence = NO_CALLER;

	for (const struct site *site = sites->list; site < sites->list + sites->nr; site++) {
		unsigned int steps_left = MAX_STEPS;
		const struct symbol *caller;
		struct instruction insn;
		enum use use;

		if (site->callee->start != function->start)
			continue;

		instruction_decode(&insn, site->address);
		use = insn.flow == FLOW_JUMP ? RETURNS : find_use(insn.next, &steps_left);
		caller = symbols_find(site->address);
		if (use == READS || (use == RETURNS && caller && has_result(caller)))
			return RESULT_USED;
		evidence = RESULT_IGNORED;
	}

	return evidence;
}
