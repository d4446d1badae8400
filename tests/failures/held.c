// SPDX-License-Identifier: GPL-2.0
/* The failures that are held out for a final score. held.tsv names the check behind each. */
#include "cases.h"

#include <linux/capability.h>
#include <linux/membarrier.h>
#include <linux/openat2.h>
#include <linux/vt.h>
#include <stdio.h>
#include <sys/ptrace.h>
#include <sys/uio.h>

/* Leaving user 0 also drops all capabilities. */
static void become_nobody(void)
{
	MUST(setgid(NOBODY));
	MUST(setuid(NOBODY));
}

/* Wait until the process sleeps in its failing call, which is when it has the case's name. */
static void await_sleep(pid_t pid)
{
	char path[32], wanted[32], line[64];

	snprintf(path, sizeof(path), "/proc/%d/stat", pid);
	snprintf(wanted, sizeof(wanted), "(%s) S", current);
	do {
		int fd = MUST(open(path, O_RDONLY));

		line[MUST(read(fd, line, sizeof(line) - 1))] = '\0';
		close(fd);
		usleep(10000);
	} while (!strstr(line, wanted));
}

/* In the system call's top function */

/* The test for CAP_SETUID says EPERM first, which is tolerated. */
static void setuid_back(void)
{
	become_nobody();
	FAIL(EPERM, setuid, 0);
}

static void clone3_stack(void)
{
	struct clone_args args = { .exit_signal = SIGCHLD, .stack = (uintptr_t)map_pages(1) };

	FAIL(EINVAL, clone3, &args, sizeof(args));
}

static void readlink_file(void)
{
	char target[16];

	enter_tmpfs(0);
	make_file("file", "x", 1);
	FAIL(EINVAL, readlinkat, AT_FDCWD, "file", target, sizeof(target));
}

static void setns_type(void)
{
	int fd = MUST(open("/proc/self/ns/uts", O_RDONLY));

	FAIL(EINVAL, setns, fd, CLONE_NEWNET);
}

static void rusage_rdonly(void)
{
	char *page = map_pages(1);

	MUST(mprotect(page, PAGE, PROT_READ));
	FAIL(EFAULT, getrusage, RUSAGE_SELF, page);
}

static void listen_eventfd(void)
{
	int fd = MUST(eventfd(0, 0));

	FAIL(ENOTSOCK, listen, fd, 1);
}

static void settime_mono(void)
{
	struct timespec time = { .tv_sec = 1 };

	FAIL(EINVAL, clock_settime, CLOCK_MONOTONIC, &time);
}

/* In a callee, with clean-up after it */

static void nice_lower(void)
{
	MUST(setpriority(PRIO_PROCESS, 0, 10));
	MUST(setrlimit(RLIMIT_NICE, &(struct rlimit){ 0, 0 }));
	become_nobody();
	FAIL(EACCES, setpriority, PRIO_PROCESS, 0, 5);
}

static void pipe_shrink(void)
{
	char *pages = map_pages(2);
	int ends[2];

	MUST(pipe(ends));
	MUST(write(ends[1], pages, 2 * PAGE));
	FAIL(EBUSY, fcntl, ends[1], F_SETPIPE_SZ, PAGE);
}

static void waitv_timeout(void)
{
	unsigned int word = 0;
	struct futex_waitv waiter = {
		.uaddr = (uintptr_t)&word, .flags = FUTEX_32 | FUTEX_PRIVATE_FLAG,
	};
	struct timespec end;

	MUST(clock_gettime(CLOCK_MONOTONIC, &end));
	end.tv_nsec += 100000000;
	end.tv_sec += end.tv_nsec / 1000000000;
	end.tv_nsec %= 1000000000;
	FAIL(ETIMEDOUT, futex_waitv, &waiter, 1, 0, &end, CLOCK_MONOTONIC);
}

static void ptrace_untraced(void)
{
	long parent = getppid(), word;

	FAIL(ESRCH, ptrace, (long)PTRACE_PEEKUSER, parent, 0L, &word);
}

static void connect_fault(void)
{
	int fd = MUST(socket(AF_INET, SOCK_DGRAM, 0));

	FAIL(EFAULT, connect, fd, NULL, sizeof(struct sockaddr_in));
}

static void mknod_symlink(void)
{
	enter_tmpfs(0);
	FAIL(EINVAL, mknodat, AT_FDCWD, "link", S_IFLNK | 0777, 0);
}

static void copy_overlap(void)
{
	loff_t from = 0, to = 2;
	int fd;

	enter_tmpfs(0);
	make_file("file", "12345678", 8);
	fd = MUST(open("file", O_RDWR));
	FAIL(EINVAL, copy_file_range, fd, &from, fd, &to, 4L, 0);
}

static void capset_raise(void)
{
	struct __user_cap_header_struct header = { .version = _LINUX_CAPABILITY_VERSION_3 };
	struct __user_cap_data_struct sets[2] = { { .permitted = CAP_TO_MASK(CAP_NET_RAW) } };

	become_nobody();
	FAIL(EPERM, capset, &header, sets);
}

static void barrier_unready(void)
{
	FAIL(EPERM, membarrier, MEMBARRIER_CMD_PRIVATE_EXPEDITED_SYNC_CORE, 0, 0);
}

static void truncate_rdonly(void)
{
	int fd;

	enter_tmpfs(0);
	make_file("file", "x", 1);
	fd = MUST(open("file", O_RDONLY));
	FAIL(EINVAL, ftruncate, fd, 0L);
}

/* Deep, or behind a function pointer */

static void access_loop(void)
{
	enter_tmpfs(0);
	MUST(symlink("loop", "loop"));
	FAIL(ELOOP, faccessat, AT_FDCWD, "loop", F_OK);
}

static void chdir_denied(void)
{
	enter_tmpfs(0);
	become_nobody();
	MUST(mkdir("dir", 0600));
	FAIL(EACCES, chdir, "dir");
}

/* The generic commands and job control say ENOIOCTLCMD first, which is tolerated. */
static void pty_not_console(void)
{
	struct vt_stat state;
	int fd = open_pty();

	FAIL(ENOTTY, ioctl, fd, VT_GETSTATE, &state);
}

static void udp_no_peer(void)
{
	int fd = MUST(socket(AF_INET, SOCK_DGRAM, 0));

	FAIL(EDESTADDRREQ, sendto, fd, "x", 1L, 0, NULL, 0);
}

static void chown_away(void)
{
	enter_tmpfs(0);
	become_nobody();
	make_file("file", "x", 1);
	FAIL(EPERM, fchownat, AT_FDCWD, "file", 0, -1, 0);
}

/* The walk in RCU mode gives up with ECHILD first, and is repeated. */
static void openat2_escape(void)
{
	struct open_how how = { .flags = O_RDONLY, .resolve = RESOLVE_BENEATH };

	enter_tmpfs(0);
	FAIL(EXDEV, openat2, AT_FDCWD, "..", &how, sizeof(how));
}

/* The range would fit an empty file system, so two pages are added and then taken back. */
static void fallocate_full(void)
{
	int fd;

	enter_tmpfs(0);
	MUST(mount(NULL, "/tmp", NULL, MS_REMOUNT, "nr_blocks=4"));
	make_file("other", map_pages(2), 2 * PAGE);
	fd = MUST(open("file", O_WRONLY | O_CREAT, 0644));
	FAIL(ENOSPC, fallocate, fd, 0, 0L, 4 * PAGE);
}

static void madvise_locked(void)
{
	char *page = map_pages(1);

	MUST(mlock(page, PAGE));
	FAIL(EINVAL, madvise, page, PAGE, MADV_DONTNEED);
}

/* As people have run into them */

static void mlock_limit(void)
{
	char *pages = map_pages(2);

	MUST(setrlimit(RLIMIT_MEMLOCK, &(struct rlimit){ PAGE, PAGE }));
	become_nobody();
	FAIL(ENOMEM, mlock, pages, 2 * PAGE);
}

static void writev_many(void)
{
	static struct iovec parts[UIO_MAXIOV + 1];
	int ends[2];

	MUST(pipe(ends));
	FAIL(EINVAL, writev, (long)ends[1], parts, ARRAY_SIZE(parts));
}

static void port_in_use(void)
{
	struct sockaddr_in address = { .sin_family = AF_INET };
	int first = MUST(socket(AF_INET, SOCK_STREAM, 0));
	int second = MUST(socket(AF_INET, SOCK_STREAM, 0));
	socklen_t size = sizeof(address);

	MUST(bind(first, (void *)&address, size));
	MUST(listen(first, 1));
	MUST(getsockname(first, (void *)&address, &size));
	FAIL(EADDRINUSE, bind, second, &address, size);
}

/* The reader leaves while the writer sleeps on a full pipe. */
static void reader_leaves(void)
{
	char *page = map_pages(1);
	int ends[2];

	MUST(signal(SIGPIPE, SIG_IGN));
	MUST(pipe(ends));
	MUST(fcntl(ends[1], F_SETPIPE_SZ, PAGE));
	MUST(write(ends[1], page, PAGE));
	if (!MUST(fork())) {
		await_sleep(getppid());
		_exit(0);
	}
	close(ends[0]);
	FAIL(EPIPE, write, ends[1], page, PAGE);
	MUST(wait(NULL));
}

static void raw_socket(void)
{
	become_nobody();
	FAIL(EPERM, socket, AF_INET, SOCK_RAW, IPPROTO_ICMP);
}

static const struct failure failures[] = {
	{ "setuid-back", setuid_back },
	{ "clone3-stack", clone3_stack },
	{ "readlink-file", readlink_file },
	{ "setns-type", setns_type },
	{ "rusage-rdonly", rusage_rdonly },
	{ "listen-eventfd", listen_eventfd },
	{ "settime-mono", settime_mono },
	{ "nice-lower", nice_lower },
	{ "pipe-shrink", pipe_shrink },
	{ "waitv-timeout", waitv_timeout },
	{ "ptrace-untraced", ptrace_untraced },
	{ "connect-fault", connect_fault },
	{ "mknod-symlink", mknod_symlink },
	{ "copy-overlap", copy_overlap },
	{ "capset-raise", capset_raise },
	{ "barrier-unready", barrier_unready },
	{ "truncate-rdonly", truncate_rdonly },
	{ "access-loop", access_loop },
	{ "chdir-denied", chdir_denied },
	{ "pty-not-console", pty_not_console },
	{ "udp-no-peer", udp_no_peer },
	{ "chown-away", chown_away },
	{ "openat2-escape", openat2_escape },
	{ "fallocate-full", fallocate_full },
	{ "madvise-locked", madvise_locked },
	{ "mlock-limit", mlock_limit },
	{ "writev-many", writev_many },
	{ "port-in-use", port_in_use },
	{ "reader-leaves", reader_leaves },
	{ "raw-socket", raw_socket },
};

int main(int argc, char **argv)
{
	return run_cases(failures, ARRAY_SIZE(failures), argc, argv);
}
