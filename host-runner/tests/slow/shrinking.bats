#!/usr/bin/env bats
# repro --shrink on a case's calls, from end to end.

load ../common
load ../emit

small=(--set mode=stream --set shape=single --set rounds=1 --set depth=1 --set streams=1 --set kib=1 --set gap_us=1)

# padded FILE LINE...: those lines, amid others that have nothing to do with them.
padded() {
	local noise=('fill s9 to=b9 bytes=100' 'mem-info' 'record s9 e9' 'query s9' 'fill s9 to=b9+7 bytes=9')

	calls "$1" 'stream s9 non-blocking' 'event e9' 'alloc b9 bytes=4096' "${noise[@]}" "${@:2}" "${noise[@]}"
}

@test "a program's hang is shrunk with a short stall limit, confirmed at the full one, and emitted" {
	padded a.calls 'stream s1' 'launch s1 grid=3' 'launch s1 block=32' 'launch s1 grid=2x2 thread=3' 'sync s1'
	c_of a --fault duplicate-launch
	run -1 gpuvet exec --softgpu --trace --fault order:thread-handover --stall 4s --out r -- ./a
	run -1 gpuvet repro r --shrink --emit hang.c --pack packed --out s
	says '^attempts have a stall limit of [0-3]\.' '^it failed in 5 of 5 runs' 'for 4\.[0-9] s$' '^reproduced'
	is 'stream s1;launch s1 times=2;launch s1 thread=1' "$(paste -sd ';' s/shrunk.calls)"
	build hang
	run -0 gpuvet exec --softgpu -- ./hang
	run -1 gpuvet exec --softgpu --fault order:thread-handover -- ./hang
	says '^FAIL: hung for 4 s'
	run -1 gpuvet repro s
	says '^reproduced'
	run -1 ./packed
	says 'launch-stall'
}

# With this seed, the thread's first launch and its second are more than seven scripts apart.
@test "an order that began many scripts before the failure is shrunk" {
	run -1 gpuvet run explore --softgpu --set seconds=100 --seed 2229458663 --fault order:pin-amid-work --out r
	run -1 gpuvet repro r --shrink --out s
	says '^smallest: [3-9] calls' '^reproduced: the script gives duplicate-launch'
}

@test "lines that the case never came to cannot stand in for its failure" {
	calls a.calls 'stream s1' 'launch s1 times=2' 'launch s1 thread=1' 'sync s1' reset mem-info reset mem-info reset mem-info reset \
		'stream s1' 'alloc b1 bytes=64' 'alloc b2 bytes=64 kind=pinned' 'launch s1 times=2' 'copy s1 to=b2 from=b1 bytes=8' 'sync s1'
	run -1 gpuvet run a.calls --softgpu --stall 1s --fault order:thread-handover --fault order:small-readback --out r
	run -1 gpuvet repro r --shrink --out s
	is 'stream s1;launch s1 times=2;launch s1 thread=1' "$(paste -sd ';' s/shrunk.calls)"
}

@test "another flaky failure does not cut an attempt's tries short" {
	calls m.calls 'stream s1' 'launch s1' mem-info 'launch s1' 'sync s1'
	run -1 gpuvet run m.calls --softgpu --fault crash,chance=0.3 --fault duplicate-launch,chance=0.5 --seed 3 --out r
	says '^FAIL .* duplicate-launch'
	run -1 gpuvet repro r --shrink --out s
	says '^smallest: [1-4] calls?,' '^reproduced: the script gives duplicate-launch'
	run -1 grep mem-info s/shrunk.calls
}

@test "the answer's run keeps to the budget when the case now fails in another way" {
	script job "echo >>$PWD/runs" "test \$(wc -l <$PWD/runs) -gt 2 || exit 1" 'kill -SEGV $$'
	run -1 gpuvet exec --on local --softgpu --out r -- ./job
	run -1 gpuvet repro r --shrink --until-fail --budget 1s --out s
	says '^not reproduced: .* and it failed in another way'
}

@test "a budget that ends before all the calls were tried is named" {
	run -1 gpuvet run explore --softgpu --set seconds=100 --seed 2229458663 --fault order:pin-amid-work --out r
	run -3 gpuvet repro r --shrink --budget 1ms --emit a.c
	says '^--budget ran out before all its calls were tried'
}

@test "the calls that explore keeps are bounded, and their lines are those of the message" {
	run -1 gpuvet run explore --softgpu --set seconds=400 --seed 1 --fault duplicate-launch,after=20000 --out r
	kept=$(wc -l <r/cases/1/failure.calls)
	((kept > 16384 && kept < 40000))
	read -r line call < <(sed -n 's/^ *line \([0-9]*\), .\(.*\)., ran .*/\1 \2/p' <<<"$output")
	is "$call" "$(sed -n "${line}p" r/cases/1/failure.calls)"
	run -0 gpuvet run r/cases/1/failure.calls --softgpu
}

@test "a race on the default stream is made steady" {
	calls a.calls 'alloc b1 bytes=65536' 'alloc b2 bytes=65536 kind=pinned' \
		'copy default to=b2 from=b1 bytes=65536' 'write-value default to=b2'
	run -1 gpuvet run a.calls --softgpu --fault order:unflushed-write --until-fail --repeat 500 --out r
	run -1 gpuvet repro r --shrink --out s
	says '^it failed in 5 of 5 runs'
}

@test "a flaky failure is shrunk, its rate is given, and its C tries many times" {
	padded a.calls 'alloc b1 bytes=64' 'fill s9 to=b1 bytes=64' 'fill s9 to=b1 bytes=64 width=4' 'sync s9'
	run -1 gpuvet run a.calls --softgpu --fault order:fill-value,chance=0.5 --until-fail --repeat 50 --out r
	run -1 gpuvet repro r --shrink --emit flaky.c --out s
	says '^smallest: [4-5] calls' '^it failed in 1?[0-9] of 20 runs'
	build flaky
	grep -q 'round_number < ' flaky.c
	run -0 gpuvet exec --softgpu -- ./flaky
}

# With this seed, the crash comes first in the run that confirms the answer.
@test "a script that also fails in another way is still confirmed" {
	calls l.calls 'launch default'
	run -1 gpuvet run l.calls --softgpu --fault crash,chance=0.3 --fault duplicate-launch,chance=0.6 \
		--seed 2 --until-fail --repeat 30 --out r
	run -1 gpuvet repro r --shrink --out s
	says '^reproduced: the script gives duplicate-launch'
	is crash "$(jq -r 'first(.cases[] | select(.verdict == "fail")).signature | split(":")[0]' s/results.json)"
	is 1 "$(jq '[.cases[] | select(.signature // "" | startswith("duplicate-launch"))] | length' s/results.json)"
	is duplicate-launch "$(jq -r '.cases[-1].signature | split(":")[0]' s/results.json)"
	run -1 gpuvet repro s
	says '^reproduced: the signature duplicate-launch'
}

# shrink_mixed SEED TRIES: finds a duplicate launch among faults of four kinds, and confirms it with no search.
shrink_mixed() {
	calls w.calls 'alloc b1 bytes=64' 'launch default to=b1 bytes=64'
	run -1 gpuvet run w.calls --softgpu --fault wrong-result,chance=0.5 --fault duplicate-launch,chance=0.3 \
		--fault false-completion,chance=0.3 --fault crash,chance=0.2 --seed "$1" --until-fail --repeat 30 --out r
	says '^FAIL .* duplicate-launch'
	run -1 gpuvet repro r --shrink --budget 1ms --repeat "$2" --pack packed --out s
}

# With this seed, the last measuring run gives wrong-result, and the run that confirms it never does.
@test "the answer's run ends at the same failure, whatever its signature" {
	shrink_mixed 18 2
	says '^reproduced: the script gives duplicate-launch'
	run -1 ./packed
	says 'signature: duplicate-launch'
}

# With this seed, the script first gives wrong-result, and the run that confirms it begins with a dropped launch.
@test "wrong bytes do not lead from a duplicate launch to a dropped one" {
	shrink_mixed 15 5
	says 'as a script, give wrong-result' '^reproduced: the script gives (duplicate-launch|wrong-result)'
	is false-completion "$(jq -r '.cases[0].signature | split(":")[0]' s/results.json)"
}

# With this seed, the script's first try crashes.
@test "a try that fails in another way is followed by one with another seed" {
	calls l.calls 'launch default'
	run -1 gpuvet run l.calls --softgpu --fault crash,chance=0.3 --fault duplicate-launch,chance=0.6 --seed 1 --out r
	run -1 gpuvet repro r --shrink --out s
	says '^reproduced: the script gives duplicate-launch'
}

# With this seed, the run that confirms the answer begins with a pass.
@test "a flaky script is packed with the seed that confirmed it" {
	calls l.calls 'launch default'
	run -1 gpuvet run l.calls --softgpu --fault duplicate-launch,chance=0.2 --seed 3 --until-fail --repeat 30 --out r
	run -1 gpuvet repro r --shrink --pack packed --out s
	is pass "$(jq -r '.cases[0].verdict' s/results.json)"
	run -1 ./packed
	says 'signature: duplicate-launch'
}

@test "a case that fails only after another try on its boot is not packed" {
	calls l.calls 'launch default'
	run -1 gpuvet run multikernel l.calls --softgpu --fault process-stall,after=2 --stall 200ms --out r
	run -2 gpuvet repro r --shrink --budget 1ms --pack script --out s
	says '^reproduced: the script' 'failed only after other tries on its boot'
	run -2 gpuvet repro r --shrink --repeat 2 --pack parameters --out t
	says '^reproduced: the signature' 'in 0 of 6 runs alone'
	[ ! -e script ]
	[ ! -e parameters ]
}

# With these seeds, the answer's run begins with a pass.
@test "a flaky case is packed with the seed that failed" {
	run -1 gpuvet run release-stress --softgpu "${small[@]}" --fault wrong-result,chance=0.2 --seed 1 --until-fail --repeat 30 --out r
	run -1 gpuvet repro r --shrink --repeat 8 --seed 2 --pack packed --out s
	is pass "$(jq -r '.cases[0].verdict' s/results.json)"
	run -1 ./packed
	says 'signature: wrong-result'
}

@test "a failure that has stopped coming back is not packed" {
	script job "echo >>$PWD/runs" "test \$(wc -l <$PWD/runs) -gt 2"
	run -1 gpuvet exec --on local --softgpu --out r -- ./job
	run -2 gpuvet repro r --shrink --pack packed --out s
	says '^not reproduced' 'did not come back in the last run, so nothing was packed'
	[ ! -e packed ]
}

# With these seeds, the first try crashes.
@test "shrinking parameters goes on past a try that fails in another way" {
	run -1 gpuvet run release-stress --softgpu "${small[@]}" --fault crash,chance=0.3 --fault duplicate-launch,chance=0.5 \
		--seed 3 --until-fail --repeat 30 --out r
	run -1 gpuvet repro r --shrink --repeat 20 --seed 13 --out s
	says '^reproduced: the signature duplicate-launch'
	is crash "$(jq -r '.cases[0].kind' s/shrink/1/results.json)"
	run -1 gpuvet repro r --shrink --until-fail --repeat 20 --seed 13 --out t
	says '^reproduced: the signature duplicate-launch'
	is crash "$(jq -r '.cases[0].kind' t/results.json)"
}

@test "a case that fails in its first try is packed, however many it was given" {
	run -1 gpuvet run multikernel --softgpu --fault wrong-result --out r
	run -1 gpuvet repro r --shrink --repeat 2 --pack packed --out s
	run -1 ./packed
	says 'signature: wrong-result'
}

@test "it says so when the calls do not bring a program's failure back" {
	script job "\"$PLAIN\"" 'exit 3'
	run -1 gpuvet exec --softgpu --trace --out r -- ./job
	run -3 gpuvet repro r --shrink --repeat 2 --emit a.c
	says 'did not bring the failure back in 2 runs' 'a.c was not written'
	[ ! -e a.c ]
	run -1 gpuvet repro r --shrink --repeat 2
	says 'did not bring the failure back' '^smallest: the case as it was'
}

@test "a script that no longer fails is not emitted" {
	calls a.calls 'launch default'
	run -1 gpuvet run a.calls --softgpu --fault duplicate-launch --out r
	run -3 gpuvet repro r --shrink --fault order:fill-value --repeat 2 --emit a.c
	[ ! -e a.c ]
}

@test "the C of what explore makes passes on a healthy driver" {
	for seed in 1 2 3 4 5 6; do
		run -1 gpuvet run explore --softgpu --seed $seed --set seconds=200 --fault duplicate-launch,after=2000 --out "r$seed"
		run -0 gpuvet repro "r$seed" --emit "t$seed.c"
		build "t$seed"
		run -0 gpuvet exec --softgpu -- "./t$seed"
	done
}

@test "the C names wrong bytes, an early wait and a missing callback" {
	calls bytes.calls 'alloc b1 bytes=64' 'fill default to=b1 bytes=64' 'fill default to=b1+8 bytes=8 width=4'
	c_of bytes --fault order:fill-value
	grep -q 'round_number < 20;' bytes.c
	run -1 gpuvet exec --softgpu --fault order:fill-value -- ./bytes
	says '^FAIL: byte 8 from b1\+0 is'
	calls back.calls 'launch default' 'callback default times=2'
	c_of back --fault order:merged-callbacks
	run -1 gpuvet exec --softgpu --fault order:merged-callbacks -- ./back
	says '^FAIL: the callback of job1 came 1 times, not 2'
	calls held.calls 'event e1' 'record default e1' 'sync-event e1' 'hold default us=900000' 'record default e1' 'poll-event e1'
	c_of held --fault order:stale-event
	run -1 gpuvet exec --softgpu --fault order:stale-event -- ./held
	says '^FAIL: a loop of cuEventQuery\(e1\) returned while its stream was still held'
}
