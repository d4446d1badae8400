// SPDX-License-Identifier: GPL-2.0
/* Decode a whole function, link its branches, and find which registers are live. */
#include <stdlib.h>
#include <string.h>

#include "function.h"
#include "bpftrace/lbr/probe_site.h"

/* Decoded functions are kept until they have this many instructions in all. */
#define MAX_KEPT_SITES	100000

#define MAX_CASES	1024

static struct function *functions;
static size_t nr_kept_sites;

static void decode_range(struct function *function, const struct symbol *range)
{
	for (__u64 address = range->start; address && address < range->end;) {
		struct operation *op;

		function->sites = grow(function->sites, function->nr_sites, sizeof(struct site));
		function->sites[function->nr_sites] = (struct site){};
		op = &function->sites[function->nr_sites++].op;
		operation_decode(op, address);

		/* The call of the probes, or the jump to them, leaves all registers as they were.
		 */
		if (address - function->symbol->start <= PROBE_SITE && op->target &&
		    code_at(op->target) == CODE_TRACER)
			*op = (struct operation){
				.address = address,
				.next = op->next,
				.mnemonic = ZYDIS_MNEMONIC_NOP,
			};
		address = op->next;
	}
}

static const struct symbol *find_cold_part(const struct function *function)
{
	const struct symbol *own = function->symbol;

	for (size_t i = 0; i < function->nr_sites; i++) {
		const struct operation *op = &function->sites[i].op;
		const struct symbol *other;

		if ((op->flow != FLOW_JUMP && op->flow != FLOW_BRANCH) ||
		    op->target - own->start < own->end - own->start)
			continue;

		other = loaded_find_now(op->target);
		if (other && strstr(other->name, ".cold"))
			return other;
	}

	return NULL;
}

static int by_address(const void *address, const void *site)
{
	__u64 x = *(const __u64 *)address, y = ((const struct site *)site)->op.address;

	return (x > y) - (x < y);
}

/* Return NULL unless an instruction of @function starts at @address. */
struct site *function_site(const struct function *function, __u64 address)
{
	return bsearch(&address, function->sites, function->nr_hot, sizeof(struct site),
		       by_address) ?:
	       bsearch(&address, function->sites + function->nr_hot,
		       function->nr_sites - function->nr_hot, sizeof(struct site), by_address);
}

static bool add_target(const struct function *function, struct site *site, __u64 address)
{
	struct site *target = function_site(function, address);

	if (target) {
		site->targets = grow(site->targets, site->nr_targets, sizeof(target));
		site->targets[site->nr_targets++] = target;
		target->is_target = true;
	}
	return target;
}

/* Only a kernel without retpolines and IBT compiles a switch to a table. */
static void link_table(const struct function *function, struct site *site)
{
	const struct operand *table = site->op.operands;
	__u64 address;

	if (table->kind != OPERAND_MEMORY || table->base >= 0 || table->scale != sizeof(address))
		return;

	for (size_t i = 0; i < MAX_CASES; i++)
		if (!text_read(&address, sizeof(address), table->number + i * sizeof(address)) ||
		    !add_target(function, site, address))
			break;

	if (site->nr_targets)
		site->op.flow = FLOW_JUMP;
}

static void link_site(const struct function *function, struct site *site)
{
	struct operation *op = &site->op;

	if (op->flow == FLOW_NEXT || op->flow == FLOW_CALL || op->flow == FLOW_BRANCH)
		site->next = function_site(function, op->next);

	if (op->flow == FLOW_TAIL_CALL && !op->target)
		link_table(function, site);
	else if (op->flow == FLOW_JUMP && !add_target(function, site, op->target))
		op->flow = FLOW_TAIL_CALL;
	else if (op->flow == FLOW_BRANCH && !add_target(function, site, op->target))
		op->reads |= ARGUMENTS | _BITUL(RAX);
}

static void find_live(struct function *function)
{
	for (bool changed = true; changed;) {
		changed = false;
		for (struct site *site = function->sites + function->nr_sites;
		     site-- > function->sites;) {
			unsigned int live = site->next ? site->next->live : 0;

			for (unsigned int i = 0; i < site->nr_targets; i++)
				live |= site->targets[i]->live;

			live = (live & ~site->op.overwrites) | site->op.reads;
			changed |= live != site->live;
			site->live = live;
		}
	}
}

/* The result is valid until functions_trim(). */
struct function *function_get(const struct symbol *symbol)
{
	const struct symbol *cold;
	struct function *function;

	for (function = functions; function; function = function->older)
		if (function->symbol == symbol)
			return function;

	function = checked(calloc(1, sizeof(*function)));
	*function = (struct function){ .symbol = symbol, .older = functions };
	functions = function;

	decode_range(function, symbol);
	function->nr_hot = function->nr_sites;
	cold = find_cold_part(function);
	if (cold)
		decode_range(function, cold);
	nr_kept_sites += function->nr_sites;

	for (size_t i = 0; i < function->nr_sites; i++)
		link_site(function, &function->sites[i]);
	find_live(function);
	return function;
}

/* @generation is that of code_generation(). */
void functions_trim(unsigned int generation)
{
	static unsigned int kept_generation;

	if (nr_kept_sites < MAX_KEPT_SITES && generation == kept_generation)
		return;

	kept_generation = generation;
	for (struct function *function; (function = functions); free(function)) {
		functions = function->older;
		for (size_t i = 0; i < function->nr_sites; i++) {
			free(function->sites[i].targets);
			free(function->sites[i].common);
		}
		free(function->sites);
	}
	nr_kept_sites = 0;
}

/* Call @visit for each instruction of @symbol that tests the flags, until it returns true. */
bool function_find_test(const struct symbol *symbol, bool (*visit)(void *context, __u64 address),
			void *context)
{
	const struct function *function = function_get(symbol);

	for (size_t i = 0; i < function->nr_sites; i++)
		if (function->sites[i].op.reads & FLAGS &&
		    visit(context, function->sites[i].op.address))
			return true;

	return false;
}
