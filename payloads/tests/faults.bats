#!/usr/bin/env bats
# Each fault, as the payload and the recorder show it.

load common

# Rows are: faults | payload and parameters | patterns...
reports() {
	local words

	read -ra words <<<"$2"
	has "$(with_faults "$1" payload "${words[@]}")" "${@:3}" || ! echo "in row $1|$2"
}

# A hang is a recorder that has stopped changing. A busy machine can stop it too, so a row that
# does not match is tried again with more patience.
hangs() {
	local words samples

	read -ra words <<<"$2"
	for samples in 40 500; do
		has "$(WATCH_SAMPLES=$samples with_faults "$1" watched "${words[@]}")" "${@:3}" && return
	done
	! echo "in row $1|$2"
}

data_rows() {
	local kernel mode

	for kernel in add scale saxpy; do
		echo "$1,kernel=$kernel|multikernel|kind=$1 subject=$kernel detail=\"\"|^STATUS FAIL"
	done
	for kernel in project scores softmax mix output ffn_layer head; do
		echo "$1,kernel=$kernel|transformer|kind=$1 subject=$kernel detail=\"\"|^STATUS FAIL"
	done
	for mode in context event query event-query blocking callback write-value ping-pong \
		cpu-ping-pong copy graph; do
		echo "$1|release-stress mode=$mode|kind=$1 subject=stamp detail=$mode |^STATUS FAIL"
	done
	for shape in deep wide; do
		echo "$1|release-stress mode=cpu-ping-pong shape=$shape|kind=$1 subject=stamp detail=cpu-ping-pong |^STATUS FAIL"
	done
	echo "$1,after=5|release-stress marks=off|kind=$1 subject=stamp |^CHECKS count=6$"
	echo "$1,kernel=scale|multikernel mode=chained|kind=$1 subject=scale detail=chained "
	echo "$1,kernel=project|transformer mode=graph|kind=$1 subject=project detail=graph "
	echo "$1,kernel=short_kernel|wait-modes|kind=$1 subject=short_kernel "
	echo "$1,kernel=long_kernel|wait-modes mode=blocking|kind=$1 subject=long_kernel "
	echo "$1|canary|kind=$1 subject=canary "
}

@test "wrong-result is told as such, for every kernel and mode" {
	data_rows wrong-result | for_each_row reports
}

@test "false-completion is told as such, for every kernel and mode" {
	data_rows false-completion | for_each_row reports
}

@test "early-release is told as such, for every kernel and mode" {
	data_rows early-release | for_each_row reports
}

@test "duplicate-launch is told as such, for every kernel and mode, with marks on and off" {
	data_rows duplicate-launch | grep -v -e '|canary|' -e after= >"$BATS_TEST_TMPDIR/rows"
	for_each_row reports <"$BATS_TEST_TMPDIR/rows"
	sed 's/|kind=/ marks=off&/' "$BATS_TEST_TMPDIR/rows" | for_each_row reports
	for_each_row reports <<-'EOF'
		duplicate-launch,after=2|multikernel|^FAILURE kind=duplicate-launch subject=saxpy .*launched 1 time, and ran 2 times
		duplicate-launch,kernel=mix|transformer mode=graph|^FAILURE kind=duplicate-launch subject=mix detail=graph
		duplicate-launch|streams mode=threads|^FAILURE kind=duplicate-launch subject=relay detail=threads
		duplicate-launch|canary|^FAULT name=duplicate-launch state=struck|^STATUS OK
	EOF
}

@test "one launch that another libcuda makes twice is caught" {
	doubled() {
		local words

		read -ra words <<<"$2"
		has "$(TAMPER_REPEAT=$1 with_tamper payload "${words[@]}" marks=off)" \
			"^FAILURE kind=duplicate-launch subject=$3" '^STATUS FAIL$' || ! echo "in row $1|$2"
	}
	for_each_row doubled <<-'EOF'
		2|multikernel|scale detail=""
		6|multikernel mode=staged,chained|saxpy detail=chained
		9|release-stress mode=event,copy shape=single|stamp detail=event .*launched 24 times, and ran 25 times
		9|release-stress mode=graph shape=single|stamp detail=graph .*launched 24 times, and ran 25 times
		15|transformer mode=graph|project detail=graph .*launched 6 times, and ran 9 times
		3|busy busy_ms=600000|relay
		4|context-churn|relay .*context 4
		1|illegal-access fault=yes|relay
	EOF
}

@test "a dropped launch is caught even where nothing reads its output" {
	reports false-completion,after=1 'misbehave mode=unwaited' \
		'^FAILURE kind=false-completion subject=fill .*launched 2 times, and ran 1 time,'
	reports early-release,after=1 'misbehave mode=unwaited' '^FAILURE kind=early-release subject=fill .*ran later'
}

@test "each virtualization payload checks its kernels' output, in every mode" {
	cd "$BATS_TEST_TMPDIR"
	{
		printf 'wrong-result|%s|kind=wrong-result subject=relay \n' bring-up {process,context}-churn \
			concurrent soak illegal-access copies "busy work="{launches,kernels,copies} \
			"alloc-churn mode="{device,pinned,registered} \
			"capabilities mode="{managed-memory,virtual-memory,memory-pools,peer-access}
		# Each stream is first tried alone, with one launch.
		printf 'wrong-result,after=3|streams mode=%s|kind=wrong-result subject=relay .*link 1 of 8\n' \
			default created non-blocking priority
		echo 'wrong-result,kernel=spill|streams|kind=wrong-result subject=spill detail=local-memory '
		echo 'wrong-result|streams mode=threads|kind=wrong-result subject=relay detail=threads '
		echo 'false-completion,kernel=check|vram|kind=false-completion subject=check '
		echo 'false-completion,kernel=fill,after=3|vram|kind=wrong-result subject=fill .*write was lost'
	} | for_each_row reports
}

@test "each stall leaves its own picture in the recorder" {
	for_each_row hangs <<-'EOF'
		release-stall,kernel=saxpy|multikernel|unseen=1 unstarted=0 unfinished=0 next=saxpy|call=cuCtxSynchronize kind=spin|^POLL pending|freed=0
		lost-release,kernel=saxpy|multikernel|unseen=1 unstarted=0 unfinished=0 next=saxpy|^POLL pending|freed=1
		launch-stall,kernel=scale|multikernel|unseen=1 unstarted=1 unfinished=1 next=scale
		kernel-stall,kernel=scale|multikernel|unseen=1 unstarted=0 unfinished=1 next=scale
		release-stall,kernel=add|multikernel mode=chained|unseen=3 unstarted=0 unfinished=0|mode=chained
		kernel-stall,kernel=mix|transformer mode=graph|unseen=13 unstarted=7 unfinished=8|mode=graph
		release-stall,after=3|release-stress mode=graph|^STREAM 1 unseen=1 unstarted=0 unfinished=0 next=stamp
		release-stall|release-stress mode=query|call=cuStreamQuery kind=poll|^POLL pending
		release-stall|release-stress mode=blocking|call=cuEventSynchronize kind=sleep|^POLL pending
		lost-wakeup|release-stress|call=cuEventSynchronize kind=sleep .*mode=blocking|^POLL complete
		lost-wakeup|release-stress mode=callback|call=cuLaunchHostFunc kind=sleep|^POLL complete
		lost-wakeup|wait-modes|call=cuStreamSynchronize kind=sleep .*mode=blocking|^POLL complete
		semaphore-stall|release-stress|unseen=2 unstarted=0 unfinished=0|kind=poll .*mode=write-value
		call-stall,kernel=scale|multikernel|^STREAM 0 unseen=0|call=cuLaunchKernel kind=plain kernel=scale
		unmarked-stall|multikernel marks=off|marks_on=0|unseen=1 .* next=add
		hidden-marks release-stall,kernel=saxpy|multikernel|marks_on=1|unseen=1 unstarted=1 unfinished=1 next=saxpy
	EOF
}

@test "faults that do not apply leave a pass" {
	for_each_row reports <<-'EOF'
		unmarked-stall|multikernel|^STATUS OK
		lost-wakeup semaphore-stall|multikernel|^STATUS OK
		crash,kernel=other crash,after=3 crash,chance=0|multikernel|^STATUS OK
		hidden-marks|release-stress|^STATUS OK
		hidden-marks|alloc-churn mode=registered|^STATUS OK
		slow|transformer|^STATUS OK
	EOF
}

@test "the probe sees marks unless they are hidden" {
	has "$(payload probe limit_ms=10000)" '^PROBE visible=1$'
	has "$(with_faults hidden-marks payload probe limit_ms=50)" '^PROBE visible=0$' '^STATUS OK$'
}

@test "cuda-error and crash strike the launch" {
	run with_faults cuda-error,kernel=scale payload multikernel
	[ "$status" = 1 ]
	has "$output" '^FAILURE kind=cuda-error subject=scale detail=719 .*cuLaunchKernel' '^CUDA_ERROR '
	ulimit -c 0
	run with_faults crash,kernel=scale payload multikernel
	[ "$status" = 134 ]
	has "$output" '^STAGE idx=1 '
}

@test "slow puts a floor under every launch's latency" {
	for rounds in 1 2 24; do
		has "$(with_faults slow payload release-stress mode=stream shape=single rounds=$rounds)" \
			'^METRIC name=stream.p50_us value=([5-9][0-9]{2}|[0-9]{4,})[. ]'
	done
}

@test "chance strikes some seeds, and the same ones each time" {
	struck() {
		for seed in {1..40}; do
			GPUVET_SEED=$seed with_faults cuda-error,chance=0.5 payload canary >/dev/null ||
				echo "$seed"
		done
	}
	first=$(struck)
	[ "$first" = "$(struck)" ]
	[ "$(wc -l <<<"$first")" -ge 10 ]
	[ "$(wc -l <<<"$first")" -le 30 ]
}

@test "a wedge outlasts its process, and the checks suffer one but never cause one" {
	export GPUVET_STATE_DIR=$BATS_TEST_TMPDIR
	reports wedge canary '^STATUS OK'
	reports wedge probe '^STATUS OK'
	hangs wedge multikernel 'unseen=1 unstarted=0 unfinished=0 next=add'
	reports wedge canary '^FAILURE kind=cuda-error subject=cuInit detail=999 '
}

@test "a fault that cannot be applied is never a pass" {
	reports no-such-fault canary '^FAILURE kind=setup .*no-such-fault' '^STATUS FAIL'
	GPUVET_SOFTGPU_BASIC=1 reports release-stall canary '^FAILURE kind=setup ' '^STATUS FAIL'
}

@test "each fault that is given says once that it is armed, and once that it has struck" {
	output=$(with_faults 'slow slow,kernel=add crash,chance=0 wrong-result,after=99' payload multikernel)
	diff <(grep FAULT <<<"$output") - <<-'EOF'
		FAULT name=slow state=armed
		FAULT name=crash state=armed
		FAULT name=wrong-result state=armed
		FAULT name=slow state=struck
	EOF
}

@test "a fault says that it has struck before it blocks or aborts" {
	ulimit -c 0
	reports crash canary '^FAULT name=crash state=struck$'
	for_each_row hangs <<-'EOF'
		call-stall|canary|^FAULT name=call-stall state=struck$
		lost-wakeup|wait-modes mode=blocking|^FAULT name=lost-wakeup state=struck$
		context-stall|canary|^FAULT name=context-stall state=struck$
	EOF
}

@test "a fault that meets its call and changes nothing has not struck" {
	faults=(lost-wakeup unmarked-stall stream-fault {ragged,truncated}-copy {context,free}-leak aliased-pages
		crossed-mapping starvation {kill,fault}-wedge hidden-fault)
	output=$(GPUVET_STATE_DIR=$BATS_TEST_TMPDIR with_faults "${faults[*]}" payload multikernel)
	has "$output" '^FAULT name=hidden-fault state=armed$' '^STATUS OK$'
	[[ $output != *state=struck* ]]
}

@test "a fault's line never lands inside a payload's own" {
	reports slow 'misbehave mode=long-line' '^FAULT name=slow state=struck$' '^LONG +before after$'
}

@test "the manual's table has each fault, and agrees on which need softgpu and which take a kernel" {
	listed() {
		local name rest kernel

		"$BUILD/bin/gpuvet" list | sed -n '/^  order:/d; /^Faults/,$s/^  //p' | while read -r name rest; do
			kernel=kernel
			with_faults "$name,kernel=none" payload canary | grep -q 'not a fault' && kernel=
			echo "$name|$kernel|$(grep -o '(softgpu only)$' <<<"$rest" | cut -c 2-8)"
		done
	}
	documented() {
		sed -n '/^| Fault | Strikes /,/^$/p' "$ROOT/docs/scenarios.md" | tr -d '`' | awk -F ' *[|] *' \
			'NR > 2 && NF { print $2 "|" ($3 ~ /^(Launches( after .*)?|Stream writes)$/ ? "kernel" : "") "|" $5 }'
	}
	has "$(documented)" '^kernel-stall\|kernel\|softgpu$' '^no-device\|\|$'
	diff <(listed | sort) <(documented | sort)
}

@test "work that a payload never waits for is waited for as its context closes" {
	has "$(watched misbehave mode=unwaited)" '^STREAM 1 unseen=0 ' '^STATUS OK$'
	hangs launch-stall,after=1 'misbehave mode=unwaited' '^STREAM 1 unseen=1 unstarted=1 ' 'call=cuCtxSynchronize'
}
