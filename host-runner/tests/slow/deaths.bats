#!/usr/bin/env bats
# Guests that die in mid-case.
# shellcheck disable=SC2016

load ../guest

@test "whatever a guest does to itself is named, and the next case passes on a new one" {
	scenario off 'poweroff -f'
	scenario restart 'reboot -f'
	scenario orphan 'kill -9 $PPID'
	scenario frozen 'mkdir /f && mount -t cgroup -o freezer none /f && mkdir /f/ice' 'echo $$ >/f/ice/tasks' 'echo FROZEN >/f/ice/freezer.state' 'sleep 1000'
	scenario fine true
	guest_file guest '{ "uri": "private" }'
	for name in off restart orphan frozen; do
		cp fine.json "after-$name.json"
		scenarios+=("$name.json" "after-$name.json")
	done
	jq '. + { timeout: "3s" }' frozen.json >edited && mv edited frozen.json
	run -1 gpuvet run "${scenarios[@]}" --on guest.json --late-xid 100ms --out r
	is 'guest-lost pass guest-lost pass guest-lost pass timeout pass' "$(cases r '.kind // .verdict')"
	is '1 2 2 3 3 4 4 5' "$(cases r .boot)"
	is frozen "$(cases r 'select(.unkillable).scenario')"
	says 'the guest powered off' 'the guest rebooted' 'the agent went silent' 'outlived SIGKILL'
	has "$(<r/cases/7/evidence.txt)" 'thread [0-9]+: D'
	nothing_is_left
}

@test "whatever is done to QEMU is named, and the next case passes on a new guest" {
	scenario wait 'echo ready; sleep 1000'
	scenario fine true
	guest_file guest '{ "uri": "private" }'
	start_gpuvet run wait.json fine.json --repeat 3 --on guest.json --before-case "$NOTE_GUEST" --out r
	await_ready r 1
	virsh -c "$(<1.uri)" suspend "$(<1.domain)"
	await_ready r 3
	kill -STOP "$(<3.qemu)"
	await_ready r 5
	kill -KILL "$(<5.qemu)"
	finish_gpuvet
	is '1 guest-lost pass guest-lost pass guest-lost pass' "$status $(cases r '.kind // .verdict')"
	says 'the guest was paused' 'the agent went silent' 'QEMU died'
	nothing_is_left
}
