// SPDX-License-Identifier: GPL-2.0
/* Turn a snapshot into a path: name its addresses, and find the part that the user asked for. */
#include <string.h>

#include "capture.h"
#include "options.h"
#include "path.h"
#include "bpftrace/lbr/marking.h"

/*
 * Code that enters or leaves an interrupt or a page fault. With FRED, system calls share the
 * entry from user space, so the handlers behind it are listed too.
 */
static const char * const interrupts[] = {
	"asm_sysvec_*", "asm_common_interrupt", "irq_entries_start", "asm_exc_nmi",
	"asm_exc_page_fault", "native_irq_return_iret", "nmi_restore",
	"asm_fred_entrypoint_kernel", "asm_fred_exit_kernel", "fred_entry_from_kernel",
	"fred_extint*", "fred_sysvec_*", "fred_hwexc*", "fred_exc_nmi", "exc_page_fault",
	"common_interrupt",
};

static bool is_interrupt_code(const struct symbol *symbol)
{
	for (size_t i = 0; i < ARRAY_SIZE(interrupts); i++)
		if (name_matches_owned(symbol->name, interrupts[i]))
			return true;

	return false;
}

static enum owner classify(const struct symbol *symbol)
{
	enum owner owner = owner_by_name(symbol->name);

	if (symbol_is_own_program(symbol) || symbol_is_probe_page(symbol))
		return TRACER;
	if (symbol_is_bpf(symbol))
		return owner == EXIT_GATE ? EXIT_GATE : PROGRAM;

	return symbol->module || (owner == TRACER && targets_find(symbol->start)) ? KERNEL : owner;
}

/*
 * BPF trampolines may have no symbols, in which case any unknown kernel address is taken
 * for one. That is always so for the doctor, whose probes come and go too quickly to read
 * the symbols again for each.
 */
static enum owner classify_unnamed(__u64 address)
{
	unsigned char code[3];

	if (!is_kernel_address(address))
		return KERNEL;
	if (text_read(code, sizeof(code), address) == sizeof(code) && is_jump_to_register(code))
		return THUNK;

	return loaded_bpf_has_names() && options->verb != DOCTOR ? KERNEL : EXIT_GATE;
}

/*
 * Classify @address, and set @is_interrupt if it is in code that enters or leaves an
 * interrupt. The answers are cached, because the same few symbols appear in every
 * event.
 */
static enum owner owner_of(__u64 address, const struct symbol *symbol, bool *is_interrupt)
{
	static struct {
		__u64 start;
		enum owner owner;
		bool is_interrupt;
	} cache[1021], *entry;

	if (!symbol)
		return classify_unnamed(address);
	/* Do not cache code outside vmlinux, because its memory can be freed and reused. */
	if (symbol->module)
		return classify(symbol);

	entry = &cache[symbol->start % ARRAY_SIZE(cache)];
	if (entry->start != symbol->start) {
		entry->start = symbol->start;
		entry->owner = classify(symbol);
		entry->is_interrupt = is_interrupt_code(symbol);
	}

	*is_interrupt |= entry->is_interrupt;
	return entry->owner;
}

/* Return true if @frame is the return address of the call with which a function starts. */
bool path_is_probes_call(__u64 frame, const struct event *event)
{
	const struct symbol *symbol = loaded_find(frame, event);

	return symbol && frame - symbol->start <= PAST_PROBE_SITE;
}

/* Return true if the return address @frame is on the stack only because of a probe. */
bool path_is_tracers_frame(__u64 frame, const struct event *event)
{
	const struct symbol *symbol = loaded_find(frame, event);
	bool is_interrupt = false;

	return !symbol || is_tracer(owner_of(frame, symbol, &is_interrupt)) ||
	       path_is_probes_call(frame, event);
}

/*
 * Search backwards for the record at which the traced call began. If there is none, the
 * records do not cover the whole call, and the cause of a failure may be missing.
 */
static void find_start(struct path *path, const struct step *steps, const struct target *target)
{
	const __u64 show_it = PERF_SAMPLE_BRANCH_ANY | PERF_SAMPLE_BRANCH_ANY_CALL |
			      PERF_SAMPLE_BRANCH_ANY_RETURN;
	const struct step *own_return = NULL;
	unsigned int nr_inner_calls = 0;

	path->start = -1;
	path->start_is_known = hook_is_exit(target->hook) && path->filter & show_it &&
			       path->filter & PERF_SAMPLE_BRANCH_KERNEL;

	for (int i = path->nr - path->nr_newest_tracers; path->start_is_known && i--;) {
		const struct step *step = &steps[i];
		__u64 offset = path->branches[i].record.to - target->address;
		bool to_own_trampoline = own_return && symbol_is_bpf(path->branches[i].to) &&
					 step->to_start == own_return->to_start;

		if (!step->for_tracer && is_functions_return(step)) {
			/*
			 * The first return found is that of the traced call. Any further one
			 * from the same function ends a recursive call, whose start must be
			 * skipped.
			 */
			nr_inner_calls += to_own_trampoline ||
					  (own_return && step->from_start == target->address);
			own_return = own_return ?: step;
		} else if (nr_inner_calls) {
			nr_inner_calls -= !offset;
		} else if (offset <= (step->for_tracer ? PAST_PROBE_SITE : 0) ||
			   (to_own_trampoline && step->for_tracer)) {
			/*
			 * If the filter records only returns, the call itself is missing. The
			 * start is then marked by a helper's return to the part of the
			 * trampoline that runs before the function.
			 */
			path->start = i;
			break;
		}
	}
}

static bool enters_from_user(const struct symbol *to)
{
	return to && (starts_with(to->name, "entry_SYSCALL") ||
		      !strcmp(to->name, "asm_fred_entrypoint_user"));
}

/*
 * Look for an interrupt or a page fault since the function's start. If the start was
 * not found, look back as far as the entry of the system call.
 */
static void find_interrupt(struct path *path, const struct step *steps)
{
	if (path->start < 0 && !(path->filter & PERF_SAMPLE_BRANCH_ANY))
		return;

	for (int i = path->nr - 1; i > path->start && !enters_from_user(path->branches[i].to); i--)
		path->interrupted |= steps[i].is_interrupt;
}

/*
 * Return the number of valid records. A kernel without BPF_F_BRANCH_STATUS counts every
 * slot of the ring, and its invalid slots are zero or repeat a record. Drop those from
 * the old end.
 */
unsigned int path_count_valid(const struct event *event)
{
	const struct perf_branch_entry *records = event->records;
	unsigned int nr = event->nr_records;

	while (event->status.reason == LBRSNAP_UNKNOWN && nr &&
	       (!records[nr - 1].from ||
		(nr > 1 && !memcmp(&records[nr - 1], &records[nr - 2], sizeof(*records)))))
		nr--;

	return nr;
}

static void add_branch(struct path *path, struct step *steps, const struct event *event,
		       const struct perf_branch_entry *record)
{
	const struct symbol *from = loaded_find(record->from, event);
	const struct symbol *to = loaded_find(record->to, event);
	struct step *step = &steps[path->nr];
	bool is_interrupt = false;

	path->branches[path->nr++] = (struct branch){ .record = *record, .from = from, .to = to };
	*step = (struct step){
		.from = record->from,
		.to = record->to,
		.from_start = from ? from->start : 0,
		.to_start = to ? to->start : 0,
		.from_owner = owner_of(record->from, from, &is_interrupt),
		.to_owner = owner_of(record->to, to, &is_interrupt),
		.to_is_cold = to && strstr(to->name, ".cold"),
	};
	step->is_interrupt = is_interrupt;
}

void path_build(struct path *path, const struct event *event)
{
	struct marking marking = {};

	*path = (struct path){ .filter = event->status.filter ?: options->filter };

	/* Without the series, AMD's driver also reports branches that were only speculated. */
	for (unsigned int i = path_count_valid(event); i--;)
		if (event->records[i].spec != PERF_BR_SPEC_WRONG_PATH)
			add_branch(path, marking.steps, event, &event->records[i]);

	marking.nr = path->nr;
	for (unsigned int i = 0; i < path->nr; i++)
		follow_call(&marking, i);
	for (unsigned int i = path->nr; i--;) {
		follow_return(&marking, i);
		path->branches[i].is_tracers = marking.steps[i].is_tracers;
		path->nr_tracers += marking.steps[i].is_tracers;
		path->nr_newest_tracers += !marking.has_met_kernel;
	}

	find_start(path, marking.steps, &targets[event->target]);
	find_interrupt(path, marking.steps);
}
