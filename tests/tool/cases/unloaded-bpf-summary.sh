#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# 8 BPF programs are loaded, run 3 times and unloaded in turn. --summary counts 3 calls under each name.
cd "$(mktemp -d)" || exit
fail() { echo "unloaded-bpf-summary fail: $*"; exit; }
timeout 55 lbrsnap trace bpf_prog_test_run_raw_tp --summary --no-lines -- perl -e '
	sub load { my $code = pack "(CCsl)*", 0x79,0x10,0,0, 0x15,0,1,0, 0xb7,0,0,1, 0x95,0,0,0; my $gpl = "GPL";
		my $attr = pack "LLppLLQLLa16x64", 17, 4, $code, $gpl, 0, 0, 0, 0, 0, $_[0];
		my $fd = syscall 321, 5, $attr, length $attr; $fd >= 0 or die "load: $!"; $fd }
	sub run { my $ctx = pack "Q", 0; my $attr = pack "Lx36LLP8x24", $_[0], 8, 0, $ctx;
		syscall(321, 10, $attr, length $attr) == 0 or die "run: $!" }
	for my $n ("a".."h") { my $fd = load "stress_$n"; run $fd for 1..3; syscall 3, $fd; select undef, undef, undef, 0.3 }' >out 2>err
status=$?; cat err
[ $status = 0 ] || fail "(script) status $status: $(head -n 1 err)"
counts=$(awk 'BEGIN { RS = "" } { name = /in between/ ? "interrupted" : match($0, /stress_[a-z]/) ? substr($0, RSTART, RLENGTH) : "unnamed"; n[name] += $1 }
	END { for (name in n) print name "=" n[name] }' out | sort | xargs)
echo "$counts"; sed '/^$/q' out
[[ $counts == *stress_* ]] || fail "no program has its name: $counts"
! grep -qE 'stress_.=([4-9]|[0-9]{2})' <<<"$counts" || fail "8 programs ran 3 times each, but the summary says $counts"
echo "unloaded-bpf-summary pass"
