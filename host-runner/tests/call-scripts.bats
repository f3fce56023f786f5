#!/usr/bin/env bats
# Running call scripts, and exploring with invented ones, on softgpu.

load common

# calls FILE LINE...
calls() {
	printf '%s\n' "${@:2}" >"$1"
}

metric() {
	jq -r --arg name "$2" '.cases[0].metrics[$name] | .value? // .' "$1/results.json"
}

@test "a script with every call passes, and so does the manual's as Windows saves it" {
	sed -n '/^# Does a stream/,/^check/p' "$ROOT/docs/scripts.md" | sed '1s/^/\xef\xbb\xbf/; s/$/\r/' >'my join.calls'
	run -0 gpuvet run "$ROOT/protocol/tests/samples/script.calls" 'my join.calls' --softgpu --out good
	is '' "$(find good -name '*failure*')"
	run -1 gpuvet run 'my join.calls' --softgpu --fault lost-join --set marks=off --out bad
	says 'line 11, .copy s2 to=b2 from=b1 bytes=4096., '
	cmp 'my join.calls' bad/cases/1/failure.calls
}

@test "the manual has every call" {
	words=$(grep -oP '^\t\[VERB_\w+\] = \{ "\K[a-z-]+' "$ROOT/protocol/script/verbs.c")
	for word in $words; do
		grep -qE "\`${word}[ \`]" "$ROOT/docs/scripts.md"
		grep -qE "^$word( |\$)" "$ROOT/protocol/tests/samples/script.calls"
	done
}

@test "a bad script is refused with its line and cause, before anything runs" {
	calls typo.calls '# a comment' 'launch default grid=two'
	run -2 gpuvet run typo.calls --softgpu
	says 'typo.calls:2: grid= takes '
	calls race.calls 'alloc b1 bytes=8 kind=pinned' 'launch default to=b1 bytes=8' 'check b1'
	run -2 gpuvet run race.calls --softgpu
	says 'race.calls:3: check: it races with line 2'
	calls empty.calls '# nothing'
	run -2 gpuvet run empty.calls --softgpu
	says 'empty.calls: it has no calls'
	iconv -t UTF-16LE typo.calls >wide.calls
	run -2 gpuvet run wide.calls --softgpu
	says 'wide.calls: it is UTF-16'
	truncate -s 33M large.calls
	run -2 gpuvet run large.calls --softgpu
	says 'large.calls: .*limit'
	[ ! -e results ]
}

@test "a pass says so when a check, or the whole script, compared nothing" {
	calls a.calls 'alloc b1 bytes=8' 'alloc b2 bytes=8 kind=pinned' 'copy-now to=b2 from=b1 bytes=8' 'check b2'
	run -0 gpuvet run a.calls --softgpu
	says 'the check at line 4 compares nothing' 'no result was compared'
	sed -i '2a fill-now to=b1 bytes=8' a.calls
	run -0 gpuvet run a.calls --softgpu
	[[ $output != *compare* ]]
}

# fails_as FAULT SIGNATURE PATTERN
fails_as() {
	run -1 gpuvet run chain.calls --softgpu --stall 1s --fault "$1" --out "out-$1"
	is "$2" "$(cases "out-$1" .signature)"
	says "$3"
}

@test "a wrong result names the line that made it, and not those that passed it on" {
	calls chain.calls 'alloc b1 bytes=99999 kind=pinned' 'alloc b2 bytes=99999' 'store b1' 'fill default to=b2 bytes=99999' \
		'copy default to=b2 from=b1 bytes=30003' 'launch default to=b2+40000 from=b2 bytes=30004 grid=3' \
		'launch default to=b1+40000 from=b2+40000 bytes=30004 kernel=local' 'sync default' 'check b1'
	fails_as ragged-copy wrong-result:explore:cuMemcpyHtoDAsync 'line 5, .* bytes wrong, from b2\+3000[0-2] '
	fails_as false-completion,kernel=stand_in false-completion:explore:stand_in 'line 6, .* ran 0 times, and should have run 1 time'
	fails_as duplicate-launch,after=1 duplicate-launch:explore:stand_in_local 'line 7, .* ran 2 times'
	fails_as wrong-result,kernel=stand_in wrong-result:explore:stand_in 'line 6, .* from b2\+4000[0-3] '
}

@test "a copy that overruns is named beside the line whose bytes it spoilt" {
	calls chain.calls 'alloc b1 bytes=1100000' 'alloc b2 bytes=1048576 kind=pinned' 'store b2' \
		'fill default to=b1 bytes=1100000 width=4' 'copy-now to=b1 from=b2 bytes=1048576'
	fails_as overrun-copy wrong-result:explore:cuMemsetD32Async 'line 4, .*; line 5 wrote up to there later'
}

@test "a fill can be of zeroes" {
	calls chain.calls 'alloc b1 bytes=8' 'fill default to=b1 bytes=8 zero' 'fill default to=b1 bytes=4 width=4 zero'
	run -0 gpuvet run chain.calls --softgpu --fault order:fill-value
	sed -i '3s/ zero//' chain.calls
	run -1 gpuvet run chain.calls --softgpu --fault order:fill-value
	says 'line 3, .* are as they were before'
}

@test "a wait that returns too soon is an early release" {
	calls chain.calls 'stream s1' 'stream s2' 'event e1' 'hold s1 us=60000000' 'record s1 e1' 'wait-event s2 e1' 'sync s2'
	fails_as lost-join early-release:explore:cuStreamWaitValue32 'line 4, .*\(at line 7\)'
	calls chain.calls 'alloc b1 bytes=4' 'alloc b2 bytes=4 kind=pinned' 'hold per-thread us=60000000' 'launch per-thread to=b1 bytes=4' \
		'copy per-thread to=b2 from=b1 bytes=4' 'sync per-thread'
	fails_as order:per-thread-wait early-release:explore:cuStreamWaitValue32 'line 3, '
	sed -i '3d; s/^launch.*/& us=1000000/; $a check b2' chain.calls
	rm -r out-order:per-thread-wait
	fails_as order:per-thread-wait early-release:explore:cuMemcpyDtoHAsync 'line 4, .* it came right later'
}

@test "lost work still fails a script that does not wait for it to come late" {
	calls l.calls 'launch default'
	echo '{ "steps": [ { "payload": "explore", "script": "l.calls", "env": { "GPUVET_HASTY": "1" } } ] }' >hasty.json
	run -0 gpuvet run hasty.json --softgpu --out good
	run -1 gpuvet run hasty.json --softgpu --fault false-completion --out bad
	says 'false-completion:explore'
}

@test "a hang deep in a queue names its launch, with no wait put in on the way" {
	calls chain.calls 'stream s1' 'launch s1 times=6000' 'destroy-stream s1' 'sync-context'
	fails_as launch-stall,after=100 launch-stall:explore:stand_in 'launch 101, stream 1.*at line 4'
	says 'submitted 6000, started 100, finished 100, seen 0'
}

@test "a hang is named within the stall limit behind a free, and keeps its script if it comes free" {
	calls chain.calls 'alloc b1 bytes=4' 'launch default' 'free b1'
	fails_as launch-stall launch-stall:explore:stand_in 'in cuMemFree for [1-9]\.'
	calls chain.calls 'launch default' 'sync default'
	fails_as lost-release release-stall:explore:stand_in 'freed it'
	cmp chain.calls out-lost-release/cases/1/failure.calls
}

@test "softgpu frees the streams of a context that ends" {
	for _ in 1 2 3 4 5; do
		printf 'stream s%d\n' {1..128}
		echo new-context
	done >many.calls
	run -0 gpuvet run many.calls --softgpu
}

@test "a script that needs what the guest lacks is a skip" {
	calls event.calls 'event e1'
	run gpuvet run event.calls --softgpu --lacks events --out out
	is skip "$(cases out .verdict)"
}

explore() {
	gpuvet run explore --softgpu --set seconds=100 --set operations=1500 "$@"
}

@test "explore makes the same calls from the same seed, and says what it covered" {
	run -0 explore --seed 1 --out one
	says '[0-9]+ operations in [0-9]+ scripts: [0-9]+ of [0-9]+ kinds of call, in [0-9]+ different pairs'
	run -0 explore --seed 1 --out again
	is "$(metric one marked.triples)" "$(metric again marked.triples)"
	[ "$(metric one marked.triples)" != "$(metric one unmarked.triples)" ]
	(($(metric one marked.pairs) > 100))
}

# In these seeds' scripts, a `check` is the only wait between work and the end of its memory.
@test "explore can time the same calls unchecked, and they are still legal" {
	for seed in 14 17; do
		run -0 explore --seed $seed --set compare=1 --set operations=6000 --out $seed
		jq -e '. > 0' <<<"$(metric $seed marked.of_unchecked_rate)"
	done
}

@test "explore on a driver with only the basic calls still checks launches and copies" {
	GPUVET_SOFTGPU_BASIC=1 run -0 explore --out out \
		--lacks streams,events,callbacks,graphs,stream-memops,mapped-memory,2d-copies,unified-addressing,extended-launch
	is pass "$(cases out .verdict)"
	(($(metric out marked.calls.launch) && $(metric out marked.calls.check)))
}

# resumed_copies FILE: prints each copy whose source and destination follow those of the line before.
resumed_copies() {
	awk -F '[ =+]' '/^copy [^ ]+ to=b[0-9]+\+[0-9]+ from=b[0-9]+\+[0-9]+ bytes=/ {
		if ((NR " " $4 " " $5 " " $7 " " $8) == following && $10 != bytes)
			print
		following = (NR + 1) " " $4 " " ($5 + $10) " " $7 " " ($8 + $10)
		bytes = $10
	}' "$1"
}

@test "explore makes fills of zeroes, and copies that a driver might merge" {
	for seed in {1..12}; do
		run -1 gpuvet run explore --softgpu --set seconds=100 --seed "$seed" --fault duplicate-launch,after=300 --out "r$seed"
		cat "r$seed/cases/1/failure.calls" >>all.calls
		grep -q '^fill.* zero' all.calls && [ -n "$(resumed_copies all.calls)" ] && return
	done
	false
}

@test "what explore finds is kept as a script that fails the same way, and passes on a sound driver" {
	run -1 gpuvet run explore --softgpu --set seconds=100 --seed 1 --fault order:busy-graph --out found
	line=$(grep -oP 'at line \K[0-9]+' <<<"$output")
	has "$(sed -n "${line}p" found/cases/1/failure.calls)" '^launch-graph '
	run -1 gpuvet run found/cases/1/failure.calls --softgpu --fault order:busy-graph --out again
	is "$(cases found .signature)" "$(cases again .signature)"
	says "at line $line\)"
	run -0 gpuvet run found/cases/1/failure.calls --softgpu
}
