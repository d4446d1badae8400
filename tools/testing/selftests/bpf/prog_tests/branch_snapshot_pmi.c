// SPDX-License-Identifier: GPL-2.0
/*
 * Snapshots share the LBR with perf's sampling, which reads it in the
 * counter-overflow interrupt (PMI). Check that neither corrupts the other's
 * records.
 */
#include <sys/ioctl.h>
#include "branch_snapshot_common.h"
#include "trace_helpers.h"

#define RING_PAGES	256
#define MAX_ROUNDS	2000000

struct sample {
	struct perf_event_header header;
	__u64 ip;
	__u64 nr;
	struct perf_branch_entry records[];
};

struct sampler {
	struct perf_buffer *ring;
	void (*check)(struct sampler *sampler, const struct sample *sample);
	const void *arg;
	bool precise;
	bool in_kernel;		/* take samples in the kernel, whatever the filter */
	int seen, bad_size, empty;
	int relevant, wrong;	/* the samples that @check has examined, and found wrong */
};

static enum bpf_perf_event_ret on_record(void *ctx, int cpu, struct perf_event_header *header)
{
	const struct sample *sample = (void *)header;
	struct sampler *sampler = ctx;

	if (header->type != PERF_RECORD_SAMPLE)
		return LIBBPF_PERF_EVENT_CONT;

	sampler->seen++;
	if (header->size != sizeof(*sample) + sample->nr * RECORD_SIZE)
		sampler->bad_size++;
	else if (sampler->check)
		sampler->check(sampler, sample);

	return LIBBPF_PERF_EVENT_CONT;
}

static bool sampler_start(struct sampler *sampler, struct branch_env *env, __u64 filter,
			  __u64 period)
{
	struct perf_event_attr attr = branch_event_attr(filter);
	int key = 0;

	LIBBPF_OPTS(perf_buffer_raw_opts, opts, .cpu_cnt = 1, .cpus = &env->cpu, .map_keys = &key);

	attr.sample_period = period;
	attr.precise_ip = sampler->precise;
	attr.exclude_kernel = !(filter & BR(KERNEL)) && !sampler->in_kernel;
	attr.exclude_user = !(filter & BR(USER));
	sampler->ring = perf_buffer__new_raw(bpf_map__fd(env->skel->maps.samples), RING_PAGES,
					     &attr, on_record, sampler, &opts);

	return ASSERT_OK_PTR(sampler->ring, "perf_buffer");
}

static void sampler_stop(struct sampler *sampler)
{
	perf_buffer__free(sampler->ring);
	ASSERT_EQ(sampler->bad_size, 0, "samples of a wrong size");
	ASSERT_EQ(sampler->wrong, 0, "wrong samples");
}

/*
 * Returns true if @address is in the driver function that reads the records for a
 * snapshot. That function runs only while the LBR is stopped.
 */
static bool in_reader(struct ksyms *ksyms, __u64 address)
{
	struct ksym *symbol = ksym_search_local(ksyms, address);

	return symbol && strstr(symbol->name, "_pmu_lbr_read_into");
}

/* A sample that is taken while a snapshot has the LBR stopped must have no records. */
static void check_sample_in_stop(struct sampler *sampler, const struct sample *sample)
{
	if (!in_reader((struct ksyms *)sampler->arg, sample->ip))
		return;

	sampler->relevant++;
	sampler->wrong += !!sample->nr;
}

/*
 * Compare @shot with the @nr newest records of @reference, an undisturbed snapshot
 * of the same code. Only two differences are allowed. The older records may be
 * those of an interrupt. The newest records may be missing, because a counter
 * overflow freezes the LBR a little before its PMI arrives.
 */
static bool agrees(const struct shot *shot, const struct shot *reference, int nr,
		   struct ksyms *ksyms)
{
	struct known_branch newest = { shot->records[0].from, shot->records[0].to };
	int missing = branch_find(reference, &newest), i;

	for (i = 0; i < branch_count(shot); i++)
		if (in_reader(ksyms, shot->records[i].from))
			return false;

	for (i = 0; missing >= 0 && missing + i < nr && i < shot->nr_since_interrupt; i++)
		if (shot->records[i].from != reference->records[missing + i].from ||
		    shot->records[i].to != reference->records[missing + i].to)
			return false;

	return true;
}

/* A PMI during a snapshot must neither change the records nor leave the LBR stopped. */
static void test_pmi_in_snapshot(struct branch_env *env)
{
	struct sampler sampler = { .check = check_sample_in_stop };
	struct bpf_program *prog = env->skel->progs.after_path;
	const struct shot *shot = &env->skel->bss->shot;
	int fd, nr, round, torn = 0, empty = 0, longest_empty = 0;
	struct ksyms *ksyms = load_kallsyms_local();
	unsigned int seed = 1;
	struct shot reference;

	if (!ASSERT_OK_PTR(ksyms, "kallsyms"))
		return;
	sampler.arg = ksyms;

	fd = branch_arm(KERNEL_ANY);
	if (fd < 0 || !branch_run_undisturbed(env, prog, env->depth))
		goto cleanup;
	reference = *shot;
	nr = branch_find(shot, &env->skel->bss->kernel_path[0]) + 1;
	if (!ASSERT_GT(nr, 0, "path found") || !sampler_start(&sampler, env, KERNEL_ANY, 10007))
		goto cleanup;

	for (round = 0; round < MAX_ROUNDS && sampler.seen < 5000 && branch_run(prog); round++) {
		/* Vary the period, or the PMI could keep landing on the same instructions. */
		if (round % 64 == 0) {
			__u64 period = 10000 + rand_r(&seed) % 4096;

			ioctl(perf_buffer__buffer_fd(sampler.ring, 0), PERF_EVENT_IOC_PERIOD,
			      &period);
		}

		torn += !agrees(shot, &reference, nr, ksyms);
		empty = shot->ret ? 0 : empty + 1;
		longest_empty = MAX(longest_empty, empty);
		perf_buffer__consume(sampler.ring);
	}

	sampler_stop(&sampler);
	ASSERT_EQ(torn, 0, "torn snapshots");
	ASSERT_LE(longest_empty, 1, "LBR never left stopped");
	ASSERT_GT(sampler.relevant, 0, "samples inside a stop");
cleanup:
	close(fd);
	free_kallsyms_local(ksyms);
}

/* The user path's only indirect call is the last one before each system call. */
static void check_user_sample_in_stop(struct sampler *sampler, const struct sample *sample)
{
	if (!in_reader((struct ksyms *)sampler->arg, sample->ip))
		return;

	sampler->relevant++;
	sampler->empty += !sample->nr;
	sampler->wrong += sample->nr && !branch_is(sample->records, &branch_user_path[4]);
}

/* A stop in the kernel hides no user branch, so a sample of those must keep its records. */
static void test_user_samples_in_snapshot(struct branch_env *env)
{
	struct sampler sampler = { .check = check_user_sample_in_stop, .in_kernel = true };
	struct ksyms *ksyms = load_kallsyms_local();
	long switches = branch_switches();
	int round;

	sampler.arg = ksyms;
	if (!ASSERT_OK_PTR(ksyms, "kallsyms") ||
	    !sampler_start(&sampler, env, BR(USER) | BR(IND_CALL), 10007))
		goto cleanup;

	for (round = 0; round < MAX_ROUNDS && sampler.relevant < ROUNDS; round++) {
		branch_run_after_user_path(env->skel->progs.plain);
		perf_buffer__consume(sampler.ring);
	}

	sampler_stop(&sampler);
	ASSERT_GE(sampler.relevant, ROUNDS, "samples inside a stop");
	/* A task switch wipes the ring. A hypervisor may take a stopped LBR at any time. */
	if (!branch_in_virtual_machine())
		ASSERT_LE(sampler.empty, branch_switches() - switches, "samples without records");
cleanup:
	free_kallsyms_local(ksyms);
}

/* A snapshot in the PMI handler must change neither the PMU's controls nor the sample. */
static void test_snapshot_in_pmi(struct branch_env *env)
{
	const struct shot *shot = &env->skel->bss->hook_shot;
	struct sampler sampler = {};
	struct bpf_link *link;
	int round;

	if (!sampler_start(&sampler, env, BR(KERNEL) | BR(ANY_CALL), 100003))
		return;

	/* Pass a duplicate, because the link closes the descriptor that it is given. */
	link = bpf_program__attach_perf_event(env->skel->progs.in_pmi,
					      dup(perf_buffer__buffer_fd(sampler.ring, 0)));
	if (ASSERT_OK_PTR(link, "attach"))
		for (round = 0; round < MAX_ROUNDS && shot->runs < 100; round++) {
			syscall(__NR_getppid);
			perf_buffer__consume(sampler.ring);
		}
	bpf_link__destroy(link);
	sampler_stop(&sampler);

	ASSERT_GE(shot->runs, 100, "runs");
	ASSERT_GT(sampler.seen, 0, "samples");
	ASSERT_GT(shot->ret, 0, "records in the handler");
	ASSERT_EQ(shot->controls_changed, 0, "PMU left alone");
	ASSERT_EQ(env->skel->bss->samples_changed, 0, "samples left alone");
}

/*
 * Returns the index of the last branch before @index in the user path whose type is
 * in @types. The search wraps around, because the path runs in a loop.
 */
static int previous_in_path(int index, __u32 types)
{
	do
		index = (index + USER_PATH_LEN - 1) % USER_PATH_LEN;
	while (!(types & 1 << branch_user_path[index].type));

	return index;
}

static void check_sample_in_path(struct sampler *sampler, const struct sample *sample)
{
	const struct branch_user_filter *filter = sampler->arg;
	int index = 0, i;

	/* Ignore a sample that has any record from outside the loop. */
	for (i = 0; i < sample->nr; i++)
		if (sample->records[i].from < branch_user_path[0].from ||
		    sample->records[i].from > branch_user_path[USER_PATH_LEN - 1].from)
			return;
	if (sample->nr < USER_PATH_LEN)
		return;

	while (index < USER_PATH_LEN - 1 && !branch_is(sample->records, &branch_user_path[index]))
		index++;

	for (i = 0; i < USER_PATH_LEN; i++, index = previous_in_path(index, filter->types))
		if (!branch_is(&sample->records[i], &branch_user_path[index]) ||
		    sample->records[i].type != branch_user_path[index].type ||
		    !(filter->types & 1 << sample->records[i].type))
			break;

	sampler->relevant++;
	sampler->wrong += i < USER_PATH_LEN;
}

static void sample_path(struct sampler *sampler)
{
	int round;

	for (round = 0; round < 10000 && sampler->relevant < 20; round++) {
		branch_user_path_run(-1, NULL, 0, 50000);
		perf_buffer__consume(sampler->ring);
	}

	ASSERT_GE(sampler->relevant, 20, "samples in the path");
}

/*
 * The driver reads the LBR with the same code for samples as for snapshots. Check
 * that samples have the right branches and types under @filter.
 */
static void test_samples(struct branch_env *env, const struct branch_user_filter *filter)
{
	struct sampler sampler = { .check = check_sample_in_path, .arg = filter };

	if (!sampler_start(&sampler, env, filter->filter | BR(TYPE_SAVE), 100003))
		return;

	sample_path(&sampler);
	sampler_stop(&sampler);
}

/*
 * Intel's precise sampling (PEBS) may need the LBR to find the exact sampled
 * address. With precise_ip at 1 that address is not asked for, so the event's own
 * filter must apply to both its samples and snapshots.
 */
static void test_beside_pebs(struct branch_env *env)
{
	static const struct branch_user_filter calls = {
		"calls", BR(USER) | BR(ANY_CALL), 1 << PERF_BR_CALL | 1 << PERF_BR_IND_CALL,
	};
	struct sampler sampler = { .check = check_sample_in_path, .arg = &calls, .precise = true };
	const struct shot *shot = &env->skel->bss->shot;
	__u32 before;
	int i;

	if (env->amd || !(branch_read_number("/sys/devices/cpu/caps/max_precise") ?:
			  branch_read_number("/sys/devices/cpu_core/caps/max_precise"))) {
		branch_skip("this CPU has no PEBS");
		return;
	}
	if (!sampler_start(&sampler, env, calls.filter | BR(TYPE_SAVE), 100003))
		return;

	sample_path(&sampler);
	for (i = 0; i < ROUNDS; i++) {
		/* Retry after an interrupt, as the LBR is frozen while a PMI is on its way. */
		do {
			before = branch_interruptions(env);
			branch_run_after_user_path(env->skel->progs.plain);
		} while (branch_retry(branch_interruptions(env) != before));

		if (!branch_check_path(shot, 0, branch_user_path, USER_PATH_LEN - 1, calls.types,
				       true))
			break;
	}
	sampler_stop(&sampler);
}

void serial_test_branch_snapshot_pmi(void)
{
	const struct branch_user_filter *filter;
	struct branch_env env;
	char name[64];

	if (!branch_env_setup(&env))
		return;

	if (test__start_subtest("pmi_in_snapshot"))
		test_pmi_in_snapshot(&env);
	if (test__start_subtest("user_samples_in_snapshot"))
		test_user_samples_in_snapshot(&env);
	if (test__start_subtest("snapshot_in_pmi"))
		test_snapshot_in_pmi(&env);
	if (test__start_subtest("beside_pebs"))
		test_beside_pebs(&env);

	for (filter = branch_user_filters; filter->name; filter++) {
		snprintf(name, sizeof(name), "samples_%s", filter->name);
		if (test__start_subtest(name))
			test_samples(&env, filter);
	}

	branch_env_cleanup(&env);
}
