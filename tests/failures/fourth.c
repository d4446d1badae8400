// SPDX-License-Identifier: GPL-2.0
/* A fourth set of failures. fourth.tsv names the check behind each. */
#include "cases.h"

#include <linux/io_uring.h>
#include <linux/keyctl.h>

static int open_ring(unsigned int flags)
{
	struct io_uring_params params = { .flags = flags };

	return MUST(syscall(SYS_io_uring_setup, 4, &params));
}

/* The map has room for one entry, so that a second key is too many. */
static int make_map(enum bpf_map_type type)
{
	static union bpf_attr attr = { .key_size = 4, .value_size = 4, .max_entries = 1 };

	attr.map_type = type;
	return MUST(syscall(SYS_bpf, BPF_MAP_CREATE, &attr, sizeof(attr)));
}

static union bpf_attr *socket_filter(const struct bpf_insn *program, size_t nr)
{
	static union bpf_attr attr = { .prog_type = BPF_PROG_TYPE_SOCKET_FILTER };

	attr.insns = (uintptr_t)program;
	attr.insn_cnt = nr;
	attr.license = (uintptr_t)"GPL";
	return &attr;
}

/* In the system call's top function */

static void mincore_align(void)
{
	char *page = map_pages(1);
	unsigned char resident;

	FAIL(EINVAL, mincore, page + 1, 1L, &resident);
}

static void groups_small(void)
{
	gid_t groups[] = { 1, 2, 3 };

	MUST(syscall(SYS_setgroups, ARRAY_SIZE(groups), groups));
	FAIL(EINVAL, getgroups, 2, groups);
}

static void hostname_long(void)
{
	char name[80];

	memset(name, 'x', sizeof(name));
	MUST(unshare(CLONE_NEWUTS));
	FAIL(EINVAL, sethostname, name, sizeof(name));
}

static void signalfd_other(void)
{
	int fd = MUST(eventfd(0, 0));
	__u64 mask = 0;

	FAIL(EINVAL, signalfd4, fd, &mask, sizeof(mask), 0);
}

static void perf_group_cpu(void)
{
	struct perf_event_attr attr = {
		.size = sizeof(attr), .type = PERF_TYPE_SOFTWARE, .config = PERF_COUNT_SW_DUMMY,
	};
	int leader = MUST(syscall(SYS_perf_event_open, &attr, 0, -1, -1, 0L));

	FAIL(EINVAL, perf_event_open, &attr, 0, 0, leader, 0L);
}

static void fsmount_early(void)
{
	int fd = MUST(syscall(SYS_fsopen, "tmpfs", 0));

	FAIL(EINVAL, fsmount, fd, 0, 0);
}

static void uring_disabled(void)
{
	int ring = open_ring(IORING_SETUP_R_DISABLED);

	FAIL(EBADFD, io_uring_enter, ring, 1, 0, 0, NULL, 0L);
}

static void altstack_small(void)
{
	stack_t stack = { .ss_sp = map_pages(1), .ss_size = 1024 };

	FAIL(ENOMEM, sigaltstack, &stack, NULL);
}

static void chroot_user(void)
{
	enter_tmpfs(0);
	MUST(setuid(NOBODY));
	FAIL(EPERM, chroot, ".");
}

static void close_backwards(void)
{
	FAIL(EINVAL, close_range, 20, 10, 0);
}

static void tee_same_pipe(void)
{
	int ends[2];

	MUST(pipe(ends));
	FAIL(EINVAL, tee, ends[0], ends[1], 1L, 0);
}

/* In a callee, with clean-up after it */

static void mmap_noreplace(void)
{
	char *page = map_pages(1);
	long flags = MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED_NOREPLACE;

	FAIL(EEXIST, mmap, page, PAGE, (long)PROT_READ, flags, -1L, 0L);
}

static void bpf_frozen(void)
{
	static union bpf_attr attr;
	__u32 key = 0, value = 0;

	attr.map_fd = make_map(BPF_MAP_TYPE_ARRAY);
	MUST(syscall(SYS_bpf, BPF_MAP_FREEZE, &attr, sizeof(attr)));
	attr.key = (uintptr_t)&key;
	attr.value = (uintptr_t)&value;
	FAIL(EPERM, bpf, BPF_MAP_UPDATE_ELEM, &attr, sizeof(attr));
}

static void bpf_no_index(void)
{
	static union bpf_attr attr;
	__u32 key = 1, value;

	attr.map_fd = make_map(BPF_MAP_TYPE_ARRAY);
	attr.key = (uintptr_t)&key;
	attr.value = (uintptr_t)&value;
	FAIL(ENOENT, bpf, BPF_MAP_LOOKUP_ELEM, &attr, sizeof(attr));
}

static void perf_format(void)
{
	struct perf_event_attr attr = {
		.size = sizeof(attr), .type = PERF_TYPE_SOFTWARE, .read_format = 0x10000,
	};

	FAIL(EINVAL, perf_event_open, &attr, 0, -1, -1, 0L);
}

static void move_file_dir(void)
{
	int tree;

	enter_tmpfs(0);
	make_file("file", "", 0);
	MUST(mkdir("dir", 0755));
	tree = MUST(syscall(SYS_open_tree, AT_FDCWD, "file", OPEN_TREE_CLONE));
	FAIL(EINVAL, move_mount, tree, "", AT_FDCWD, "dir", MOVE_MOUNT_F_EMPTY_PATH);
}

static void uring_buffers(void)
{
	struct iovec buffer = { map_pages(1), PAGE };
	int ring = open_ring(0);

	MUST(syscall(SYS_io_uring_register, ring, IORING_REGISTER_BUFFERS, &buffer, 1));
	FAIL(EBUSY, io_uring_register, ring, IORING_REGISTER_BUFFERS, &buffer, 1);
}

static void epoll_loop(void)
{
	int outer = MUST(epoll_create1(0)), inner = MUST(epoll_create1(0));
	struct epoll_event event = { .events = EPOLLIN };

	MUST(epoll_ctl(outer, EPOLL_CTL_ADD, inner, &event));
	FAIL(ELOOP, epoll_ctl, inner, EPOLL_CTL_ADD, outer, &event);
}

static void rename_inside(void)
{
	enter_tmpfs(0);
	MUST(mkdir("dir", 0755));
	FAIL(EINVAL, renameat2, AT_FDCWD, "dir", AT_FDCWD, "dir/dir", 0);
}

static void lock_rdonly(void)
{
	struct flock lock = { .l_type = F_WRLCK };
	int fd;

	enter_tmpfs(0);
	fd = MUST(open("lock", O_RDONLY | O_CREAT, 0644));
	FAIL(EBADF, fcntl, fd, F_SETLK, &lock);
}

static void futex_not_owner(void)
{
	__u32 word = 0;

	FAIL(EPERM, futex, &word, FUTEX_UNLOCK_PI_PRIVATE, 0, NULL, NULL, 0);
}

static void memfd_long(void)
{
	static char name[300];

	memset(name, 'x', sizeof(name) - 1);
	FAIL(EINVAL, memfd_create, name, 0);
}

static void mremap_no_room(void)
{
	char *pages = map_pages(2);

	MUST(mprotect(pages + PAGE, PAGE, PROT_READ));
	FAIL(ENOMEM, mremap, pages, PAGE, 2 * PAGE, 0L, NULL);
}

/* The lookup says EINVAL, which its caller replaces. */
static void key_read_zero(void)
{
	char payload[16];

	FAIL(ENOKEY, keyctl, KEYCTL_READ, 0L, payload, sizeof(payload));
}

static void write_read_end(void)
{
	int ends[2];

	MUST(pipe(ends));
	FAIL(EBADF, write, ends[0], "x", 1L);
}

/* Deep, or behind a function pointer */

static void bpf_dead_code(void)
{
	struct bpf_insn program[] = {
		{ .code = BPF_ALU64 | BPF_MOV | BPF_K },
		{ .code = BPF_JMP | BPF_EXIT },
		{ .code = BPF_JMP | BPF_EXIT },
	};
	union bpf_attr *attr = socket_filter(program, ARRAY_SIZE(program));

	FAIL(EINVAL, bpf, BPF_PROG_LOAD, attr, sizeof(*attr));
}

static void bpf_hash_full(void)
{
	static union bpf_attr attr;
	__u32 key = 0, value = 0;

	attr.map_fd = make_map(BPF_MAP_TYPE_HASH);
	attr.key = (uintptr_t)&key;
	attr.value = (uintptr_t)&value;
	MUST(syscall(SYS_bpf, BPF_MAP_UPDATE_ELEM, &attr, sizeof(attr)));
	key++;
	FAIL(E2BIG, bpf, BPF_MAP_UPDATE_ELEM, &attr, sizeof(attr));
}

static void perf_bp_align(void)
{
	struct perf_event_attr attr = {
		.size = sizeof(attr), .type = PERF_TYPE_BREAKPOINT, .bp_type = HW_BREAKPOINT_W,
		.bp_addr = (uintptr_t)map_pages(1) + 2, .bp_len = HW_BREAKPOINT_LEN_4,
	};

	FAIL(EINVAL, perf_event_open, &attr, 0, -1, -1, 0L);
}

static void nl_port_taken(void)
{
	struct sockaddr_nl address = { .nl_family = AF_NETLINK, .nl_pid = 4242 };
	int first, second;

	MUST(unshare(CLONE_NEWNET));
	first = MUST(socket(AF_NETLINK, SOCK_RAW, NETLINK_ROUTE));
	second = MUST(socket(AF_NETLINK, SOCK_RAW, NETLINK_ROUTE));
	MUST(bind(first, (void *)&address, sizeof(address)));
	FAIL(EADDRINUSE, bind, second, &address, sizeof(address));
}

static void tcp_no_cong(void)
{
	int fd = MUST(socket(AF_INET, SOCK_STREAM, 0));

	FAIL(ENOENT, setsockopt, fd, IPPROTO_TCP, TCP_CONGESTION, "nonesuch", 8);
}

static void unix_too_big(void)
{
	char *data = map_pages(4);
	int ends[2], size = PAGE;

	MUST(socketpair(AF_UNIX, SOCK_DGRAM, 0, ends));
	MUST(setsockopt(ends[0], SOL_SOCKET, SO_SNDBUF, &size, sizeof(size)));
	FAIL(EMSGSIZE, sendto, ends[0], data, 4 * PAGE, 0, NULL, 0);
}

static void tty_ldisc(void)
{
	int fd = open_pty(), discipline = 1000;

	FAIL(EINVAL, ioctl, fd, TIOCSETD, &discipline);
}

static void pty_locked(void)
{
	int master = MUST(posix_openpt(O_RDWR | O_NOCTTY));
	const char *slave = ptsname(master);

	FAIL(EIO, openat, AT_FDCWD, slave, O_RDWR | O_NOCTTY);
}

static void sysfs_range(void)
{
	int fd = MUST(open("/sys/power/pm_async", O_WRONLY));

	FAIL(EINVAL, write, fd, "2\n", 2L);
}

static void hidepid_word(void)
{
	enter_tmpfs(0);
	FAIL(EINVAL, mount, "none", "/tmp", "proc", 0L, "hidepid=yes");
}

static void seal_grow(void)
{
	int fd = MUST(memfd_create("sealed", MFD_ALLOW_SEALING));

	MUST(fcntl(fd, F_ADD_SEALS, F_SEAL_GROW));
	FAIL(EPERM, ftruncate, fd, PAGE);
}

/* As people have run into them */

static void setsid_leader(void)
{
	MUST(setpgid(0, 0));
	FAIL(EPERM, setsid);
}

static void epoll_file(void)
{
	struct epoll_event event = { .events = EPOLLIN };
	int epoll = MUST(epoll_create1(0)), fd;

	enter_tmpfs(0);
	fd = MUST(open("input", O_RDONLY | O_CREAT, 0644));
	FAIL(EPERM, epoll_ctl, epoll, EPOLL_CTL_ADD, fd, &event);
}

static void mount_no_type(void)
{
	enter_tmpfs(0);
	FAIL(ENODEV, mount, "none", "/tmp", "tempfs", 0L, NULL);
}

static void userns_chroot(void)
{
	enter_tmpfs(0);
	MUST(chroot("."));
	FAIL(EPERM, unshare, CLONE_NEWUSER);
}

/* The program reads through the result of a lookup without testing it for NULL. */
static void bpf_null_value(void)
{
	struct bpf_insn program[] = {
		{ .code = BPF_ST | BPF_MEM | BPF_W, .dst_reg = BPF_REG_10, .off = -4 },
		{ .code = BPF_ALU64 | BPF_MOV | BPF_X, .dst_reg = 2, .src_reg = BPF_REG_10 },
		{ .code = BPF_ALU64 | BPF_ADD | BPF_K, .dst_reg = 2, .imm = -4 },
		{ .code = BPF_LD | BPF_IMM | BPF_DW, .dst_reg = 1, .src_reg = BPF_PSEUDO_MAP_FD,
		  .imm = make_map(BPF_MAP_TYPE_HASH) },
		{ },
		{ .code = BPF_JMP | BPF_CALL, .imm = BPF_FUNC_map_lookup_elem },
		{ .code = BPF_LDX | BPF_MEM | BPF_W },
		{ .code = BPF_JMP | BPF_EXIT },
	};
	union bpf_attr *attr = socket_filter(program, ARRAY_SIZE(program));

	FAIL(EACCES, bpf, BPF_PROG_LOAD, attr, sizeof(*attr));
}

static void exec_busy(void)
{
	static const char * const words[] = { "script", NULL };

	enter_tmpfs(0);
	MUST(open(words[0], O_WRONLY | O_CREAT, 0755));
	FAIL(ETXTBSY, execve, words[0], words, words + 1);
}

static void low_port(void)
{
	struct sockaddr_in address = { .sin_family = AF_INET, .sin_port = htons(80) };
	int fd;

	MUST(unshare(CLONE_NEWNET));
	MUST(setuid(NOBODY));
	fd = MUST(socket(AF_INET, SOCK_STREAM, 0));
	FAIL(EACCES, bind, fd, &address, sizeof(address));
}

static void dev_tty_none(void)
{
	MUST(setsid());
	FAIL(ENXIO, openat, AT_FDCWD, "/dev/tty", O_RDWR);
}

static const struct failure failures[] = {
	{ "mincore-align", mincore_align },
	{ "groups-small", groups_small },
	{ "hostname-long", hostname_long },
	{ "signalfd-other", signalfd_other },
	{ "perf-group-cpu", perf_group_cpu },
	{ "fsmount-early", fsmount_early },
	{ "uring-disabled", uring_disabled },
	{ "altstack-small", altstack_small },
	{ "chroot-user", chroot_user },
	{ "close-backwards", close_backwards },
	{ "tee-same-pipe", tee_same_pipe },
	{ "mmap-noreplace", mmap_noreplace },
	{ "bpf-frozen", bpf_frozen },
	{ "bpf-no-index", bpf_no_index },
	{ "perf-format", perf_format },
	{ "move-file-dir", move_file_dir },
	{ "uring-buffers", uring_buffers },
	{ "epoll-loop", epoll_loop },
	{ "rename-inside", rename_inside },
	{ "lock-rdonly", lock_rdonly },
	{ "futex-not-owner", futex_not_owner },
	{ "memfd-long", memfd_long },
	{ "mremap-no-room", mremap_no_room },
	{ "key-read-zero", key_read_zero },
	{ "write-read-end", write_read_end },
	{ "bpf-dead-code", bpf_dead_code },
	{ "bpf-hash-full", bpf_hash_full },
	{ "perf-bp-align", perf_bp_align },
	{ "nl-port-taken", nl_port_taken },
	{ "tcp-no-cong", tcp_no_cong },
	{ "unix-too-big", unix_too_big },
	{ "tty-ldisc", tty_ldisc },
	{ "pty-locked", pty_locked },
	{ "sysfs-range", sysfs_range },
	{ "hidepid-word", hidepid_word },
	{ "seal-grow", seal_grow },
	{ "setsid-leader", setsid_leader },
	{ "epoll-file", epoll_file },
	{ "mount-no-type", mount_no_type },
	{ "userns-chroot", userns_chroot },
	{ "bpf-null-value", bpf_null_value },
	{ "exec-busy", exec_busy },
	{ "low-port", low_port },
	{ "dev-tty-none", dev_tty_none },
};

int main(int argc, char **argv)
{
	return run_cases(failures, ARRAY_SIZE(failures), argc, argv);
}
