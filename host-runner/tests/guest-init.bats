#!/usr/bin/env bats
# `gpuvet init`, against made-up images and a made-up sysfs. slow/first-guest.bats boots what it writes.

load guest
load sysfs

setup_file() {
	PUBLIC=$(mktemp -d /tmp/gv.XXXXXX)
	chmod 1777 "$PUBLIC"
	start_daemon
	export FILE_PUBLIC=$PUBLIC FILE_DAEMON=$DAEMON GPUVET_SYSFS=$PUBLIC/none
	unset DAEMON
}

teardown_file() {
	kill -KILL "$FILE_DAEMON"
	rm -rf "$FILE_PUBLIC"
}

# image NAME TABLE [BOOT_CODE]: a qcow2 disk in the folder $PUBLIC, which becomes the current one.
image() {
	cd "$PUBLIC" || return
	truncate -s 0 raw && truncate -s 8M raw
	echo -e "$2" | sfdisk -q raw
	printf '%s' "${3:-}" | dd of=raw conv=notrunc status=none
	qemu-img convert -O qcow2 raw "$1"
}

@test "init gives an image the firmware that it needs, and never writes over a file" {
	image 'my bios.qcow2' ',,L' code
	run -0 gpuvet init 'my bios.qcow2' --memory 1GiB --vcpus 3 --disk-size 9G
	says "^Next: gpuvet run @smoke --on 'my bios.json' --softgpu$" '^ok +QEMU .* can get at'
	is "my bios.qcow2 bios 1GiB 3 9G $LIBVIRT_DEFAULT_URI" "$(jq -r '"\(.disk) \(.firmware) \(.memory) \(.vcpus) \(.disk_size) \(.uri)"' 'my bios.json')"
	run -0 gpuvet validate 'my bios.json'
	run -2 gpuvet init 'my bios.qcow2'
	says 'my bios.json is there already'
	image both.qcow2 'label: gpt\n,1M,L\n,,U' code
	run -0 gpuvet init both.qcow2 --out "$BATS_TEST_TMPDIR/g.json"
	is "$PUBLIC/both.qcow2 efi" "$(jq -r '"\(.disk) \(.firmware)"' "$BATS_TEST_TMPDIR/g.json")"
}

@test "init gives an emulated guest one processor" {
	image disk.qcow2 ',,L' code
	run -0 gpuvet init disk.qcow2 --accel tcg
	is 1 "$(jq .vcpus disk.json)"
}

@test "init writes nothing for what could not boot" {
	image data.qcow2 'label: gpt\n,,L'
	image good.qcow2 ',,U'
	qemu-img convert -O vmdk good.qcow2 other.vmdk
	genisoimage -quiet -o installer.iso good.qcow2
	while IFS='|' read -r words message; do
		# shellcheck disable=SC2086
		run -2 gpuvet init $words
		says "$message"
	done <<-'EOF'
		|usage: gpuvet init IMAGE
		gone.qcow2|gone.qcow2.*No such file
		data.qcow2|has no boot loader
		other.vmdk|has the format vmdk; `qemu-img convert
		installer.iso|is a CD
		good.qcow2 --memory lots|memory: expected a size
		good.qcow2 --gpu 65|gpu: expected
	EOF
	run -3 gpuvet init domain:nobody
	says 'cannot find domain nobody'
	is '' "$(find . -name '*.json')"
}

@test "init takes the first GPU that is free and has CUDA, or the one that it is told or asked for" {
	make_sysfs
	cp -r "$TYPE" "${TYPE%230}222"
	echo 'GRID T4-1B' >"${TYPE%230}222/name"
	image disk.qcow2 ',,U'
	run gpuvet init disk.qcow2 --out first.json
	says '^  1  \{"pci":"0000:65:00.0"\}  the whole device; but 0000:65:00.1, which shares IOMMU group 7'
	is '{"pci":"0000:66:00.0","mdev_type":"nvidia-230"}' "$(jq -c .gpu first.json)"
	run -1 gpuvet init disk.qcow2 --out told.json --gpu 0000:65:00.0
	says '^PROBLEM .*shares IOMMU group 7' '^Once those are cured'
	is '{"pci":"0000:65:00.0"}' "$(jq -c .gpu told.json)"
	printf '%s\n' disk.qcow2 99 5 | command script -qec "'$BUILD/bin/gpuvet' init" /dev/null >asked || true
	grep -q 'Which GPU, or 0 for none \[3\]' asked
	is '{"pci":"0000:66:00.4","vgpu_type":"918"}' "$(jq -c .gpu disk.json)"
}

@test "init names a defined domain, and leaves it a GPU that it has" {
	make_sysfs
	virsh define /dev/stdin <<-EOF
		<domain type='qemu'><name>mine</name><memory unit='MiB'>256</memory><os><type>hvm</type></os><devices>
		<hostdev mode='subsystem' type='mdev' model='vfio-pci'><source><address uuid='$UUID'/></source></hostdev>
		</devices></domain>
	EOF
	run gpuvet init domain:mine
	says 'gpuvet run @smoke --on mine.json$'
	is "{\"uri\":\"$LIBVIRT_DEFAULT_URI\",\"domain\":\"mine\"}" "$(jq -c . mine.json)"
}
