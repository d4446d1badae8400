// SPDX-License-Identifier: GPL-2.0
/* More failures to develop against. more.tsv names the check behind each. */
#include "cases.h"

#include <linux/filter.h>
#include <linux/io_uring.h>
#include <linux/keyctl.h>
#include <linux/seccomp.h>
#include <sys/file.h>

/* Leaving user 0 also drops all capabilities. */
static void become_nobody(void)
{
	MUST(setgid(NOBODY));
	MUST(setuid(NOBODY));
}

/* In the system call's top function */

static void getcwd_short(void)
{
	char name[4];

	enter_tmpfs(0);
	FAIL(ERANGE, getcwd, name, sizeof(name));
}

static void mprotect_rdonly(void)
{
	char *page;
	int fd;

	enter_tmpfs(0);
	make_file("file", "x", 1);
	fd = MUST(open("file", O_RDONLY));
	page = MUST(mmap(NULL, PAGE, PROT_READ, MAP_SHARED, fd, 0));
	FAIL(EACCES, mprotect, page, PAGE, (long)(PROT_READ | PROT_WRITE));
}

static void nanosleep_nsec(void)
{
	struct timespec time = { .tv_nsec = 1000000000 };

	FAIL(EINVAL, nanosleep, &time, NULL);
}

static void uname_null(void)
{
	FAIL(EFAULT, uname, NULL);
}

static void pidfd_reaped(void)
{
	pid_t child = MUST(fork());

	if (!child)
		_exit(0);
	MUST(wait(NULL));
	FAIL(ESRCH, pidfd_open, child, 0);
}

static void pread_pipe(void)
{
	int ends[2];
	char byte;

	MUST(pipe(ends));
	FAIL(ESPIPE, pread64, ends[0], &byte, 1L, 0L);
}

static void sigwait_timeout(void)
{
	struct timespec timeout = { .tv_nsec = 20000000 };
	unsigned long signals = 1UL << (SIGUSR1 - 1);

	FAIL(EAGAIN, rt_sigtimedwait, &signals, NULL, &timeout, sizeof(signals));
}

static void prlimit_raise(void)
{
	struct rlimit limit = { PAGE, PAGE };

	MUST(setrlimit(RLIMIT_CORE, &(struct rlimit){ 0, 0 }));
	become_nobody();
	FAIL(EPERM, prlimit64, 0, RLIMIT_CORE, &limit, NULL);
}

/* In a callee, with clean-up after it */

static void kill_other(void)
{
	pid_t parent = getppid();

	become_nobody();
	FAIL(EPERM, kill, parent, 0);
}

/* The read under the lock says EFAULT first, which is tolerated. */
static void futex_unmapped(void)
{
	char *page = map_pages(1);

	MUST(munmap(page, PAGE));
	FAIL(EFAULT, futex, page, FUTEX_WAIT_PRIVATE, 0, NULL, NULL, 0);
}

static void unlink_sticky(void)
{
	enter_tmpfs(0);
	MUST(chmod(".", 01777));
	make_file("file", "x", 1);
	become_nobody();
	FAIL(EPERM, unlinkat, AT_FDCWD, "file", 0);
}

static void waitid_idtype(void)
{
	siginfo_t info;

	FAIL(EINVAL, waitid, 99, 0, &info, WEXITED, NULL);
}

static void add_key_type(void)
{
	FAIL(ENODEV, add_key, "unknown", "name", "x", 1L, KEY_SPEC_THREAD_KEYRING);
}

static void uring_defer(void)
{
	struct io_uring_params params = { .flags = IORING_SETUP_DEFER_TASKRUN };

	FAIL(EINVAL, io_uring_setup, 8, &params);
}

/* A new descriptor is the lowest free one, so none is left below the limit. */
static void dup_full(void)
{
	int fd = MUST(eventfd(0, 0));

	MUST(setrlimit(RLIMIT_NOFILE, &(struct rlimit){ fd + 1, fd + 1 }));
	FAIL(EMFILE, dup, fd);
}

static void flock_held(void)
{
	int fd;

	enter_tmpfs(0);
	make_file("lock", "x", 1);
	fd = MUST(open("lock", O_RDONLY));
	MUST(flock(fd, LOCK_EX));
	fd = MUST(open("lock", O_RDONLY));
	FAIL(EAGAIN, flock, fd, LOCK_EX | LOCK_NB);
}

static void seccomp_privs(void)
{
	struct sock_filter allow = BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW);
	struct sock_fprog program = { 1, &allow };

	become_nobody();
	FAIL(EACCES, seccomp, SECCOMP_SET_MODE_FILTER, 0, &program);
}

static void utimens_nsec(void)
{
	struct timespec times[2] = { { .tv_nsec = UTIME_OMIT }, { .tv_nsec = 1000000000 } };

	enter_tmpfs(0);
	make_file("file", "x", 1);
	FAIL(EINVAL, utimensat, AT_FDCWD, "file", times, 0);
}

/* Deep, or behind a function pointer */

static void stat_notdir(void)
{
	struct stat status;

	enter_tmpfs(0);
	make_file("file", "x", 1);
	FAIL(ENOTDIR, newfstatat, AT_FDCWD, "file/below", &status, 0);
}

/* The name is not cached, so the walk has left RCU mode when it fails. */
static void open_missing(void)
{
	enter_tmpfs(0);
	FAIL(ENOENT, openat, AT_FDCWD, "missing", O_RDONLY);
}

static void mkdir_exists(void)
{
	enter_tmpfs(0);
	MUST(mkdir("dir", 0755));
	FAIL(EEXIST, mkdirat, AT_FDCWD, "dir", 0755);
}

static void accept_timeout(void)
{
	struct timeval timeout = { .tv_usec = 20000 };
	int fd = MUST(socket(AF_INET, SOCK_STREAM, 0));

	MUST(setsockopt(fd, SOL_SOCKET, SO_RCVTIMEO, &timeout, sizeof(timeout)));
	MUST(listen(fd, 1));
	FAIL(EAGAIN, accept4, fd, NULL, NULL, 0);
}

static void rmdir_full(void)
{
	enter_tmpfs(0);
	MUST(mkdir("dir", 0755));
	make_file("dir/file", "x", 1);
	FAIL(ENOTEMPTY, rmdir, "dir");
}

static void scm_bad_fd(void)
{
	union {
		struct cmsghdr header;
		char space[CMSG_SPACE(sizeof(int))];
	} control = { .header = { CMSG_LEN(sizeof(int)), SOL_SOCKET, SCM_RIGHTS } };
	struct iovec data = { "x", 1 };
	struct msghdr message = {
		.msg_iov = &data, .msg_iovlen = 1,
		.msg_control = &control, .msg_controllen = sizeof(control),
	};
	int ends[2], fd = -1;

	memcpy(CMSG_DATA(&control.header), &fd, sizeof(fd));
	MUST(socketpair(AF_UNIX, SOCK_STREAM, 0, ends));
	FAIL(EBADF, sendmsg, ends[0], &message, 0);
}

static void getdents_small(void)
{
	char entries[16];
	int fd;

	enter_tmpfs(0);
	fd = MUST(open(".", O_RDONLY | O_DIRECTORY));
	FAIL(EINVAL, getdents64, fd, entries, sizeof(entries));
}

static void keepidle_zero(void)
{
	int fd = MUST(socket(AF_INET, SOCK_STREAM, 0)), seconds = 0;

	FAIL(EINVAL, setsockopt, fd, IPPROTO_TCP, TCP_KEEPIDLE, &seconds, sizeof(seconds));
}

static void affinity_empty(void)
{
	unsigned long cpus = 0;

	FAIL(EINVAL, sched_setaffinity, 0, sizeof(cpus), &cpus);
}

/* As people have run into them */

static void rename_mounts(void)
{
	enter_tmpfs(0);
	make_file("file", "x", 1);
	MUST(mkdir("bound", 0755));
	MUST(mount("bound", "bound", NULL, MS_BIND, NULL));
	FAIL(EXDEV, renameat2, AT_FDCWD, "file", AT_FDCWD, "bound/file", 0);
}

static void mmap_noexec(void)
{
	int fd;

	enter_tmpfs(MS_NOEXEC);
	make_file("library.so", "x", 1);
	fd = MUST(open("library.so", O_RDONLY));
	FAIL(EPERM, mmap, NULL, PAGE, (long)(PROT_READ | PROT_EXEC), (long)MAP_PRIVATE, (long)fd,
	     0L);
}

static void umount_cwd(void)
{
	enter_tmpfs(0);
	FAIL(EBUSY, umount2, "/tmp", 0);
}

/* This is isatty(). The generic commands say ENOIOCTLCMD first, which is tolerated. */
static void isatty_pipe(void)
{
	char termios[64];
	int ends[2];

	MUST(pipe(ends));
	FAIL(ENOTTY, ioctl, ends[1], TCGETS, termios);
}

/* An unprivileged user must write "deny" to /proc/self/setgroups first. */
static void gid_map_early(void)
{
	static const char map[] = "0 65534 1\n";
	int fd;

	become_nobody();
	/* The change of user gave the files in /proc/self to root. */
	MUST(prctl(PR_SET_DUMPABLE, 1L));
	MUST(unshare(CLONE_NEWUSER));
	fd = MUST(open("/proc/self/gid_map", O_WRONLY));
	FAIL(EPERM, write, fd, map, sizeof(map) - 1);
}

static const struct failure failures[] = {
	{ "getcwd-short", getcwd_short },
	{ "mprotect-rdonly", mprotect_rdonly },
	{ "nanosleep-nsec", nanosleep_nsec },
	{ "uname-null", uname_null },
	{ "pidfd-reaped", pidfd_reaped },
	{ "pread-pipe", pread_pipe },
	{ "sigwait-timeout", sigwait_timeout },
	{ "prlimit-raise", prlimit_raise },
	{ "kill-other", kill_other },
	{ "futex-unmapped", futex_unmapped },
	{ "unlink-sticky", unlink_sticky },
	{ "waitid-idtype", waitid_idtype },
	{ "add-key-type", add_key_type },
	{ "uring-defer", uring_defer },
	{ "dup-full", dup_full },
	{ "flock-held", flock_held },
	{ "seccomp-privs", seccomp_privs },
	{ "utimens-nsec", utimens_nsec },
	{ "stat-notdir", stat_notdir },
	{ "open-missing", open_missing },
	{ "mkdir-exists", mkdir_exists },
	{ "accept-timeout", accept_timeout },
	{ "rmdir-full", rmdir_full },
	{ "scm-bad-fd", scm_bad_fd },
	{ "getdents-small", getdents_small },
	{ "keepidle-zero", keepidle_zero },
	{ "affinity-empty", affinity_empty },
	{ "rename-mounts", rename_mounts },
	{ "mmap-noexec", mmap_noexec },
	{ "umount-cwd", umount_cwd },
	{ "isatty-pipe", isatty_pipe },
	{ "gid-map-early", gid_map_early },
};

int main(int argc, char **argv)
{
	return run_cases(failures, ARRAY_SIZE(failures), argc, argv);
}
