#!/usr/bin/env bats
# Unmodified Debian images, and a matrix of guests with different kernels.

load ../guest

# use_image NAME
use_image() {
	"$BATS_TEST_DIRNAME/make-images" "$BUILD/images"
	cp --sparse=always "$BUILD/images/$1" "$PUBLIC/disk"
	chmod 666 "$PUBLIC/disk"
	HASH=$(sha256sum "$PUBLIC/disk")
	export LIMIT=900
}

@test "cloud-init lets the agent into a qcow2 image under EFI, for good, and the image is unchanged" {
	use_image cloud-init.qcow2
	echo "{ \"uri\": \"private\", \"disk\": \"$PUBLIC/disk\", \"firmware\": \"efi\", \"memory\": \"1GiB\", \"accel\": \"tcg\" }" >guest.json
	scenario check 'test -d /sys/firmware/efi && systemctl is-enabled gpuvet-agent && ! command -v qemu-ga'
	run -0 gpuvet run multikernel --softgpu --on guest.json --repeat 2 --fresh reboot --out r
	is 'pass 1 pass 2' "$(cases r '.verdict, .boot')"
	run -0 gpuvet run check.json --on guest.json
	sha256sum -c <<<"$HASH"
	nothing_is_left
}

@test "qemu-guest-agent lets it into a raw image under BIOS, and the image is unchanged" {
	use_image qemu-guest-agent.raw
	echo "{ \"uri\": \"private\", \"disk\": \"$PUBLIC/disk\", \"memory\": \"1GiB\", \"accel\": \"tcg\", \"size\": \"small\" }" >guest.json
	run -0 gpuvet run multikernel --softgpu --on guest.json --repeat 2 --fresh reboot --out r
	grep -q 'started the agent through qemu-guest-agent' r/cases/1/timeline.log
	grep -q 'Debian GNU/Linux 12' r/results.json
	sha256sum -c <<<"$HASH"
	nothing_is_left
}

@test "an EFI domain that has never held the agent is a template, and then a running guest" {
	use_image qemu-guest-agent.raw
	start_daemon
	virsh define /dev/stdin <<-EOF
		<domain type='qemu'><name>mine</name><memory unit='GiB'>1</memory><features><acpi/></features>
		<os><type machine='q35'>hvm</type><loader readonly='yes' type='pflash'>/usr/share/OVMF/OVMF_CODE_4M.fd</loader>
		<nvram template='/usr/share/OVMF/OVMF_VARS_4M.fd'>$PUBLIC/home/vars.fd</nvram></os>
		<devices><disk type='file'><driver type='raw'/><source file='$PUBLIC/disk'/><target dev='vda' bus='virtio'/></disk>
		<video><model type='vga'/></video><graphics type='vnc' socket='$PUBLIC/home/vnc'/>
		<channel type='unix'><target type='virtio' name='org.qemu.guest_agent.0'/></channel></devices></domain>
	EOF
	virsh start mine
	run -0 gpuvet exec --on domain:mine --no-push -- sh -c 'test -d /sys/firmware/efi && ! find / -xdev -name "gpuvet*" | grep .'
	virsh shutdown mine
	eventually sh -c 'virsh domstate mine | grep -q "shut off"'
	HASH=$(sha256sum "$PUBLIC"/{disk,home/vars.fd})
	run -0 gpuvet exec --on domain:mine --no-push -- touch /scribble
	sha256sum -c <<<"$HASH"
	nothing_is_left
}

@test "the window that a vGPU gets under EFI lets the guest assign a BAR of 128 GiB" {
	guest_file vgpu '{ "firmware": "efi", "gpu": { "mdev": "4b20d080-1b54-4048-85b3-a6a62d165c01" } }'
	window=$(gpuvet run multikernel --on vgpu.json --dry-run | grep -o 'name=opt/ovmf[^"]*')
	guest_file guest "{ \"uri\": \"private\", \"firmware\": \"efi\",
		\"qemu_args\": [\"-fw_cfg\", \"$window\", \"-device\", \"pci-testdev,membar=128G,addr=0x10\"] }"
	run -0 gpuvet exec --on guest.json --no-push -- sed -n 3p /sys/bus/pci/devices/0000:00:10.0/resource
	read -r first last _ < <(grep ^0x <<<"$output")
	((first > 0))
	is $((128 << 30)) $((last - first + 1))
}

@test "three guests with two kernels, one of which panics, run @smoke two at a time" {
	[ -e "$BUILD/other-kernel/vmlinuz" ] || "$ROOT/host-runner/demo/fetch-kernel" "$BUILD/other-kernel" linux-image-6.12-cloud-amd64
	make_initrd newer "$BUILD/other-kernel" 'gpuvet-agent start'
	make_initrd panics "$BUILD/demo-kernel" 'gpuvet-agent start' \
		'until ls /tmp/*/case/transformer 2>/dev/null; do :; done; echo c >/proc/sysrq-trigger'
	guest_file older
	guest_file newer "{ \"kernel\": \"$BUILD/other-kernel/vmlinuz\", \"initrd\": \"newer\" }"
	guest_file panics '{ "initrd": "panics" }'
	echo '{ "guests": ["older.json", "newer.json", "panics.json"], "scenarios": ["@smoke"], "uri": "private", "softgpu": true, "jobs": 2 }' >m.json
	run -1 gpuvet matrix m.json --out r
	is 'pass pass pass pass pass pass pass guest-panic pass' "$(cases r '.kind // .verdict')"
	is 2 "$(jq '[.facts[] | select(.guest).facts.kernel] | unique | length' r/results.json)"
	is 2 "$(jq -s '[foreach (.[] | select(.step)) as $e (0; . + if $e.event == "begin" and $e.span == "boot" then 1
		elif $e.event == "end" and $e.span == "shutdown" then -1 else 0 end)] | max' r/journal.jsonl)"
	nothing_is_left
}

@test "a guest runs on a remote daemon, whose logs are reported as not read" {
	port=$((20000 + RANDOM % 10000))
	start_daemon
	socat "TCP-LISTEN:$port,bind=127.0.0.1,fork,reuseaddr" "UNIX:$PUBLIC/home/libvirt/libvirt-sock" 3>&- &
	tunnel=$!
	guest_file guest
	run gpuvet run multikernel --softgpu --on guest.json --connect "qemu+tcp://127.0.0.1:$port/session" --out r
	kill $tunnel
	is 0 "$status"
	is 'not read, not read: it is on another machine' "$(jq -r '[.facts[].facts] | add | "\(.host_kernel_log), \(.qemu_log)"' r/results.json)"
	nothing_is_left
}
