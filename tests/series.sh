#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# mbox, apply, tree and export, in a copy of the checkout. series.sh BASE_TREE
# For speed, "Linux" is the part of the base that the series touches.
. "$(dirname "$0")/../harness/lib.sh"
. "$(dirname "$0")/../harness/series.sh"
. "$(dirname "$0")/check.sh"

tmp=$(mktemp -d)
trap 'rm -rf "$tmp"' EXIT
export GIT_CONFIG_GLOBAL=$tmp/gitconfig GIT_CONFIG_NOSYSTEM=1
printf '[user]\nname = Test\nemail = test@example.org\n' >"$GIT_CONFIG_GLOBAL"

mkdir "$tmp/base"
sed -n 's|^--- a/||p' "$REPO/patches/$BASE"/*.patch | sort -u |
	xargs git -C "$1" archive HEAD Makefile Kbuild | tar -x -C "$tmp/base"
commit_all() { git -C "$1" add -Af && git -C "$1" commit -qm "${2:-change}"; }
git init -q "$tmp/base"
commit_all "$tmp/base"
nr_patches=$(find "$REPO/patches/$BASE" -name '*.patch' | wc -l)
edited=kernel/events/core.c
added=kernel/events/branch_snapshot.c

# Each test gets its own checkout and Linux, with spaces in their paths.
fresh() {
	cd "$(mktemp -d "$tmp/a test.XXXXXX")"
	mkdir checkout
	tar -c -C "$REPO" --exclude=./.git . | tar -x -C checkout
	git init -q checkout
	commit_all checkout
	git clone -q "$tmp/base" linux
	"$@"
}

mk() { MAKEFLAGS='' make -s -C checkout BASE="$BASE" CACHE="$PWD/cache" "$@"; }
mk_tree() { mk "$1" LINUX=../linux TREE=../tree; }
state() { git -C "$1" rev-parse HEAD; git -C "$1" status --porcelain --ignored; git -C "$1" diff; }
unchanged() { git -C "$1" status --porcelain; [ -z "$(git -C "$1" status --porcelain)" ]; }

# refused PATTERN DIR COMMAND...: and DIR stays as it was
refused() {
	local pattern=$1 dir=$2 before
	shift 2
	before=$(state "$dir")
	gives 2 "$pattern" "$@"
	[ "$(state "$dir")" = "$before" ]
}

git_am_takes_mbox() {
	mk mbox O=./../out/
	[ ! -e cache ]
	grep -qE "^Subject: \[PATCH 0?1/$nr_patches\]" out/0001-*
	grep -q "^Subject: \[PATCH 00/$nr_patches\]" out/0000-cover-letter.eml
	grep -qE "^  32 records: instructions +$(grep '^| instructions' checkout/README.md | tr -d , |
		awk '{ print $4 " +" $6 }')$" out/0000-cover-letter.eml
	git -C linux am "$PWD"/out/*.patch
	[ "$(git -C linux log --format=%B | grep -c '^Assisted-by: LLM$')" = "$nr_patches" ]
	added_files | while read -r file; do cmp "checkout/$file" "linux/$file"; done
	diff <(grep -A"$(($(wc -l <checkout/MAINTAINERS) - 1))" -xF "$(head -1 checkout/MAINTAINERS)" \
		linux/MAINTAINERS) checkout/MAINTAINERS

	git clone -q "$tmp/base" applied
	mk apply LINUX=../applied
	diff <(git -C linux log --format='%T %an %ad %B') <(git -C applied log --format='%T %an %ad %B')
	unchanged applied
}

every_file_is_in_a_patch() {
	diff <(cd checkout && find Documentation arch include kernel tools -type f | sort) <(added_by_any_base)
}

takes_crlf() {
	mk mbox O=../lf
	sed -i 's/$/\r/' "checkout/$added" checkout/MAINTAINERS "checkout/patches/$BASE"/*
	mk mbox O=../crlf
	diff -r lf crlf
}

mbox_keeps_edits() {
	mk mbox O=../out
	mk mbox O=../out
	echo mine >>"$(echo out/0001-*)"
	gives 2 'is not from this series' mk mbox O=../out
	grep -qx mine out/0001-*
}

applies_without_git() {
	rm -rf linux/.git
	mk apply LINUX=../linux
	cmp "checkout/$added" "linux/$added"
}

apply_refuses() {
	local pattern=$1
	shift
	"$@"
	refused "$pattern" linux mk apply LINUX=../linux
}
make_older() { sed -i 's/^VERSION = .*/VERSION = 4/' linux/Makefile; commit_all linux; }
make_dirty() { echo >>linux/Kbuild; }
make_late_conflict() { sed -i '/^BPF \[CORE\]\|^BROADCOM B44/s/$/ MOVED/' linux/MAINTAINERS; commit_all linux; }
make_stray_file() { echo mine >"linux/$added"; echo '*' >linux/.git/info/exclude; }

round_trip() {
	# As in another point release, every hunk of this file has moved.
	sed -i '1i /* moved */' "linux/$edited"
	commit_all linux
	mk_tree tree
	[ "$(git -C tree rev-list --count lbrsnap-base..)" = "$nr_patches" ]
	mk_tree export
	unchanged checkout
}

export_brings_edits() {
	mk_tree tree
	echo '/* new */' | tee -a "tree/$edited" >tree/kernel/events/new.c
	commit_all tree "perf: Add something"
	mk_tree export
	cmp {tree,checkout}/kernel/events/new.c
	mk apply LINUX=../linux
	[ "$(git -C linux rev-parse 'HEAD^{tree}')" = "$(git -C tree rev-parse 'HEAD^{tree}')" ]

	git -C tree reset -q --hard HEAD~
	mk_tree export
	unchanged checkout
}

export_wants_whole_files() {
	mk_tree tree
	echo '/* more */' >>"tree/$added"
	refused 'dirty tree' checkout mk_tree export
	commit_all tree
	refused 'must add a file whole' checkout mk_tree export
}

neither_side_loses_work() {
	mk_tree tree
	echo '/* in the checkout */' >>"checkout/$added"
	refused 'has changed since make tree' checkout mk_tree export
	refused 'exists, and is not a tree of the series' tree mk_tree tree
}

names_missing_tool() {
	mkdir bin
	for program in /usr/bin/*; do
		[ "${program##*/}" = mmdebstrap ] || echo "$program"
	done | xargs -d'\n' ln -st bin
	PATH=$PWD/bin gives 2 'sudo apt-get install mmdebstrap' mk demo
}

check "git am takes the mbox, and apply makes the same commits" fresh git_am_takes_mbox
check "every mirrored file is in a patch" fresh every_file_is_in_a_patch
check "files saved with CRLF give the same mbox" fresh takes_crlf
check "mbox overwrites no edited patch" fresh mbox_keeps_edits
check "mbox wants O=" fresh gives 2 'make mbox O=DIR' mk mbox
check "mbox refuses an unknown base" fresh gives 2 "Choose from: .*$BASE" mk mbox BASE=2.6 O=out
check "apply works without git" fresh applies_without_git
check "apply refuses a wrong version" fresh apply_refuses 'wrong version' make_older
check "apply refuses a dirty tree" fresh apply_refuses 'dirty tree' make_dirty
check "apply refuses a conflict in the last patch" fresh apply_refuses 'conflict: 00' make_late_conflict
check "apply keeps an ignored file" fresh apply_refuses 'conflict: .* already has' make_stray_file
check "apply refuses a second time" fresh apply_refuses 'applied already' mk apply LINUX=../linux
check "apply refuses what is not Linux" fresh gives 2 'not the top of a Linux tree' mk apply LINUX=.
check "tree and export make a round trip" fresh round_trip
check "export brings a new patch back, and drops one" fresh export_brings_edits
check "export wants each file added whole" fresh export_wants_whole_files
check "tree and export lose no work" fresh neither_side_loses_work
check "a missing prerequisite is named" fresh names_missing_tool
