#!/usr/bin/env bats
# The test programs that checkouts share through the cache.

load ../helpers

# checkout NAME: one that has a single workload.
checkout() {
	mkdir -p "$1/tests/workloads"
	cp "$WORKLOADS"/{spin.c,workload.h} "$1/tests/workloads"
}

# build_in CHECKOUT COMMAND...: print the folder that it fills.
build_in() { TOP=$PWD/$1 CACHE=$PWD/cache built spin "$(echo "$PWD/$1"/tests/workloads/*)" "${@:2}"; }

@test "cache: a program's sources are there after the checkout that built it has gone" {
	checkout first
	checkout second
	folder=$(build_in first gcc -g "$PWD/first/tests/workloads/spin.c" -o spin)
	rm -r first
	[ "$(build_in second gcc -g "$PWD/second/tests/workloads/spin.c" -o spin)" = "$folder" ]
	place=$(addr2line -e "$folder/spin" "$(nm "$folder/spin" | sed -n 's/ T main$//p')")
	cmp "${place%:*}" "$WORKLOADS/spin.c"
}

build_from_checkout() { gcc -g "$TOP/tests/workloads/spin.c" -o spin; }

@test "cache: a program that names its checkout is refused" {
	checkout first
	run -1 build_in first build_from_checkout
	contains "$output" ./spin "name the checkout"
}
