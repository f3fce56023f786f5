#!/usr/bin/env bats
# Users' own programs, well and badly behaved.
# shellcheck disable=SC2016

load common

@test "a program is judged by its status line, its exit code and the user's patterns" {
	judge() {
		script "p$1" "$2"
		# shellcheck disable=SC2086
		gpuvet exec --out "r$1" ${4:-} -- "./p$1" >/dev/null || true
		is "$3" "$(cases "r$1" '.kind // .verdict')"
	}
	for_each_row judge <<-'EOF'
		1|true|pass
		2|echo STATUS OK|pass
		3|exit 4|exit-status
		4|echo STATUS OK; exit 1|exit-status
		5|echo STATUS FAIL; echo STATUS OK|reported
		6|printf '\033[31mSTATUS FAIL\033[0m'|reported
		7|echo STATUS FAIL; kill -SEGV $$|crash
		8|echo all good|pass|--pass good
		9|echo all bad|reported|--pass good
		10|echo FAULTY; echo good|reported|--pass good --fail FAULTY
		11|echo good; exit 2|exit-status|--pass good
	EOF
}

@test "a program's skip stands only if the canary passes" {
	script skipper 'exit 77'
	install_driver
	run -3 gpuvet exec --out healthy -- ./skipper
	is skip "$(cases healthy .verdict)"
	says 'not tested: local skipped everything'
	mv driver/broken driver/libcuda.so.1
	run -1 gpuvet exec --out broken --late-xid 10ms -- ./skipper
	is cuda-error "$(cases broken .kind)"
}

@test "arguments, variables and files reach it, and its numbers become metrics" {
	echo 12.5 >'my data'
	script bench 'test -t 1 && echo "BENCH ms=$(cat "my data") n=$1 name=$WHO"'
	run -0 gpuvet exec --out r --env WHO=me --file 'my data' -- ./bench 3
	says '^BENCH ms=12.5 n=3 name=me'
	is '{"BENCH.ms":12.5,"BENCH.n":3}' "$(cases r .metrics)"
	run -0 gpuvet exec --no-push -- sh -c 'echo here'
	run -3 gpuvet exec --no-push -- no-such-program
	says 'cannot run no-such-program in the guest: No such file'
}

@test "no way of hanging blocks gpuvet or passes, and the last lines are kept" {
	hang() {
		script "p$1" 'echo "pid $$"' "$2"
		gpuvet exec --out "r$1" --timeout 1s -- "./p$1" >/dev/null || [ $? = 1 ]
		is timeout "$(cases "r$1" .kind)"
		is_gone "$(grep -m 1 -oP '^pid \K[0-9]+' "r$1/cases/1/output.log")"
	}
	for_each_row hang <<-'EOF'
		1|exec sleep 1000
		2|trap '' TERM INT HUP; while :; do sleep 1; done
		3|echo STATUS OK; sleep 1000
		4|kill -STOP $$
		5|exec >&- 2>&-; sleep 1000
		6|exec yes
		7|exec perl -e 'print "buffered\n"; sleep 1000'
	EOF
	grep -q ^buffered r7/cases/1/output.log
}

@test "a flood is kept bounded, head and tail, and a failure line inside it still counts" {
	scenario flood 'echo first' 'yes filler | head -n 400000' 'echo STATUS FAIL' 'yes filler | head -n 50000' 'echo last'
	run -1 gpuvet run --out r flood.json
	is reported "$(cases r .kind)"
	has "$(grep -v filler r/cases/1/output.log)" '^first' 'gpuvet left out [0-9]+ bytes' '^last'
	[ "$(stat -c %s r/cases/1/output.log)" -lt 1200000 ]
}

@test "a program that leaves a daemon on its pipes is judged when it exits, and the daemon is killed" {
	script leaver "setsid sh -c 'echo \$\$ >$PWD/daemon; exec sleep 1000' &" "until [ -s $PWD/daemon ]; do sleep 0.01; done"
	run -0 gpuvet exec -- ./leaver
	is_gone "$(<daemon)"
}

@test "steps run in sequence, repeated and in parallel, and stop at the first failure" {
	script note "echo \$1 >>$PWD/order"
	script meet "touch $PWD/\$1; until [ -e $PWD/\$2 ]; do sleep 0.01; done"
	cat >steps.json <<-'EOF'
		{ "timeout": "60s", "steps": [
		  { "repeat": 2, "steps": [ { "program": "note", "args": ["a"] }, { "program": "note", "args": ["b"], "repeat": 2 } ] },
		  { "parallel": [ { "program": "meet", "args": ["x", "y"] }, { "program": "meet", "args": ["y", "x"], "copies": 2 } ] },
		  { "program": "sleep", "no_push": true, "args": ["1000"], "stall": "200ms" },
		  { "program": "note", "args": ["never"] } ] }
	EOF
	run -1 gpuvet run steps.json
	says 'sleep printed nothing for 0.2 s'
	is 'a b b a b b' "$(xargs <order)"
}

@test "after Ctrl-C or SIGKILL no payload is left" {
	script sleeper "setsid sleep 1000 & echo \$! \$\$ >$PWD/pids" 'sleep 1000'
	for signal in INT KILL; do
		rm -f pids
		start_gpuvet exec --repeat 2 --out $signal -- ./sleeper
		eventually test -s pids
		kill -$signal "$RUNNER"
		finish_gpuvet
		read -r child parent <pids
		eventually is_gone "$child"
		eventually is_gone "$parent"
		[ $signal = KILL ] || is '130 not-run not-run' "$status $(cases INT .verdict)"
	done
	eventually rmdir tmp
}

@test "a failure line outlasts Ctrl-C" {
	script failing 'echo STATUS FAIL' 'sleep 0.5; echo ready; sleep 1000'
	start_gpuvet exec --out r -- ./failing
	eventually grep -qs ^ready r/cases/1/output.log
	kill -INT "$RUNNER"
	finish_gpuvet
	is reported:failing "$(cases r .signature)"
}

@test "pushed files that start out equal do not change together" {
	echo same | tee golden >out
	run -1 gpuvet exec --file golden --file out --no-push -- sh -c 'echo corrupt >out; cmp out golden'
	says 'out golden differ'
}

@test "a planned kill does not excuse a missing pass line, and an empty program is refused" {
	echo '{ "steps": [ { "program": "sleep", "no_push": true, "args": ["1000"], "pass": "never", "kill_after": "100ms" } ] }' >killed.json
	run -1 gpuvet run killed.json
	says 'no line had matched never'
	: >empty
	run -2 gpuvet exec -- ./empty
	says 'is an empty file'
}

@test "folders that a program locks do not break the next case" {
	unshare -U true || skip "needs a user namespace, to be without root's rights"
	run -0 unshare -U timeout 60 gpuvet exec --repeat 2 --no-push -- sh -c 'mkdir -p a/b && touch a/b/c && chmod 0 a/b && chmod 555 a'
}

@test "a runner that was suspended does not blame the guest" {
	script waiter "echo \$\$ >$PWD/pid; exec sleep 1000"
	start_gpuvet exec --out r -- ./waiter
	eventually test -s pid
	kill -STOP "$RUNNER"
	eventually is_gone "$(<pid)"
	kill -CONT "$RUNNER"
	finish_gpuvet
	is '3 setup' "$status $(cases r .kind)"
	says 'gpuvet was suspended'
}

@test "a terminal gets live progress, and a pipe plain lines" {
	script nap 'sleep 0.7'
	run -0 command script -qec "$BUILD/bin/gpuvet exec -- ./nap" /dev/null </dev/null
	says $'\r' '\[1/1\] local  nap'
	run -0 gpuvet exec -- ./nap
	[[ $output != *$'\033'* && $output != *$'\r'* && $output == PASS* ]]
}

@test "the agent has no dynamic section" {
	[ -z "${SANITIZED:-}" ] || skip "the sanitizers cannot be linked statically"
	has "$(readelf --dynamic "$LIBEXEC/gpuvet-agent")" 'There is no dynamic section'
}
