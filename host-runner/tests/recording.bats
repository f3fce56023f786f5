#!/usr/bin/env bats
# From a failure or a traced program to a script, and from there to C. slow/shrinking.bats has more.

load common
load emit

@test "the C of every call passes on a healthy driver, fails on a broken one, and is recorded as it runs" {
	cp "$EVERY_CALL" all.calls
	c_of all --fault duplicate-launch
	run -1 gpuvet exec --softgpu --fault duplicate-launch -- ./all
	says '^FAIL: (byte|the launch)'
	run -1 gpuvet exec --softgpu --fault no-device -- ./all
	says '^cannot test: error 100 from cuInit' 'exited with 2'
	run -0 gpuvet exec --softgpu --pass '^PASS$' --record again.calls -- ./all
	says '^wrote again.calls'
	has "$(<again.calls)" '^# Recorded from a program: all [0-9]+ calls' '^stream s[0-9]+ non-blocking priority=high' \
		'^launch s[0-9]+ .* grid=3x2x2 block=8x2x2 shared=65536$' '^launch s[0-9]+ .* api=ex grid=4 cluster=2$' \
		'^copy-now to=b[0-9]+\+[0-9]*[13579] .* bytes=4096$' '^copy .* bytes=100 rows=8' '^launch-graph per-thread g1 thread=' \
		'^callback s[0-9]+ older$' '^event e[0-9]+ blocking$' '^alloc-async ' '^poll-event '
	run -0 gpuvet run again.calls --softgpu
}

@test "the C closes a section on the thread that the script does" {
	calls a.calls 'new-context thread=2' 'alloc b1 bytes=256' 'reset thread=1' 'alloc b1 bytes=256 thread=1' \
		'fill default to=b1 bytes=256 thread=1'
	c_of a --fault order:stale-tlb
	run -0 gpuvet exec --softgpu -- ./a
	run -1 gpuvet exec --softgpu --fault order:stale-tlb -- ./a
	says '^FAIL: byte [0-9]+ from b1'
}

@test "the C sees a dropped copy between patterns that neighbouring lines wrote" {
	calls a.calls 'alloc b1 bytes=64' 'alloc b2 bytes=64 kind=pinned' 'stream s1' 'launch s1 to=b1 bytes=64' 'store b2' \
		'sync s1' 'launch s1' 'destroy-stream s1' 'stream s1' 'copy s1 to=b1+4 from=b2 bytes=32'
	c_of a --fault order:reused-channel
	run -1 gpuvet exec --softgpu --fault order:reused-channel -- ./a
	says '^FAIL: byte [4-7] from b1'
}

@test "a traced program's hang leaves its last calls, which hang as a script and as C" {
	fault=(--softgpu --fault 'launch-stall,after=4' --stall 500ms)
	run -1 gpuvet exec --trace "${fault[@]}" --out r -- "$PLAIN"
	run -0 gpuvet repro r --emit hang.calls
	run -1 gpuvet run hang.calls "${fault[@]}"
	says 'kernel stand_in \(launch 5, '
	run -0 gpuvet repro r --emit hang.c
	run -1 grep -E 'attend|expect_|cuEvent' hang.c
	cc -DHANG_SECONDS=1 -o hang hang.c -ldl -lpthread
	run -1 gpuvet exec --softgpu --fault launch-stall,after=4 -- ./hang
	says '^FAIL: hung for 1 s in cu'
}

@test "a passing traced program leaves no script unless it is recorded" {
	run -0 gpuvet exec --softgpu --trace --fetch '*' --out r -- "$PLAIN"
	is '' "$(find r -name '*.calls')"
}

@test "--emit and --record refuse what they cannot do, before anything runs" {
	calls a.calls 'launch default'
	run -1 gpuvet run a.calls --softgpu --fault duplicate-launch --out r
	run -2 gpuvet repro r --shrink --emit a.txt
	says 'must end in .c or .calls'
	run -2 gpuvet repro r --shrink --emit a.calls
	says 'a.calls is there already'
	run -2 gpuvet repro r --shrink --emit nowhere/a.c
	says 'cannot write in nowhere'
	run -2 gpuvet exec --record a.calls --no-push -- true
	says 'a.calls is there already'
	echo '*/ system("x"); /*' >>r/cases/1/failure.calls
	run -2 gpuvet repro r --emit a.c
	says 'failure.calls:2: '
	rm r/cases/1/failure.calls
	run -2 gpuvet repro r --emit a.c
	says 'that case left no calls'
	[ ! -e a.c ] && [ ! -e results ]
}

@test "--record says so when there was nothing to record" {
	run -3 gpuvet exec --softgpu --record none.calls --no-push -- true
	says 'none.calls was not written'
}
