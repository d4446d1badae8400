// SPDX-License-Identifier: GPL-2.0
/*
 * The sweep calls a probed function many times. It interrupts the first call after one instruction,
 * the next after two, and so on, to find the races between a snapshot and an interrupt. Each such
 * call is a "point".
 */
#include <err.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "judge.h"
#include "sweep.skel.h"

#define MONITOR			"/dev/ttyS1"
#define IRQ_WORK_VECTOR		0xf6
#define NEVER_BY_ITSELF		BIT(40)
#define MAX_SKID		256
#define MAX_TRIES		1000
#define FEW_RECORDS		2

/* All hooks read records with the same loop, so most ask for few to keep the sweep short. */
static const struct hook {
	const char *name, *program;
	bool early;
	unsigned int asked;
	bool counterless;	/* a software event arms the LBR, and no counter does */
} hooks[] = {
	{ "fexit", "on_fexit", false, MAX_RECORDS, false },
	{ "early fexit", "on_fexit", true, MAX_RECORDS, false },
	{ "early fentry", "on_fentry", true, FEW_RECORDS, false },
	{ "early tracepoint", "on_tracepoint", true, FEW_RECORDS, false },
	{ "early kprobe", "on_kprobe", true, FEW_RECORDS, false },
	{ "early kretprobe", "on_kretprobe", true, FEW_RECORDS, false },
	{ "early kretprobe.multi", "on_kretprobe_multi", true, FEW_RECORDS, false },
	{ "fexit, counterless", "on_fexit", false, MAX_RECORDS, true },
};

/*
 * A scene says what interrupts the hook. @kinds[0] arrives in the hook, and @kinds[1], if set,
 * arrives in the handler of the first. @swept is the index of the one that is tried at every step.
 * For the other, the sweep picks one step.
 */
static const struct scene {
	const char *name;
	bool in_softirq;
	enum trap_kind kinds[NR_TRAP_LEVELS];
	int swept;
} scenes[] = {
	{ "IRQ", false, { TRAP_IRQ }, 0 },
	{ "NMI", false, { TRAP_NMI }, 0 },
	{ "PMI", false, { TRAP_PMI }, 0 },
	{ "late PMI", false, { TRAP_LATE_PMI }, 0 },
	{ "NMI in IRQ in soft IRQ", true, { TRAP_IRQ, TRAP_NMI }, 0 },
	{ "PMI in IRQ in soft IRQ", true, { TRAP_IRQ, TRAP_PMI }, 1 },
	{ "vCPU scheduled out", false, { TRAP_SCHEDULE_OUT }, 0 },
};

static struct sweep_bpf *skel;
static struct perf_branch_entry last_record;
static unsigned int seed, max_points;
static bool any_failed;

/*
 * QEMU delivers interrupts only between translated blocks, so the sweep needs a block for each
 * instruction. That is too slow to leave on while programs are loaded and attached.
 */
static void set_stepping(bool on)
{
	int fd = open(MONITOR, O_WRONLY | O_NOCTTY);

	if (fd < 0 || dprintf(fd, "one-insn-per-tb %s\n", on ? "on" : "off") < 0)
		err(1, "cannot reach QEMU's monitor through " MONITOR);
	close(fd);
	usleep(100000);
}

/*
 * Return false if another interrupt came first, or if ours did not arrive at the planned step. The
 * step can be checked only for an NMI or a PMI, because an IRQ waits while it is masked.
 */
static bool went_as_planned(const struct trap *trap)
{
	if (trap->disturbed)
		return false;

	return !trap->fired || trap->landed == trap->step + 1 ||
	       (trap->kind != TRAP_NMI && trap->kind != TRAP_PMI);
}

static void run_point(const struct scene *scene, const struct trap *plan)
{
	struct sweep_bpf__bss *bss = skel->bss;

	for (int try = 0; try < MAX_TRIES; try++) {
		memcpy(bss->traps, plan, sizeof(bss->traps));
		for (int taker = 0; taker < NR_TAKERS; taker++) {
			bss->shots[taker].runs = 0;
			bss->shots[taker].size = 0;
		}

		run_program(scene->in_softirq ? skel->progs.from_softirq : skel->progs.from_task);

		/* No steps were counted if the kernel deferred the soft IRQ to ksoftirqd. */
		if (bss->traps[0].steps && went_as_planned(&bss->traps[0]) &&
		    went_as_planned(&bss->traps[1]))
			return;
	}

	errx(1, "no interrupt comes where it was asked for. Is QEMU stepping?");
}

static void plan_point(struct trap *plan, const enum trap_kind *kinds)
{
	for (int level = 0; level < NR_TRAP_LEVELS; level++)
		plan[level] = (struct trap){
			.level = level, .kind = kinds[level], .vector = IRQ_WORK_VECTOR,
			.skid = kinds[level] == TRAP_LATE_PMI ? rand_r(&seed) % MAX_SKID : 0,
		};
}

static unsigned int measure(const struct scene *scene, int level, unsigned int outer_step)
{
	const enum trap_kind kinds[NR_TRAP_LEVELS] = { level ? TRAP_IRQ : TRAP_NONE };
	struct trap plan[NR_TRAP_LEVELS];

	plan_point(plan, kinds);
	plan[0].step = outer_step;
	run_point(scene, plan);

	if (!skel->bss->traps[level].steps)
		errx(1, "the interrupt did not come");
	return skel->bss->traps[level].steps;
}

/* Run and judge one point. Return false if the hook ended before it reached @step. */
static bool try_step(const struct scene *scene, unsigned int step, const char **failure)
{
	struct trap plan[NR_TRAP_LEVELS];

	plan_point(plan, scene->kinds);
	plan[scene->swept].step = step;

	/*
	 * The handler's hook is shorter when it finds the LBR already stopped. Its length therefore
	 * depends on @step, and is measured each time.
	 */
	if (scene->kinds[1] && !scene->swept)
		plan[1].step = rand_r(&seed) % (measure(scene, 1, step) - 1);

	run_point(scene, plan);
	if (!skel->bss->traps[scene->swept].fired)
		return false;

	*failure = judge(skel->bss->shots, skel->bss->traps, &last_record, skel->rodata->flags);
	return true;
}

static void sweep_scene(const struct hook *hook, const struct scene *scene)
{
	unsigned int length = measure(scene, 0, 0), points = 0, failures = 0, stride = 1;

	last_record = skel->bss->shots[IN_HOOK].records[0];
	if (scene->swept)
		length = measure(scene, 1, 0);

	/* Leave out the last instruction, which is the query that clears the trap. */
	length--;
	if (max_points)
		stride = (length + max_points - 1) / max_points;

	for (unsigned int first = 0; first < length; first += stride) {
		unsigned int step = first + rand_r(&seed) % stride;
		const char *failure = NULL;

		points += try_step(scene, step < length ? step : first, &failure);
		if (failure && failures++ < 2)
			warnx("%s, %s at step %u: %s", hook->name, scene->name, step, failure);
	}

	printf("sweep\t%s\t%s\t%u\t%u\t%u\n", hook->name, scene->name, length, points, failures);
	fflush(stdout);
	any_failed |= failures;
}

static void sweep_hook(const struct hook *hook)
{
	struct bpf_program *prog = bpf_object__find_program_by_name(skel->obj, hook->program);
	struct bpf_link *link = attached(bpf_program__attach(prog));

	skel->bss->asked = hook->asked;
	set_stepping(true);
	for (size_t s = 0; s < ARRAY_SIZE(scenes); s++)
		if (scenes[s].kinds[0] != TRAP_SCHEDULE_OUT || lbr_is_lent())
			sweep_scene(hook, &scenes[s]);
	set_stepping(false);

	bpf_link__destroy(link);
}

static void set_up(const struct hook *hook)
{
	/*
	 * A lent LBR that loses its filter records all branches. The event must use a narrower
	 * filter there, or the loss would not show.
	 */
	__u64 filter = lbr_is_lent() ? KERNEL_ANY : ALL_BRANCHES;
	int fd;

	sweep_bpf__destroy(skel);
	fd = open_cycles(-1, 0, hook->counterless ? 0 : filter, NEVER_BY_ITSELF);
	/* That hook comes last, so its event stays open until the sweep ends. */
	if (hook->counterless)
		open_switches(0, filter);

	skel = sweep_bpf__open();
	if (!skel)
		err(1, "cannot open the programs");

	skel->rodata->flags = hook->early ? F_EARLY : 0;
	if (sweep_bpf__load(skel))
		err(1, "cannot load the programs. Is context_hooks.ko loaded?");

#define ATTACH(name)	(skel->links.name = attached(bpf_program__attach(skel->progs.name)))
	ATTACH(on_irq_hook);
	ATTACH(on_nmi_hook);
	ATTACH(in_softirq);
	ATTACH(in_irq);
	ATTACH(in_nmi);
	skel->links.in_pmi = attached(bpf_program__attach_perf_event(skel->progs.in_pmi, fd));
}

bool sweep(unsigned int first_seed, unsigned int points, const char *only_hook)
{
	seed = first_seed;
	max_points = points;
	set_mishap_odds(lbr_is_lent() ? 0 : PHANTOM_ODDS);

	for (const struct hook *hook = hooks; hook < hooks + ARRAY_SIZE(hooks); hook++) {
		if (((hook->early || hook->counterless) && !kernel_has_early_stop()) ||
		    (strstr(hook->name, "multi") && !kernel_has_fprobes()) ||
		    (only_hook && strcmp(hook->name, only_hook)))
			continue;

		if (!skel || hook->counterless || hook->early != !!skel->rodata->flags)
			set_up(hook);
		sweep_hook(hook);
	}

	if (!skel)
		errx(2, "there is no such hook");
	return !any_failed;
}
