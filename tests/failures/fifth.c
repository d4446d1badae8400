// SPDX-License-Identifier: GPL-2.0
/* A fifth set of failures. fifth.tsv names the check behind each. */
#include "cases.h"

#include <linux/filter.h>
#include <linux/io_uring.h>
#include <linux/seccomp.h>
#include <net/if.h>
#include <sys/ptrace.h>
#include <sys/random.h>

/* Headers from before Linux 6.10 lack this number. */
#ifndef SYS_mseal
#define SYS_mseal	462
#endif

/* The child only waits for end_child(). */
static pid_t start_child(long flags)
{
	pid_t child = MUST(syscall(SYS_clone, flags | SIGCHLD, 0L, 0L, 0L, 0L));

	while (!child)
		pause();
	return child;
}

static void end_child(pid_t child)
{
	MUST(kill(child, SIGKILL));
	MUST(waitpid(child, NULL, 0));
}

static union bpf_attr *socket_filter(const struct bpf_insn *program, size_t nr, const char *license)
{
	static union bpf_attr attr = { .prog_type = BPF_PROG_TYPE_SOCKET_FILTER };

	attr.insns = (uintptr_t)program;
	attr.insn_cnt = nr;
	attr.license = (uintptr_t)license;
	return &attr;
}

/* In the system call's top function */

static void fchdir_file(void)
{
	int fd = MUST(memfd_create("file", 0));

	FAIL(ENOTDIR, fchdir, fd);
}

static void random_both(void)
{
	char byte;

	FAIL(EINVAL, getrandom, &byte, 1L, GRND_INSECURE | GRND_RANDOM);
}

static void sigqueue_code(void)
{
	siginfo_t info = { .si_code = SI_USER };
	pid_t child = start_child(0);

	FAIL(EPERM, rt_sigqueueinfo, child, SIGUSR1, &info);
	end_child(child);
}

static void tree_recursive(void)
{
	FAIL(EINVAL, open_tree, AT_FDCWD, "/", AT_RECURSIVE);
}

static void mmap_no_file(void)
{
	FAIL(EBADF, mmap, NULL, PAGE, (long)PROT_READ, (long)MAP_PRIVATE, -1L, 0L);
}

static void mprotect_hole(void)
{
	char *pages = map_pages(3);

	MUST(munmap(pages + PAGE, PAGE));
	FAIL(ENOMEM, mprotect, pages, 3 * PAGE, (long)PROT_READ);
}

static void getpgid_gone(void)
{
	pid_t child = start_child(0);

	end_child(child);
	FAIL(ESRCH, getpgid, child);
}

static void timerfd_other(void)
{
	struct itimerspec setting = { .it_value.tv_sec = 1 };
	int fd = MUST(eventfd(0, 0));

	FAIL(EINVAL, timerfd_settime, fd, 0, &setting, NULL);
}

static void pidfd_signo(void)
{
	siginfo_t info = { .si_signo = SIGUSR2, .si_code = SI_QUEUE };
	int fd = MUST(syscall(SYS_pidfd_open, getpid(), 0));

	FAIL(EINVAL, pidfd_send_signal, fd, SIGUSR1, &info, 0);
}

static void perf_no_leader(void)
{
	struct perf_event_attr attr = { .size = sizeof(attr), .type = PERF_TYPE_SOFTWARE };
	int fd = MUST(eventfd(0, 0));

	FAIL(EBADF, perf_event_open, &attr, 0, -1, fd, 0L);
}

/* In a callee, with clean-up after it */

static void bpf_attr_tail(void)
{
	char *attr = map_pages(1);

	attr[511] = 1;
	FAIL(E2BIG, bpf, BPF_MAP_CREATE, attr, 512);
}

static void bpf_not_map(void)
{
	static union bpf_attr attr;
	__u32 key = 0;

	attr.map_fd = MUST(eventfd(0, 0));
	attr.key = (uintptr_t)&key;
	FAIL(EINVAL, bpf, BPF_MAP_DELETE_ELEM, &attr, sizeof(attr));
}

static void uring_cq_small(void)
{
	struct io_uring_params params = { .flags = IORING_SETUP_CQSIZE, .cq_entries = 4 };

	FAIL(EINVAL, io_uring_setup, 16, &params);
}

static void uring_eventfd(void)
{
	struct io_uring_params params = { };
	int ring = MUST(syscall(SYS_io_uring_setup, 4, &params)), ends[2];

	MUST(pipe(ends));
	FAIL(EINVAL, io_uring_register, ring, IORING_REGISTER_EVENTFD, &ends[1], 1);
}

static void fsconfig_twice(void)
{
	int fd = MUST(syscall(SYS_fsopen, "tmpfs", 0));

	MUST(syscall(SYS_fsconfig, fd, FSCONFIG_CMD_CREATE, NULL, NULL, 0));
	FAIL(EBUSY, fsconfig, fd, FSCONFIG_CMD_CREATE, NULL, NULL, 0);
}

static void futex_odd(void)
{
	char *page = map_pages(1);

	FAIL(EINVAL, futex, page + 1, FUTEX_WAKE_PRIVATE, 1, NULL, NULL, 0);
}

static void ptrace_self(void)
{
	long self = getpid();

	FAIL(EPERM, ptrace, (long)PTRACE_ATTACH, self, 0L, 0L);
}

static void open_dir_write(void)
{
	enter_tmpfs(0);
	MUST(mkdir("dir", 0755));
	FAIL(EISDIR, openat, AT_FDCWD, "dir", O_WRONLY);
}

static void xattr_no_name(void)
{
	int fd = MUST(memfd_create("file", 0));

	FAIL(ERANGE, fsetxattr, fd, "", "x", 1L, 0);
}

static void munmap_sealed(void)
{
	char *page = map_pages(1);

	MUST(syscall(SYS_mseal, page, PAGE, 0L));
	FAIL(EPERM, munmap, page, PAGE);
}

static void sigmask_how(void)
{
	__u64 mask = 0;

	FAIL(EINVAL, rt_sigprocmask, 3, &mask, NULL, sizeof(mask));
}

static void wait_reaped(void)
{
	pid_t child = start_child(0);

	end_child(child);
	FAIL(ECHILD, wait4, child, NULL, 0, NULL);
}

static void socket_type(void)
{
	FAIL(EINVAL, socket, AF_UNIX, 15, 0);
}

/* Deep, or behind a function pointer */

static void bpf_ctx_range(void)
{
	struct bpf_insn program[] = {
		{ .code = BPF_LDX | BPF_MEM | BPF_W, .src_reg = BPF_REG_1, .off = 1000 },
		{ .code = BPF_JMP | BPF_EXIT },
	};
	union bpf_attr *attr = socket_filter(program, ARRAY_SIZE(program), "GPL");

	FAIL(EACCES, bpf, BPF_PROG_LOAD, attr, sizeof(*attr));
}

static void bpf_key_exists(void)
{
	static union bpf_attr map = {
		.map_type = BPF_MAP_TYPE_HASH, .key_size = 4, .value_size = 4, .max_entries = 4,
	};
	static union bpf_attr attr;
	__u32 key = 0, value = 0;

	attr.map_fd = MUST(syscall(SYS_bpf, BPF_MAP_CREATE, &map, sizeof(map)));
	attr.key = (uintptr_t)&key;
	attr.value = (uintptr_t)&value;
	attr.flags = BPF_NOEXIST;
	MUST(syscall(SYS_bpf, BPF_MAP_UPDATE_ELEM, &attr, sizeof(attr)));
	FAIL(EEXIST, bpf, BPF_MAP_UPDATE_ELEM, &attr, sizeof(attr));
}

/* The first page is the header, which leaves three for the data. */
static void perf_mmap_size(void)
{
	struct perf_event_attr attr = {
		.size = sizeof(attr), .type = PERF_TYPE_SOFTWARE, .config = PERF_COUNT_SW_DUMMY,
	};
	long fd = MUST(syscall(SYS_perf_event_open, &attr, 0, -1, -1, 0L));

	FAIL(EINVAL, mmap, NULL, 4 * PAGE, (long)PROT_READ, (long)MAP_SHARED, fd, 0L);
}

static void nl_group_range(void)
{
	int fd = MUST(socket(AF_NETLINK, SOCK_RAW, NETLINK_ROUTE)), group = 1000;

	FAIL(EINVAL, setsockopt, fd, SOL_NETLINK, NETLINK_ADD_MEMBERSHIP, &group, sizeof(group));
}

static void nl_peer_closed(void)
{
	struct sockaddr_nl address = { .nl_family = AF_NETLINK, .nl_pid = 4242 };
	struct nlmsghdr message = { .nlmsg_len = sizeof(message), .nlmsg_type = NLMSG_NOOP };
	int peer, fd;

	MUST(unshare(CLONE_NEWNET));
	peer = MUST(socket(AF_NETLINK, SOCK_RAW, NETLINK_ROUTE));
	fd = MUST(socket(AF_NETLINK, SOCK_RAW, NETLINK_ROUTE));
	MUST(bind(peer, (void *)&address, sizeof(address)));
	MUST(connect(fd, (void *)&address, sizeof(address)));
	close(peer);
	FAIL(ECONNREFUSED, sendto, fd, &message, sizeof(message), 0, NULL, 0);
}

static void shutdown_fresh(void)
{
	int fd = MUST(socket(AF_INET, SOCK_STREAM, 0));

	FAIL(ENOTCONN, shutdown, fd, SHUT_RDWR);
}

/* The data would fit into an IP packet, but not together with the headers. */
static void udp_too_big(void)
{
	struct sockaddr_in address = {
		.sin_family = AF_INET, .sin_port = htons(4242),
		.sin_addr.s_addr = htonl(INADDR_LOOPBACK),
	};
	struct ifreq device = { .ifr_name = "lo", .ifr_flags = IFF_UP };
	char *data = map_pages(16);
	int fd;

	MUST(unshare(CLONE_NEWNET));
	fd = MUST(socket(AF_INET, SOCK_DGRAM, 0));
	MUST(ioctl(fd, SIOCSIFFLAGS, &device));
	MUST(bind(fd, (void *)&address, sizeof(address)));
	FAIL(EMSGSIZE, sendto, fd, data, 65520L, 0, &address, sizeof(address));
}

static void tty_get_pgrp(void)
{
	int fd = open_pty();
	pid_t group;

	FAIL(ENOTTY, ioctl, fd, TIOCGPGRP, &group);
}

static void oom_adj_range(void)
{
	int fd = MUST(open("/proc/self/oom_score_adj", O_WRONLY));

	FAIL(EINVAL, write, fd, "2000\n", 5L);
}

static void uid_map_twice(void)
{
	int first, second;

	MUST(unshare(CLONE_NEWUSER));
	first = MUST(open("/proc/self/uid_map", O_WRONLY));
	second = MUST(open("/proc/self/uid_map", O_WRONLY));
	MUST(write(first, "0 0 1\n", 6));
	FAIL(EPERM, write, second, "0 0 1\n", 6L);
}

static void proc_mem_hole(void)
{
	int fd = MUST(open("/proc/self/mem", O_RDONLY));
	char *page = map_pages(1), byte;

	MUST(munmap(page, PAGE));
	FAIL(EIO, pread64, fd, &byte, 1L, page);
}

static void seccomp_align(void)
{
	struct sock_filter filter[] = {
		BPF_STMT(BPF_LD | BPF_W | BPF_ABS, 2),
		BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
	};
	struct sock_fprog program = { ARRAY_SIZE(filter), filter };

	FAIL(EINVAL, seccomp, SECCOMP_SET_MODE_FILTER, 0, &program);
}

/* The child shares the root and the working directory, as a thread would. */
static void setns_shared_fs(void)
{
	int fd = MUST(open("/proc/self/ns/mnt", O_RDONLY));
	pid_t child = start_child(CLONE_FS);

	FAIL(EINVAL, setns, fd, CLONE_NEWNS);
	end_child(child);
}

/* As people have run into them */

static void groups_userns(void)
{
	MUST(unshare(CLONE_NEWUSER));
	FAIL(EPERM, setgroups, 0, NULL);
}

static void gid_unmapped(void)
{
	MUST(unshare(CLONE_NEWUSER));
	FAIL(EINVAL, setresgid, -1, NOBODY, -1);
}

static void umount_plain(void)
{
	enter_tmpfs(0);
	MUST(mkdir("dir", 0755));
	FAIL(EINVAL, umount2, "dir", 0);
}

static void fifo_no_rtprio(void)
{
	struct sched_param param = { .sched_priority = 1 };

	MUST(setrlimit(RLIMIT_RTPRIO, &(struct rlimit){ 0, 0 }));
	MUST(setuid(NOBODY));
	FAIL(EPERM, sched_setscheduler, 0, SCHED_FIFO, &param);
}

static void fork_nproc(void)
{
	MUST(setuid(NOBODY));
	MUST(setrlimit(RLIMIT_NPROC, &(struct rlimit){ 1, 1 }));
	FAIL(EAGAIN, clone, (long)SIGCHLD, 0L, 0L, 0L, 0L);
}

/* The remount does not repeat MS_NOSUID, which the new user namespace may not clear. */
static void remount_locked(void)
{
	enter_tmpfs(MS_NOSUID);
	MUST(unshare(CLONE_NEWUSER | CLONE_NEWNS));
	FAIL(EPERM, mount, NULL, "/tmp", NULL, (long)(MS_REMOUNT | MS_BIND | MS_RDONLY), NULL);
}

static void bpf_not_gpl(void)
{
	struct bpf_insn program[] = {
		{ .code = BPF_JMP | BPF_CALL, .imm = BPF_FUNC_get_current_task },
		{ .code = BPF_ALU64 | BPF_MOV | BPF_K },
		{ .code = BPF_JMP | BPF_EXIT },
	};
	union bpf_attr *attr = socket_filter(program, ARRAY_SIZE(program), "MIT");

	FAIL(EINVAL, bpf, BPF_PROG_LOAD, attr, sizeof(*attr));
}

static void remount_busy(void)
{
	enter_tmpfs(0);
	MUST(open("log", O_WRONLY | O_CREAT, 0644));
	FAIL(EBUSY, mount, NULL, "/tmp", NULL, (long)(MS_REMOUNT | MS_RDONLY), NULL);
}

static const struct failure failures[] = {
	{ "fchdir-file", fchdir_file },
	{ "random-both", random_both },
	{ "sigqueue-code", sigqueue_code },
	{ "tree-recursive", tree_recursive },
	{ "mmap-no-file", mmap_no_file },
	{ "mprotect-hole", mprotect_hole },
	{ "getpgid-gone", getpgid_gone },
	{ "timerfd-other", timerfd_other },
	{ "pidfd-signo", pidfd_signo },
	{ "perf-no-leader", perf_no_leader },
	{ "bpf-attr-tail", bpf_attr_tail },
	{ "bpf-not-map", bpf_not_map },
	{ "uring-cq-small", uring_cq_small },
	{ "uring-eventfd", uring_eventfd },
	{ "fsconfig-twice", fsconfig_twice },
	{ "futex-odd", futex_odd },
	{ "ptrace-self", ptrace_self },
	{ "open-dir-write", open_dir_write },
	{ "xattr-no-name", xattr_no_name },
	{ "munmap-sealed", munmap_sealed },
	{ "sigmask-how", sigmask_how },
	{ "wait-reaped", wait_reaped },
	{ "socket-type", socket_type },
	{ "bpf-ctx-range", bpf_ctx_range },
	{ "bpf-key-exists", bpf_key_exists },
	{ "perf-mmap-size", perf_mmap_size },
	{ "nl-group-range", nl_group_range },
	{ "nl-peer-closed", nl_peer_closed },
	{ "shutdown-fresh", shutdown_fresh },
	{ "udp-too-big", udp_too_big },
	{ "tty-get-pgrp", tty_get_pgrp },
	{ "oom-adj-range", oom_adj_range },
	{ "uid-map-twice", uid_map_twice },
	{ "proc-mem-hole", proc_mem_hole },
	{ "seccomp-align", seccomp_align },
	{ "setns-shared-fs", setns_shared_fs },
	{ "groups-userns", groups_userns },
	{ "gid-unmapped", gid_unmapped },
	{ "umount-plain", umount_plain },
	{ "fifo-no-rtprio", fifo_no_rtprio },
	{ "fork-nproc", fork_nproc },
	{ "remount-locked", remount_locked },
	{ "bpf-not-gpl", bpf_not_gpl },
	{ "remount-busy", remount_busy },
};

int main(int argc, char **argv)
{
	return run_cases(failures, ARRAY_SIZE(failures), argc, argv);
}
