#!/usr/bin/env bats
# Every kind of hang and race, from an injected fault to its verdict. All on softgpu.

load common

# expect_signature SCENARIO SIGNATURE FLAG...
expect_signature() {
	local out

	out=$(mktemp -d r.XXXXXX)
	gpuvet run "$1" --softgpu --stall 2s --late-xid 100ms --out "$out" "${@:3}" >"$out.log" || true
	is "$2" "$(cases "$out" '.signature // .verdict')" || { echo "$*"; cat "$out.log"; false; }
}

@test "each fault gets exactly its kind and its kernel, in each core payload" {
	strike() {
		# shellcheck disable=SC2086
		expect_signature "$1" "$2" $3
	}
	for_each_row strike < <("$ROOT/host-runner/tests/fault-table" softgpu)
}

@test "a release stall is told in full, and the next scenario still runs" {
	run -1 gpuvet run multikernel transformer --softgpu --fault release-stall,kernel=saxpy --stall 1s --out r
	says '^FAIL  local  multikernel  release-stall ' \
		'kernel saxpy \(launch 3, stream 0\) finished on the GPU; its completion never arrived' \
		'submitted 3, started 3, finished 3, seen 2; spinning in cuCtxSynchronize for 1\.[0-9] s' \
		'one more operation on the stream did not free it' 'the GPU passed the canary afterwards' \
		'reproduce: gpuvet repro r 1' '^PASS  local  transformer' 'simulated GPU'
	is 'true true' "$(cases r .simulated)"
	has "$(<r/cases/1/evidence.txt)" 'thread [0-9]+: . .* wait channel'
}

@test "a slow kernel and CPU work are no stall; polling and a busy stream hide none" {
	clock() {
		echo "{ \"steps\": [ { \"payload\": \"$TEST_OBJ/bin/stall-clock\", \"params\": { \"mode\": \"$1\", \"ms\": $2 } } ] }" >"$1.json"
		# shellcheck disable=SC2086
		expect_signature "$1.json" "$3" --timeout 60s ${4:-}
	}
	for_each_row clock <<-'EOF'
		slow-kernel|5000|pass
		cpu-work|5000|pass
		poll|50000|release-stall:stall-clock:victim|--fault release-stall,kernel=victim
		busy-stream|50000|release-stall:stall-clock:victim|--fault release-stall,kernel=victim
	EOF
}

@test "a wedged GPU fails the canary, and a guest that is not ours runs no more" {
	run -1 gpuvet run multikernel transformer --softgpu --fault wedge --stall 1s --late-xid 100ms --out r
	says 'the GPU failed the canary afterwards' 'does not own the guest'
	is 'fail not-run' "$(cases r .verdict)"
	run -0 gpuvet run multikernel --softgpu
}

@test "--keep leaves the hang untouched, and says how to get at it" {
	run -1 gpuvet run multikernel transformer --softgpu --fault release-stall --stall 1s --keep --out r
	pid=$(grep -oP 'kept: pid \K[0-9]+' <<<"$output")
	is multikernel "$(ps -o comm= -p "$pid")"
	kill -9 "$pid"
	says "gdb -p $pid" "kill -9 $pid"
	[[ $output != *canary* ]]
	is 'fail not-run' "$(cases r .verdict)"
}

@test "--keep names the processes that it leaves running" {
	echo '{ "steps": [ { "parallel": [ { "program": "sleep", "no_push": true, "args": ["100"] }, { "program": "false", "no_push": true } ] } ] }' >pair.json
	run -1 gpuvet run pair.json --keep
	pid=$(grep -oP 'kept: sleep is still running; kill -9 \K[0-9]+' <<<"$output")
	is sleep "$(ps -o comm= -p "$pid")"
	kill -9 "$pid"
}

@test "on_failure runs while the hang is live" {
	# shellcheck disable=SC2016
	run -1 gpuvet run multikernel --softgpu --fault release-stall --stall 1s --out r \
		--on-failure 'ps -o state=,comm= -p $GPUVET_PID >"$GPUVET_CASE_DIR/seen"; echo dumped'
	has "$(<r/cases/1/seen)" '^[RS] multikernel'
	has "$(<r/cases/1/hooks.log)" '^dumped'
}

@test "kernel-log lines fail a case, with their meaning, unless they are harmless or ignored" {
	install_driver
	log() {
		mkfifo "kmsg$1"
		script "p$1" "echo '4,1,1,-;$2' >$PWD/kmsg$1"
		# shellcheck disable=SC2086
		GPUVET_KMSG=$PWD/kmsg$1 gpuvet exec --out "r$1" ${4:-} -- "./p$1" >"log$1" || true
		is "$3" "$(cases "r$1" '.signature // .verdict')"
		grep -qF "$2" "r$1/cases/1/timeline.log"
	}
	for_each_row log <<-'EOF'
		1|NVRM: Xid (PCI:0000:00:05): 31, Ch 00000010, MMU Fault|kernel-log:p1:xid-31
		2|NVRM: Xid (PCI:0000:17:00): 63, Row Remapper|pass
		3|NVRM: Xid (PCI:0000:01:00): 79, GPU has fallen off the bus.|kernel-log:p3:xid-79
		4|r8169 0000:02:00.0 eth0: XID 541|pass
		5|mydrv: timeout|kernel-log:p5:pattern|--log-fail mydrv
		6|BUG: known|pass|--log-ignore known
	EOF
	is '31 guest' "$(cases r1 '.xids[] | .number, .side')"
	has "$(<log1)" 'a GPU page fault'
	has "$(<log3)" 'passed the canary'
}

@test "a late Xid goes to the case that hung, not to the next" {
	scenario next "echo '4,1,1,-;NVRM: Xid (PCI:0000:00:1e): 119, Timeout waiting for RPC' >$PWD/kmsg"
	echo '{ "steps": [ { "program": "sleep", "no_push": true, "args": ["1000"], "timeout": "200ms" } ] }' >hang.json
	install_driver
	run -1 gpuvet run hang.json next.json --out r
	is 'timeout [119] null []' "$(cases r '.kind, [.xids[].number]')"
}

@test "late harmless lines do not crowd out a late fatal one" {
	scenario first "echo \$\$ >$PWD/pid"
	scenario second "xid() { echo \"4,1,1,-;NVRM: Xid (PCI:0000:00:05): \$1, pid=\$(cat $PWD/pid), late\"; }" \
		"{ for i in \$(seq 70); do xid 63; done; xid 31; } >$PWD/kmsg"
	run -1 gpuvet run first.json second.json --out r
	is 'fail pass' "$(cases r .verdict)"
}

@test "200 healthy runs with both cores kept busy give no failure" {
	timeout 240 sh -c 'while :; do :; done' 3>&- &
	hogs=($!)
	timeout 240 sh -c 'while :; do :; done' 3>&- &
	hogs+=($!)
	run gpuvet run @core wait-modes --set long_ms=20 --softgpu --repeat 50
	kill "${hogs[@]}"
	says '^200 passed, 0 failed'
}
