#!/usr/bin/env bats
# Programs that know nothing of gpuvet: traced, broken on purpose, and on softgpu.

load common

PLAIN=$BUILD/share/gpuvet/examples/plain
STRANGER=$TEST_OBJ/tools/stranger
HANG=(--softgpu --stall 1s --fault 'release-stall,kernel=hangs')

# hangs_as HABIT FLAGS SIGNATURE PATTERN...
hangs_as() {
	local output flags

	read -ra flags <<<"$2"
	output=$(gpuvet exec "${HANG[@]}" "${flags[@]}" --out "$1$2" -- "$STRANGER" "$1") || true
	is "$3" "$(cases "$1$2" .signature)" && says "${@:4}"
}

# passes_with HABIT FLAGS KERNELS GRAPHS
passes_with() {
	local flags

	read -ra flags <<<"$2"
	gpuvet exec --softgpu --stall 3s "${flags[@]}" --out "$1$2" -- "$STRANGER" "$1" &&
		is "$3 $4 []" "$(cases "$1$2" '.metrics["trace.kernels"], .metrics["trace.graphs"], .notes')"
}

@test "a plain program's hung launch is named and drawn, and repro and a pack bring it back" {
	run -1 gpuvet exec --softgpu --trace --stall 1s --fault release-stall,kernel=attend,after=40 --out r -- "$PLAIN"
	says '^FAIL  local  plain  completion-stall' \
		'^      kernel attend \(launch 122 of 300 on stream 0, grid 64x8x2\) never completed; the launch before it did$' \
		'^      waiting in cuStreamSynchronize for [0-9.]+ s, called from plain$' 'did not free it' 'passed the canary'
	[[ $output != *warning* && ! -s r/cases/1/output.log ]]
	is 'attend 122' "$(jq -r '[.cases[0].hang | .. | objects | select(.stuck)][0] | "\(.name) \(.launch)"' r/results.json)"
	run -1 gpuvet repro r 1
	says 'completion-stall:plain:attend'
	gpuvet repro r 1 --pack hang
	mkdir 'a b:c'
	run -1 env -i TMPDIR="$PWD/a b:c" timeout 60 ./hang
	says 'signature: completion-stall:plain:attend'
}

@test "the launch is named whatever the program's habits" {
	for_each_row hangs_as <<-'EOF'
		polls|--trace|completion-stall:stranger:hangs|polling with cuEventQuery for
		polls|--trace=calls|completion-stall:stranger:hangs|cuEventQuery has said "not ready" for .* with one operation outstanding: kernel hangs
		joins|--trace|completion-stall:stranger:hangs|kernel hangs \(launch 1 of 1 on stream 1|1 other stream has unfinished work
		joins|--trace=calls|completion-stall:stranger:cuStreamSynchronize|with 4 operations outstanding, from kernel before .* to kernel after
		threads|--trace|completion-stall:stranger:hangs|launch 1 of 3 on stream|waiting in cuStreamSynchronize
		graphs|--trace|completion-stall:stranger:graph-before|a graph of 3 kernels, among them before \(launch 1 of 4 on
		floods|--trace|completion-stall:stranger:hangs|launch 501 of 20,501 on
		second_gpu|--trace|completion-stall:stranger:hangs|on stream 1 of GPU 1,
		resets|--trace|completion-stall:stranger:hangs|launch 1 of 1 on stream 1,
		forks|--trace|completion-stall:stranger:hangs|; in process [0-9]+$
		awaits_word|--trace|semaphore-stall:stranger:cuStreamWaitValue32|waiting in cuCtxSynchronize
		awaits_legacy|--trace|semaphore-stall:stranger:cuStreamWaitValue32|such as after
		sleeps|--trace --fault lost-wakeup|completion-stall:stranger:hangs|waiting in cuEventSynchronize
	EOF
}

@test "healthy programs pass, with every launch counted" {
	for_each_row passes_with <<-'EOF'
		threads|--trace|903|0
		graphs|--trace|0|4
		floods|--trace=calls|20501|0
		queues|--trace|200|0
		queues|--trace=calls|200|0
		thinks|--trace|1|0
		thinks|--trace=calls|1|0
		execs|--trace --fault release-stall|1|0
	EOF
}

# breaks_as FAULT FLAG SIGNATURE PATTERN
breaks_as() {
	local output

	output=$(gpuvet exec --softgpu --stall 1s --fault "$1" "$2" --out "$1$2" -- "$STRANGER" sleeps) && return 1
	is "$3" "$(cases "$1$2" .signature)" && says "$4"
}

@test "each kind of hang gets no more than its evidence shows" {
	for_each_row breaks_as <<-'EOF'
		kernel-stall|--trace|completion-stall:stranger:hangs|never completed$
		lost-release|--trace|completion-stall:stranger:hangs|on the stream freed it
		lost-release|--trace=calls|completion-stall:stranger:hangs|on the stream freed it
		lost-wakeup|--trace|lost-wakeup:stranger:cuEventSynchronize|complete when polled
		call-stall|--trace|call-stall:stranger:hangs|cuLaunchKernelEx of kernel hangs has not returned
		unmarked-stall|--trace=calls|completion-stall:stranger:hangs|one operation outstanding
	EOF
	gpuvet exec --softgpu --stall 1s --fault unmarked-stall --trace -- "$STRANGER" sleeps
}

@test "a C++ kernel has its own name in the signature and the fault, and its whole name in a note" {
	run -1 gpuvet exec --softgpu --trace --stall 1s --fault launch-stall,kernel=reduce --name job -- "$STRANGER" templates
	says 'completion-stall:job:reduce$' 'in full: at::native::\(anonymous namespace\)::reduce<4, float>$'
}

@test "without --stall a still stream is shown, and is the verdict only at the timeout" {
	run -1 gpuvet exec --softgpu --trace --timeout 6s --fault release-stall --out r -- "$STRANGER" polls
	says '^\.\.\. .*stream 0 has been still for [0-9]+ s, at hangs' 'completion-stall:stranger:hangs'
	is true "$(cases r '.seconds >= 6')"
}

@test "a timeout with nothing still stays a timeout, and an untraced one with libcuda says to trace" {
	run -1 gpuvet exec --softgpu --trace --timeout 1s -- "$STRANGER" execs
	says 'timeout:stranger$'
	[[ $output != *--trace* ]]
	install_driver
	run -1 gpuvet exec --timeout 2s --no-push -- sh -c "ln -s libcuda.so.1 $PWD/driver/libcuda.so; $STRANGER awaits_word; exit"
	says 'timeout:sh$' 'try --trace'
	run -1 gpuvet exec --timeout 300ms --no-push -- sleep 100
	[[ $output != *--trace* ]]
}

@test "the guest's own driver is found, for a program that links it and has a preload of its own" {
	install_driver
	echo 'int cuInit(int), cuCtxCreate_v2(void *, int, int), cuCtxSynchronize(void);
		int main(void) { void *c; return cuInit(0) || cuCtxCreate_v2(&c, 0, 0) || cuCtxSynchronize(); }' |
		cc -o linked -x c - -x none -Ldriver -l:libcuda.so.1
	echo 'int puts(const char *); __attribute__((constructor)) void hello(void) { puts("preloaded"); }' |
		cc -shared -fPIC -o own.so -x c -
	run -0 gpuvet exec --trace --env LD_PRELOAD="$PWD/own.so" --pass preloaded --out r -- ./linked
	is '0 [] false' "$(cases r '.metrics["trace.kernels"], .notes, .simulated')"
	run -1 gpuvet exec --fault no-context -- ./linked
	says 'exit-status:linked:1'
}

@test "it says when the tracer or a fault could not get in, and when there was no call to see" {
	echo 'int main(void) { return 0; }' | cc -static -o static -x c -
	run -0 gpuvet exec --softgpu --trace -- ./static
	says 'the tracer could not get into static: it is static'
	run -0 gpuvet exec --softgpu --fault release-stall -- ./static
	says 'the fault could not get into static'
	run -0 gpuvet exec --softgpu --trace --fault release-stall -- /bin/true
	says 'true made no CUDA call that the tracer'
	run -0 gpuvet exec --softgpu --fault release-stall -- /bin/true
	says 'true made no CUDA call that a fault'
	run -0 gpuvet exec --softgpu --fault release-stall,kernel=absent -- "$PLAIN"
	says 'the fault release-stall never struck'
}

@test "an error and an Xid come with the last launches" {
	run -1 gpuvet exec --softgpu --trace --env GPUVET_SOFTGPU_LOG="$GPUVET_KMSG" --out r -- "$STRANGER" faults
	says 'xid-31' 'returned error 700; .*the last launch was kernel after \(launch 2 of 2 .*latest first: before$'
}

@test "a program that gives up on hung work, or ignores a lost context, does not pass" {
	run -1 gpuvet exec --softgpu --trace --stall 4s --fault release-stall --no-push -- sh -c "$STRANGER gives_up; true"
	says 'completion-stall:sh:hangs$' 'a process ended after [0-9.]+ s without progress: kernel hangs'
	run -1 gpuvet exec --softgpu --trace -- "$STRANGER" ignores
	says 'cuda-error:stranger:700$'
	echo "{ \"steps\": [ { \"program\": \"$STRANGER\", \"args\": \"ignores\", \"trace\": \"marks\", \"expect_xids\": [31] } ] }" >meant.json
	gpuvet run meant.json --softgpu
}

@test "a program that gives up on hung work fails, however long it then takes to end" {
	run -1 gpuvet exec --softgpu --trace --fault release-stall -- "$STRANGER" lingers
	says 'completion-stall:stranger:hangs$' 'polling with cuStreamQuery for'
}

@test "a program with a limit on its files runs untraced, and a note says so" {
	run -0 gpuvet exec --softgpu --trace --no-push -- sh -c "ulimit -f 10000; $PLAIN"
	says 'a process was not traced'
}

@test "an A/B compares a traced program, and a scenario's step can be traced" {
	cp "$PLAIN" plain
	echo '{ "arms": [ { "name": "a", "fault": "release-stall,kernel=project" }, { "name": "b" } ], "softgpu": true,
		"scenarios": [ "job.json" ] }' >ab.json
	echo '{ "stall": "1s", "steps": [ { "program": "plain", "trace": "marks" } ] }' >job.json
	run gpuvet ab ab.json --repeat 2 --out r
	is 'a=completion-stall:plain:project b=null' "$(jq -r '[.cases[] | "\(.arm)=\(.signature)"] | unique | join(" ")' r/results.json)"
}

@test "a hung program is not taken for one at work when its step kills it" {
	echo "{ \"steps\": [ { \"program\": \"$STRANGER\", \"args\": \"polls\", \"trace\": \"marks\", \"kill_after\": \"2s\" } ] }" >cut.json
	run -1 gpuvet run cut.json --softgpu --stall 4s --fault release-stall
	says 'completion-stall:stranger:hangs'
}

@test "a planned kill hides no lost context" {
	script goes-on "$STRANGER ignores" 'sleep 1000'
	echo '{ "steps": [ { "program": "goes-on", "trace": "marks", "kill_after": "2s" } ] }' >cut.json
	run -1 gpuvet run cut.json --softgpu --late-xid 10ms
	says 'cuda-error:goes-on:700$'
}

@test "what cannot apply is refused" {
	run -2 gpuvet exec --softgpu --fault wrong-result -- "$PLAIN"
	says "works only on payloads"
	run -2 gpuvet exec --trace=all -- "$PLAIN"
	says 'unknown value "all"'
	echo '{ "steps": [ { "payload": "multikernel", "trace": "marks" } ] }' >payload.json
	run -2 gpuvet run payload.json
	says '"trace" does not go with a payload'
}

@test "a payload that is run as a program gets softgpu, and the CUDA runtime is told that it cannot" {
	gpuvet exec --softgpu --pass '^STATUS OK' -- "$LIBEXEC/payloads/multikernel" size=small
	echo 'void *dlopen(const char *, int), *dlsym(void *, const char *);
		int main(void) { return ((int (*)(void))dlsym(dlopen("libcuda.so.1", 2), "cuGetExportTable"))(); }' | cc -o runtime -x c -
	run -3 gpuvet exec --softgpu -- ./runtime
	says 'uses the CUDA runtime, which softgpu cannot serve'
}
