# shellcheck shell=bash
# What tests with real guests share. All are emulated, under libvirt daemons of the test's own.

# shellcheck source=common.bash
source "${BASH_SOURCE[0]%/*}/common.bash"
DEMO=$BUILD/share/gpuvet/demo

# $PUBLIC is short enough for libvirt's sockets, and open to a daemon that runs as nobody.
setup() {
	enter_folder
	PUBLIC=$(mktemp -d /tmp/gv.XXXXXX)
	chmod 1777 "$PUBLIC"
	export GPUVET_TMPDIR=$PUBLIC
}

# A guest's kernel can hang once in many boots, so a failed test shows its traces before they are deleted.
show_kernel_traces() {
	find "$PUBLIC" "$BATS_TEST_TMPDIR" -name console.log -exec grep -ah -m 4 -B 20 -A 30 'Call Trace' {} + || true
}

teardown() {
	local name

	[ -n "${BATS_TEST_COMPLETED:-}" ] || show_kernel_traces
	if [ -n "${DAEMON:-}" ]; then
		kill -CONT "$DAEMON" 2>/dev/null || true
		for name in $(virsh list --name 2>/dev/null); do
			virsh destroy "$name" >/dev/null
		done
	fi
	gpuvet clean --kept >/dev/null || true
	for name in ${DAEMON:-} ${FAR_DAEMON:-}; do
		kill -KILL "$name" 2>/dev/null || true
	done
	rm -rf "$PUBLIC"
}

# Starts a daemon that stands for the user's own, and makes it libvirt's default.
start_daemon() {
	DAEMON=$("$ROOT/host-runner/tests/start-daemon" "$PUBLIC/home")
	export LIBVIRT_DEFAULT_URI="qemu+unix:///session?socket=$PUBLIC/home/libvirt/libvirt-sock"
}

# guest_file NAME [JSON]: the demo guest as a file, with more keys.
guest_file() {
	jq --arg demo "$DEMO" '{ kernel: "\($demo)/vmlinuz", initrd: "\($demo)/initrd", cmdline: "console=ttyS0 quiet no_timer_check",
		memory: "256MiB", vcpus: 1, accel: "tcg" } + .' <<<"${2:-"{}"}" >"$1.json"
}

# make_initrd OUT KERNEL_DIR LINE...: the demo's system, which runs the lines in place of the agent.
make_initrd() {
	mkdir -p "$1.tree/etc"
	script "$1.tree/etc/rc.local" "${@:3}"
	"$ROOT/host-runner/demo/make-initrd" "$2" "$LIBEXEC/gpuvet-agent" "$1" "$1.tree"
}

nothing_is_left() {
	[ -z "$(find "$PUBLIC" -maxdepth 1 -name 'gpuvet-*')" ] && ! pgrep -f "$PUBLIC/.*gpuvet-" >/dev/null
}

# A hook that notes where a case runs, in files named after it.
# shellcheck disable=SC2016,SC2034
NOTE_GUEST='echo $GPUVET_QEMU_PID >$GPUVET_CASE.qemu; echo $GPUVET_DOMAIN >$GPUVET_CASE.domain; echo $GPUVET_URI >$GPUVET_CASE.uri'

# Waits until a program of case $2 in the folder $1 has printed `ready`.
await_ready() {
	eventually grep -qs ^ready "$1/cases/$2/output.log"
}
