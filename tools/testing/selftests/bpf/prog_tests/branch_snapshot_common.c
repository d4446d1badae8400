// SPDX-License-Identifier: GPL-2.0
/* Setup code and helpers that the branch_snapshot_* tests share. */
#include <linux/stringify.h>
#include <sys/resource.h>
#include "branch_snapshot_common.h"
#include "testing_helpers.h"

#define MODULE	"bpf_test_branches"

#define MAX_RETRIES	1000

/* KVM claims the LBR for a KVM guest by opening a raw event with this code. */
#define VLBR_EVENT	0x1b00

static int nr_runs, nr_repeated, repeated_in_a_row;

#ifdef __x86_64__
#include <cpuid.h>

_Static_assert(PERF_BR_COND == 1 && PERF_BR_UNCOND == 2 && PERF_BR_IND == 3 &&
	       PERF_BR_CALL == 4 && PERF_BR_IND_CALL == 5 && PERF_BR_RET == 6, "see below");

__asm__(".pushsection .text\n"
	".globl branch_user_path_run\n"
	".type branch_user_path_run, @function\n"
	"branch_user_path_run:\n"
	"	lea .Lleaf2(%rip), %r8\n"
	"	lea .Lnext(%rip), %r9\n"
	".Ljmp:	jmp .Lcmp\n"
	".Lleaf1:	ret\n"
	".Lleaf2:	ret\n"
	".Lcmp:	cmp %eax, %eax\n"
	"	jne .Lnext\n"
	"	cmp %eax, %eax\n"		/* AMD fuses this compare with the next jump */
	".Ljcc:	je .Lcall\n"
	"	int3\n"
	".Lcall:	call .Lleaf1\n"
	".Licall:	call *%r8\n"
	".Lijmp:	jmp *%r9\n"
	"	int3\n"
	".Lnext:	sub $1, %rcx\n"
	"	mov $" __stringify(__NR_bpf) ", %eax\n"
	".Lloop:	jnz .Ljmp\n"
	"	syscall\n"
	"	ret\n"
	".size branch_user_path_run, . - branch_user_path_run\n"
	".section .data.rel.ro, \"aw\"\n"
	".balign 8\n"
	".globl branch_user_path\n"
	"branch_user_path:\n"
	"	.quad .Ljmp, .Lcmp, 2\n"
	"	.quad .Ljcc, .Lcall, 1\n"
	"	.quad .Lcall, .Lleaf1, 4\n"
	"	.quad .Lleaf1, .Licall, 6\n"
	"	.quad .Licall, .Lleaf2, 5\n"
	"	.quad .Lleaf2, .Lijmp, 6\n"
	"	.quad .Lijmp, .Lnext, 3\n"
	"	.quad .Lloop, .Ljmp, 1\n"
	".popsection\n");

static bool is_amd(void)
{
	return __builtin_cpu_is("amd");
}

/*
 * A CPU with version 1 of Intel's PMU may list an LBR in sysfs, but it cannot
 * freeze the LBR, and the kernel takes no snapshots there.
 */
static bool is_perfmon_v1(void)
{
	unsigned int eax, ebx, ecx, edx;

	return __get_cpuid(0xa, &eax, &ebx, &ecx, &edx) && (eax & 0xff) == 1;
}

bool branch_in_virtual_machine(void)
{
	unsigned int eax, ebx, ecx, edx;

	return __get_cpuid(1, &eax, &ebx, &ecx, &edx) && ecx >> 31;
}
#else
const struct known_branch branch_user_path[USER_PATH_LEN];

long branch_user_path_run(long cmd, union bpf_attr *attr, long size, long rounds)
{
	return -EOPNOTSUPP;
}

static bool is_amd(void)
{
	return false;
}

static bool is_perfmon_v1(void)
{
	return false;
}

bool branch_in_virtual_machine(void)
{
	return false;
}
#endif

const struct branch_user_filter branch_user_filters[] = {
	{ "user_any", BR(USER) | BR(ANY), ~0U },
	{ "user_any_call", BR(USER) | BR(ANY_CALL), 1 << PERF_BR_CALL | 1 << PERF_BR_IND_CALL },
	{ "user_any_return", BR(USER) | BR(ANY_RETURN), 1 << PERF_BR_RET },
	{ "user_ind_call", BR(USER) | BR(IND_CALL), 1 << PERF_BR_IND_CALL },
	{ "user_ind_jump", BR(USER) | BR(IND_JUMP), 1 << PERF_BR_IND },
	{ "user_cond", BR(USER) | BR(COND), 1 << PERF_BR_COND },
	{}
};

void branch_skip(const char *reason)
{
	printf("branch_snapshot:SKIP:%s\n", reason);
	test__skip();
}

struct perf_event_attr branch_event_attr(__u64 filter)
{
	return (struct perf_event_attr){
		.size = sizeof(struct perf_event_attr),
		.type = PERF_TYPE_HARDWARE,
		.config = PERF_COUNT_HW_CPU_CYCLES,
		.sample_type = PERF_SAMPLE_IP | PERF_SAMPLE_BRANCH_STACK,
		.branch_sample_type = filter,
	};
}

int branch_event_open_on(struct perf_event_attr *attr, pid_t pid, int cpu)
{
	return syscall(__NR_perf_event_open, attr, pid, cpu, -1, PERF_FLAG_FD_CLOEXEC);
}

int branch_event_open(struct perf_event_attr *attr, pid_t pid)
{
	return branch_event_open_on(attr, pid, -1);
}

int branch_arm(__u64 filter)
{
	struct perf_event_attr attr = branch_event_attr(filter);
	int fd = branch_event_open(&attr, 0);

	ASSERT_OK_FD(fd, "arm");
	return fd;
}

struct perf_event_attr branch_guest_attr(void)
{
	struct perf_event_attr attr = branch_event_attr(BR(USER) | BR(CALL_STACK));

	attr.type = PERF_TYPE_RAW;
	attr.config = VLBR_EVENT;
	attr.exclude_host = 1;
	attr.pinned = 1;
	return attr;
}

int branch_claim_for_guest(void)
{
	struct perf_event_attr attr = branch_guest_attr();
	int fd = branch_event_open(&attr, 0);

	if (fd < 0 && errno == EOPNOTSUPP)
		branch_skip("this LBR cannot be given to a guest");
	else
		ASSERT_OK_FD(fd, "claim for a guest");
	return fd;
}

int branch_read_number(const char *path)
{
	FILE *file = fopen(path, "r");
	int number = 0;

	if (file) {
		if (fscanf(file, "%d", &number) != 1)
			number = 0;
		fclose(file);
	}
	return number;
}

bool branch_skip_if_kernel_stuffs_calls(void)
{
	FILE *file = fopen("/sys/devices/system/cpu/vulnerabilities/retbleed", "r");
	char line[128] = "";
	bool stuffs = file && fgets(line, sizeof(line), file) && strstr(line, "Stuffing");

	if (file)
		fclose(file);
	if (stuffs)
		branch_skip("this kernel makes calls that never return");
	return stuffs;
}

int branch_env_pin(struct branch_env *env)
{
	struct perf_event_attr attr = branch_event_attr(KERNEL_ANY);
	cpu_set_t cpus;
	int fd;

	/* On a hybrid CPU, pick a big core, as PERF_TYPE_HARDWARE events count only there. */
	env->depth = branch_read_number("/sys/devices/cpu_core/caps/branches");
	env->cpu = env->depth ? branch_read_number("/sys/devices/cpu_core/cpus") : sched_getcpu();
	if (!env->depth)
		env->depth = branch_read_number("/sys/devices/cpu/caps/branches");
	if (is_perfmon_v1())
		env->depth = 0;
	env->amd = is_amd();

	CPU_ZERO(&cpus);
	CPU_SET(env->cpu, &cpus);
	ASSERT_OK(sched_getaffinity(0, sizeof(cpus), &env->old_cpus), "getaffinity");
	ASSERT_OK(sched_setaffinity(0, sizeof(cpus), &cpus), "setaffinity");

	if (!env->depth)
		return 0;

	fd = branch_event_open(&attr, 0);
	if (fd >= 0)
		close(fd);

	return fd >= 0 && env->depth >= 16 && branch_user_path[0].from ? env->depth : -1;
}

void branch_env_unpin(struct branch_env *env)
{
	sched_setaffinity(0, sizeof(env->old_cpus), &env->old_cpus);

	if (nr_runs)
		printf("branch_snapshot: %d of %d runs were disturbed and repeated\n",
		       nr_repeated, nr_runs);
	nr_runs = 0;
	nr_repeated = 0;
}

void branch_drop_unknown_hooks(struct bpf_object *obj)
{
	struct bpf_program *prog;

	bpf_object__for_each_program(prog, obj)
		if (bpf_program__type(prog) == BPF_PROG_TYPE_UNSPEC)
			bpf_program__set_autoload(prog, false);
}

bool branch_has_hook(struct bpf_program *prog)
{
	if (!bpf_program__autoload(prog))
		branch_skip("this kernel has no such hook");

	return bpf_program__autoload(prog);
}

bool branch_env_setup(struct branch_env *env)
{
	const char *enable_all = is_amd() ? "amd_pmu_lbr_enable_all" : "intel_pmu_lbr_enable_all";

	env->skel = NULL;

	if (branch_env_pin(env) <= 0) {
		branch_skip(NEEDS_LBR);
		branch_env_unpin(env);
		return false;
	}

	if (!ASSERT_OK(load_module(MODULE ".ko", false), "load_module")) {
		branch_env_unpin(env);
		return false;
	}

	env->skel = branch_snapshot__open();
	if (env->skel)
		branch_drop_unknown_hooks(env->skel->obj);
	if (ASSERT_OK_PTR(env->skel, "open") &&
	    ASSERT_OK(bpf_program__set_attach_target(env->skel->progs.after_wipe, 0, enable_all),
		      "set_attach_target") &&
	    ASSERT_OK(branch_snapshot__load(env->skel), "load") &&
	    branch_run(env->skel->progs.describe)) {
		env->skel->bss->test_tid = sys_gettid();
		env->skel->bss->test_cpu = env->cpu;
		env->skel->bss->depth = env->depth;
		return true;
	}

	branch_env_cleanup(env);
	return false;
}

void branch_env_cleanup(struct branch_env *env)
{
	branch_snapshot__destroy(env->skel);
	ASSERT_OK(unload_module(MODULE, false), "unload_module");
	branch_env_unpin(env);
}

/*
 * The next two functions are called in loops. They assert only after an error, so
 * that successful runs do not flood the log.
 */
bool branch_run(struct bpf_program *prog)
{
	int err = bpf_prog_test_run_opts(bpf_program__fd(prog), NULL);

	return !err || ASSERT_OK(err, "test_run");
}

bool branch_run_after_user_path(struct bpf_program *prog)
{
	union bpf_attr attr;
	long err;

	memset(&attr, 0, sizeof(attr));
	attr.test.prog_fd = bpf_program__fd(prog);
	err = branch_user_path_run(BPF_PROG_TEST_RUN, &attr, sizeof(attr), 1);

	return !err || ASSERT_OK(err, "test_run");
}

bool branch_retry(bool disturbed)
{
	nr_runs++;
	if (disturbed && repeated_in_a_row++ < MAX_RETRIES) {
		nr_repeated++;
		return true;
	}

	if (disturbed)
		PRINT_FAIL("every run was disturbed\n");
	repeated_in_a_row = 0;
	return false;
}

long branch_switches(void)
{
	struct rusage usage;

	getrusage(RUSAGE_THREAD, &usage);
	return usage.ru_nvcsw + usage.ru_nivcsw;
}

__u32 branch_interruptions(struct branch_env *env)
{
	branch_run(env->skel->progs.read_interruptions);
	return env->skel->bss->interruptions;
}

bool branch_interrupted(struct branch_env *env, const struct shot *shot, int nr)
{
	struct shot *copy = &env->skel->bss->shot;

	*copy = *shot;
	return branch_run(env->skel->progs.examine) &&
	       copy->nr_since_interrupt < MIN(nr, branch_count(shot));
}

bool branch_run_uninterrupted(struct branch_env *env, struct bpf_program *prog)
{
	const struct shot *shot = &env->skel->bss->shot;
	bool ran;

	do
		ran = branch_run(prog);
	while (branch_retry(ran && shot->interruptions));

	return ran && !shot->interruptions;
}

bool branch_run_undisturbed(struct branch_env *env, struct bpf_program *prog, int nr)
{
	const struct shot *shot = &env->skel->bss->shot;
	bool ran;

	do
		ran = branch_run(prog);
	while (branch_retry(ran && shot->nr_since_interrupt < nr));

	return ran && shot->nr_since_interrupt >= nr;
}

void branch_check_recording(struct branch_env *env)
{
	struct branch_snapshot__bss *bss = env->skel->bss;

	if (branch_run_undisturbed(env, env->skel->progs.after_path, KERNEL_PATH_LEN + 4))
		ASSERT_GT(branch_find(&bss->shot, &bss->kernel_path[0]), 0, "recording");
}

const char *branch_reader_name(const struct branch_env *env)
{
	return env->amd ? "amd_pmu_lbr_read_into" : "intel_pmu_lbr_read_into";
}

int branch_count(const struct shot *shot)
{
	return shot->ret > 0 ? shot->ret / RECORD_SIZE : 0;
}

bool branch_is(const struct perf_branch_entry *record, const struct known_branch *known)
{
	return record->from == known->from && record->to == known->to;
}

int branch_find(const struct shot *shot, const struct known_branch *known)
{
	int i;

	for (i = 0; i < branch_count(shot); i++)
		if (branch_is(&shot->records[i], known))
			return i;

	return -1;
}

bool branch_check_path(const struct shot *shot, int first, const struct known_branch *path,
		       int len, __u32 types, bool typed)
{
	const struct perf_branch_entry *record = &shot->records[first];

	while (len--) {
		if (!(types & 1 << path[len].type))
			continue;

		if (record - shot->records >= branch_count(shot)) {
			PRINT_FAIL("%d records end before branch %d\n", branch_count(shot), len);
			return false;
		}
		if (!branch_is(record, &path[len]) || record->mispred == record->predicted ||
		    record->reserved || (typed && record->type != path[len].type)) {
			PRINT_FAIL("branch %d is %llx > %llx, type %llu\n", len, path[len].from,
				   path[len].to, path[len].type);
			PRINT_FAIL("its record is %llx > %llx, type %d, M %d, P %d, reserved %d\n",
				   record->from, record->to, record->type, record->mispred,
				   record->predicted, !!record->reserved);
			return false;
		}
		record++;
	}

	return true;
}

bool branch_all_zero(const void *buf, size_t size)
{
	const char *bytes = buf;

	while (size)
		if (bytes[--size])
			return false;

	return true;
}
