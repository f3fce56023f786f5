#!/usr/bin/env bats
# Pauses, saves, migrations, reboots and resets, against real libvirt and QEMU.
# shellcheck disable=SC2016

load ../guest
load ../verdicts
load ../lifecycle

# figures DIR: shows each case's metrics of its actions.
figures() {
	jq -r '.cases[] | "# \(.scenario): \(.metrics | with_entries(select(.key | test("downtime|first_completion"))))"' "$1/results.json" >&3
}

@test "soak and release-stress pass through a 60 s pause, a save and restore, and a migration" {
	start_both_daemons
	run -0 gpuvet run soak release-stress --set seconds=5 --on guest.json --softgpu --out r \
		--during pause:60s --during save-restore --during "migrate:$FAR"
	is '2 migrate, 2 pause, 2 save-restore' "$(actions r)"
	is 'true true' "$(cases r '.metrics["pause.downtime_ms"] // empty | . >= 60000')"
	is true "$(jq 'all(.cases[]; (.metrics.freeze_ms // 0) < 60000)' r/results.json)"
	figures r
	both_hosts_are_clear
}

@test "a traced program passes through each of the three" {
	start_both_daemons
	run -0 gpuvet exec --on guest.json --softgpu --fault slow --out r --during pause:60s --during save-restore --during "migrate:$FAR" \
		-- "$BUILD/share/gpuvet/examples/plain"
	is '1 migrate, 1 pause, 1 save-restore' "$(actions r)"
	is '300 300 300' "$(cases r '.metrics["trace.kernels"]')"
	figures r
	both_hosts_are_clear
}

# Neither payload could be sure to outlast the migrations, so both are endless, and a reset ends them.
@test "soak and release-stress stay at work through 20 migrations there and back" {
	start_both_daemons
	jq -n --arg far "$FAR" '{ timeout: "1h", steps: [ { parallel: [
		{ payload: "soak", params: { seconds: 86400 } }, { payload: "release-stress", params: { rounds: 100000000 } },
		{ steps: [ { repeat: 20, steps: [ { action: "migrate", to: $far }, { host: "echo $GPUVET_URI >>places" } ] }, { action: "reset" } ] } ] } ] }' >steps.json
	run -0 gpuvet run steps.json --on guest.json --softgpu --out r
	is '20 migrate, 1 reset' "$(actions r)"
	is "$(for _ in {1..10}; do printf '%s\n' "$FAR" "$LIBVIRT_DEFAULT_URI"; done)" "$(<places)"
	is 'true true' "$(cases r '.metrics | .["migrate.downtime_ms"] > 0, .["migrate.first_completion_ms"] > 0')"
	figures r
	both_hosts_are_clear
}

@test "--during takes a short scenario through each action, and brings the guest home" {
	start_both_daemons
	run -0 gpuvet run multikernel --on guest.json --softgpu --out r --before-case 'echo $GPUVET_URI >>places' \
		--during "migrate:$FAR" --during pause --during save-restore --during reset --during reboot
	is '1 migrate, 1 pause, 1 reboot, 1 reset, 1 save-restore' "$(actions r)"
	is '1 1 1 1 1' "$(cases r .boot)"
	is "$LIBVIRT_DEFAULT_URI" "$(sort -u places)"
	is '2 2 2 2 2' "$(cases r '.metrics | length')"
	is 2 "$(notes r | grep -c 'passed the canary afterwards')"
	both_hosts_are_clear
}

@test "no line of output or of the kernel's log is lost or doubled on the way" {
	start_both_daemons
	script chatter 'echo on >/proc/sys/kernel/printk_devkmsg' 'n=0' \
		'until [ "$(od -An -j20 -tu4 ../state/actions)" -ge 3 ]; do' \
		'for i in 1 2 3 4 5 6 7 8; do echo "line $((n += 1))"; done; echo "<7>chatter $n" >/dev/kmsg; done' 'echo "last $n"'
	jq -n --arg far "$FAR" '{ steps: [ { parallel: [ { payload: "busy", params: { busy_ms: 86400000 } }, { program: "chatter" },
		{ steps: [ { action: "migrate", to: $far, repeat: 2 }, { action: "save-restore" }, { wait: "5s" }, { action: "reset" } ] } ] } ] }' >steps.json
	run -0 gpuvet run steps.json --on guest.json --softgpu --out r
	last=$(sed -n 's/^last //p' r/cases/1/output.log)
	cmp <(seq "$last") <(sed -n 's/^line //p' r/cases/1/output.log)
	cmp <(seq 8 8 "$last") <(sed -n 's/.* chatter //p' r/cases/1/kernel.log)
}

@test "time in which a guest stood counts against no deadline, even if its clock went on" {
	script freeze 'pids=$(pgrep -f "^$PWD/agent")' 'for i in $(seq 12); do kill -STOP $pids; sleep 1.1; kill -CONT $pids; sleep 0.1; done' 'touch thawed'
	cp "$LIBEXEC/gpuvet-agent" agent
	script waiter "until [ -e $PWD/thawed ]; do sleep 0.1; done"
	echo '{ "steps": [ { "parallel": [ { "payload": "busy", "params": { "busy_ms": 6000 } }, { "program": "waiter", "timeout": "11s" } ] } ] }' >steps.json
	run -0 gpuvet run steps.json --on "command:$PWD/agent --stdio" --softgpu --during host:./freeze --out r
	# The agent is not told of a plain command, so there the same freezes do count.
	rm thawed
	jq '.steps[0].parallel += [{ steps: [{ wait: "busy" }, { host: "./freeze" }] }]' steps.json >untold.json
	run -1 gpuvet run untold.json --on "command:$PWD/agent --stdio" --softgpu --late-xid 10ms --out untold
	is timeout:waiter@host "$(cases untold .signature)"
}

@test "only an action's own effect is expected" {
	start_both_daemons
	virsh='virsh -c $GPUVET_URI'
	amid_work "{ \"host\": \"$virsh suspend \$GPUVET_DOMAIN; $virsh resume \$GPUVET_DOMAIN\" }" && mv steps.json paused.json
	amid_work "{ \"host\": \"$virsh reset \$GPUVET_DOMAIN\" }" && mv steps.json reset.json
	for verb in resume destroy; do
		amid_work '{ "parallel": [ { "action": "pause", "for": "20s" },
			{ "host": "until '"$virsh"' domstate $GPUVET_DOMAIN | grep -q paused; do sleep 0.1; done; '"$virsh $verb"' $GPUVET_DOMAIN" } ] }'
		mv steps.json $verb.json
	done
	run -1 gpuvet run paused.json reset.json resume.json destroy.json --on guest.json --softgpu --out r
	is 'paused@host reset@host resume@pause destroy@pause' "$(cases r '.signature | ltrimstr("guest-lost:")')"
	says 'the guest was paused' 'the guest rebooted' 'something other than gpuvet has resumed'
	both_hosts_are_clear
}

@test "an action that is refused or meets no work is an error, and one that costs the guest is a failure" {
	start_both_daemons
	# libvirt quotes QEMU only if it has connected to the monitor before QEMU ends.
	script "$PUBLIC/qemu" 'case "$*" in *-incoming*) echo "no device state here" >&2; sleep 2; exit 1 ;; esac' 'exec qemu-system-x86_64 "$@"'
	jq --arg qemu "$PUBLIC/qemu" '.emulator = $qemu' guest.json >picky.json
	amid_work "{ \"action\": \"migrate\", \"to\": \"$FAR\" }" && mv steps.json refused.json
	amid_work "{ \"action\": \"migrate\", \"to\": \"qemu+unix:///session?socket=$PUBLIC/nobody\" }" && mv steps.json nowhere.json
	echo '{ "steps": [ { "parallel": [ { "program": "sleep", "no_push": true, "args": "1" }, { "action": "reset" } ] } ] }' >idle.json
	echo '{ "steps": [ { "action": "pause", "for": "0s" }, { "payload": "canary" } ] }' >alone.json
	amid_work '{ "action": "save-restore" }' && mv steps.json lost.json
	run -1 gpuvet run refused.json nowhere.json idle.json alone.json lost.json --on picky.json --softgpu --out r
	is 'setup:migrate:refused setup:migrate:refused setup:reset:no-work pass guest-lost:lost@save-restore' "$(cases r '.signature // .verdict')"
	is '1 1 1 1 1' "$(cases r .boot)"
	says 'the migration was refused: .*no device state here' 'refused: cannot connect to libvirt' 'could not be restored: .*no device state here'
	both_hosts_are_clear
}

@test "a reset hides no hang" {
	start_both_daemons
	echo '{ "steps": [ { "parallel": [ { "payload": "multikernel" }, { "steps": [ { "wait": "busy" }, { "wait": "3s" }, { "action": "reset" } ] } ] } ] }' >hung.json
	run -1 gpuvet run hung.json --on guest.json --softgpu --fault launch-stall --stall 3s --late-xid 10ms --out hung
	is 'launch-stall' "$(cases hung .kind)"
	is '' "$(actions hung)"
}

@test "a reset hides no lost context, and no failure on a line that has not ended" {
	start_both_daemons
	cp "$TEST_OBJ/tools/stranger" "$BUILD/share/gpuvet/examples/plain" .
	script lost './stranger ignores' 'while ./plain; do :; done >/dev/null'
	script open-line 'printf "STATUS FAIL"' 'while ./plain; do :; done >/dev/null'
	for name in lost open-line; do
		jq -n --arg name $name '{ steps: [ { parallel: [ { program: $name, files: ["stranger", "plain"] },
			{ steps: [ { wait: "busy" }, { wait: "5s" }, { action: "reset" } ] } ] } ] }' >$name.json
	done
	run -1 gpuvet run lost.json open-line.json --on guest.json --softgpu --late-xid 10ms --out r
	is 'cuda-error reported' "$(cases r .kind)"
}

@test "a GPU that fails the canary after a reset fails the case" {
	start_both_daemons
	install -D -t broken.tree/lib "$LIBEXEC"/lib{softgpu,faults}.so
	ln -s libfaults.so broken.tree/lib/libcuda.so.1
	make_initrd broken "$BUILD/demo-kernel" 'GPUVET_FAULTS=cuda-error GPUVET_FAULTS_DRIVER=/lib/libsoftgpu.so gpuvet-agent start'
	jq '.initrd = "broken"' guest.json >broken.json
	echo '{ "steps": [ { "action": "reset" } ] }' >dead.json
	run -1 gpuvet run dead.json --on broken.json --late-xid 10ms --out dead
	has "$(cases dead .signature)" '^cuda-error:canary:.*@reset$'
	says '[0-9.]+ s after the reset'
}

@test "a running domain of the user's is only ever paused, and goes on after a kill" {
	start_both_daemons
	cp "$DEMO"/{vmlinuz,initrd} "$PUBLIC"
	virsh create /dev/stdin <<-EOF
		<domain type='qemu'><name>theirs</name><memory unit='MiB'>192</memory><features><acpi/></features>
		<os><type machine='pc'>hvm</type><kernel>$PUBLIC/vmlinuz</kernel><initrd>$PUBLIC/initrd</initrd><cmdline>no_timer_check</cmdline></os>
		<devices><channel type='unix'><target type='virtio' name='org.gpuvet.agent.0'/></channel></devices></domain>
	EOF
	before=$(virsh domid theirs; gpuvet exec --on domain:theirs --no-push --out boot -- cat /proc/sys/kernel/random/boot_id | grep -E '^[0-9a-f-]{36}')
	run -3 gpuvet run multikernel --on domain:theirs --softgpu --out r --stall 1m \
		--during reset --during reboot --during save-restore --during "migrate:$FAR" --during pause:10ms
	is 'error error error error pass' "$(cases r .verdict)"
	says 'refused: domain theirs was running already'
	echo '{ "steps": [ { "action": "pause", "for": "1h" } ] }' >long.json
	start_gpuvet run long.json --on domain:theirs --out killed
	eventually eval '[ "$(virsh domstate theirs)" = paused ]'
	helper=$(pgrep -P "$RUNNER" gpuvet-vm)
	kill -KILL "$helper" "$RUNNER"
	eventually is_gone "$helper"
	run -0 gpuvet clean
	says 'Resumed theirs'
	is "$before" "$(virsh domid theirs; gpuvet exec --on domain:theirs --no-push --out same -- cat /proc/sys/kernel/random/boot_id | grep -E '^[0-9a-f-]{36}')"
}
