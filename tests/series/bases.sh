#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Check that the bases agree with each other, and that make ports notices when a patch and its ports
# drift apart.
. "$(dirname "$0")/../copies.sh"

newest=${BASES[0]} older=${BASES[-1]}

check "every port follows its original" "$REPO/harness/series/ports.sh" check

fact_names() { sed -n 's/^\([A-Z_]*\)=.*/\1/p' "$REPO/bases/$1/facts.sh" | sort; }
same_facts() {
	local base
	for base in "${BASES[@]}"; do diff <(fact_names "$newest") <(fact_names "$base"); done
	for fact in $(fact_names "$newest"); do grep "^| \`$fact\`" "$REPO/docs/new-base.md"; done
}
check "every base has the same facts, and each is explained" same_facts

names_no_base() {
	cd "$REPO"
	grep -IrnwF "$(printf '%s\n' "${BASES[@]}")" Makefile bench harness tests |
		lacks -v '^[^:]*:[0-9]*:\s*(#|/?\*)|^harness/series/cover.txt'
}
check "no script or test names a base" names_no_base

fixes_have_cases() {
	local patch name
	grep -l '^Fixes: ' "$REPO"/bases/*/patches/*.patch | while read -r patch; do
		name=$(basename "$patch" .patch)
		grep "^${name#*-}\s" "$REPO/tests/fixes/list"
	done
	grep '^[^#]' "$REPO/tests/fixes/list" | while read -r name _; do
		compgen -G "$REPO/bases/*/patches/????-$name.patch"
	done
}
check "each patch with a Fixes tag has a case, and each case a patch" fixes_have_cases

sample=bpf-Add-BPF_F_BRANCH_EARLY
change() { sed -i '0,/^+\t/s//&\/* new *\//' "checkout/bases/$1/patches"/????-$sample.patch; }
ports() { checkout/harness/series/ports.sh check; }

original_alone() {
	change "$newest"
	gives 1 "bases/$older/ports: $sample has changed on $newest, and its port has not" ports
	gives 2 'its port has not' mk ports
	gives 1 'its port has not' ports
	mk ports ONLY=${sample,,}
	ports
}

port_alone() {
	change "$older"
	gives 1 "the port of $sample has changed" ports
}

all_together() {
	for base in "${BASES[@]}"; do change "$base"; done
	gives 1 'Run make ports' ports
	mk ports
	ports
}

moved_only() {
	sed -i 's/^@@ -\([0-9]\)/@@ -1\1/; s/$/\r/' "checkout/bases/$newest/patches"/????-$sample.patch
	sed -i 's/$/\r/' checkout/bases/*/ports
	ports
}

# Move some added lines up by one line. The patch still adds the same text, but in another place.
other_place() {
	perl -0777 -pi -e 's/^( .+\n)((?:\+.*\n)+)/$2$1/m' "checkout/bases/$newest/patches"/????-$sample.patch
	gives 1 'its port has not' ports
}

new_patch() {
	cp "checkout/bases/$newest/patches"/{????-$sample,0999-New}.patch
	gives 1 'New has no port' ports
}

dropped_patch() {
	rm "checkout/bases/$newest/patches"/????-$sample.patch
	gives 1 "no longer has $sample" ports
}

check "a patch that changes without its port fails, until that is accepted" fresh original_alone
check "so does a port that changes alone" fresh port_alone
check "make ports records a change to all" fresh all_together
check "moved hunks and CRLF are no change" fresh moved_only
check "lines that go to another place are a change" fresh other_place
check "a new patch wants a port" fresh new_patch
check "a dropped patch leaves no port behind" fresh dropped_patch
