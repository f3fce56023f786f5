#!/usr/bin/env bats
# Attaching GPUs, against libvirt's schema and a made-up sysfs. No guest here gets a real device.

load guest

UUID=4b20d080-1b54-4048-85b3-a6a62d165c01

# add_device ADDRESS CLASS DRIVER GROUP
add_device() {
	local device=sys/bus/pci/devices/$1

	mkdir -p "$device" "sys/kernel/iommu_groups/$4/devices/$1"
	echo "$2" >"$device/class"
	echo 0x10de >"$device/vendor"
	echo 0x2330 >"$device/device"
	ln -s "../../drivers/$3" "$device/driver"
	ln -s "../../../../kernel/iommu_groups/$4" "$device/iommu_group"
}

make_sysfs() {
	export GPUVET_SYSFS=$PWD/sys
	add_device 0000:65:00.0 0x030200 vfio-pci 7
	add_device 0000:65:00.1 0x040300 snd_hda_intel 7
	add_device 0000:66:00.0 0x030200 nvidia 8
	add_device 0000:66:00.4 0x030200 nvidia 9
	printf '0x%016x 0x%016x 0x0\n' 0 0 $((1 << 40)) $(((1 << 40) + (128 << 30) - 1)) >sys/bus/pci/devices/0000:65:00.0/resource
	TYPE=sys/bus/pci/devices/0000:66:00.0/mdev_supported_types/nvidia-230
	FUNCTION=sys/bus/pci/devices/0000:66:00.4/nvidia
	mkdir -p "$TYPE/devices/$UUID" "sys/bus/mdev/devices/$UUID" $FUNCTION
	echo 'GRID T4-4Q' >$TYPE/name
	echo 3 >$TYPE/available_instances
	echo 0 >$FUNCTION/current_vgpu_type
	printf 'ID    : vGPU Name\n918   : NVIDIA L40S-4Q\n' >$FUNCTION/creatable_vgpu_types
}

@test "the XML of each GPU mode passes libvirt's schema" {
	make_sysfs
	: >disk.img
	check() {
		echo "{ \"disk\": \"disk.img\", \"firmware\": \"$2\", \"network\": \"default\", \"gpu\": $3 }" >"$1.json"
		gpuvet run multikernel --on "$1.json" --dry-run >"$1.xml" 2>/dev/null
		virt-xml-validate "$1.xml" domain && has "$(<"$1.xml")" "${@:4}" '<maxphysaddr mode="passthrough"/>'
	}
	for_each_row check <<-EOF
		1|efi|{ "pci": "65:00.0" }|type="pci" managed="yes"|bus="0x65" slot="0x00" function="0x0"|X-PciMmio64Mb,string=262144
		2|bios|{ "mdev": "$UUID" }|type="mdev"|uuid="$UUID"
		3|bios|{ "pci": "66:00.0", "mdev_type": "nvidia-230" }|type="mdev"|uuid="[0-9a-f-]{36}"
		4|efi|{ "pci": "66:00.4", "vgpu_type": 918 }|managed="no"|function="0x4"
		5|bios|[ { "pci": "65:00.0", "managed": false }, { "mdev": "$UUID" } ]|managed="no"|type="mdev"
	EOF
	is 0 "$(<$FUNCTION/current_vgpu_type)"
}

@test "a vGPU is made before the guest starts, and freed even though libvirt refuses it" {
	make_sysfs
	mkfifo $TYPE/create
	(read -r made <$TYPE/create || true
		mkdir "sys/bus/mdev/devices/$made" && : >"sys/bus/mdev/devices/$made/remove" && echo "$made" >made
		cp $FUNCTION/current_vgpu_type while-held) 3>&- &
	guest_file guest '{ "uri": "private", "gpu": [ { "pci": "66:00.4", "vgpu_type": 918 }, { "pci": "66:00.0", "mdev_type": "nvidia-230" } ] }'
	run -3 gpuvet run multikernel --on guest.json
	says 'libvirt cannot start the guest'
	is '918 0 1' "$(<while-held) $(<$FUNCTION/current_vgpu_type) $(<"sys/bus/mdev/devices/$(<made)/remove")"
	nothing_is_left
}

@test "clean frees the vGPU of a run that was killed, and leaves a live run alone" {
	make_sysfs
	mkfifo $TYPE/create
	guest_file guest '{ "uri": "private", "gpu": [ { "pci": "66:00.4", "vgpu_type": 918 }, { "pci": "66:00.0", "mdev_type": "nvidia-230" } ] }'
	start_gpuvet run multikernel --on guest.json
	eventually grep -q 918 $FUNCTION/current_vgpu_type
	run -0 gpuvet clean
	is 'Nothing to remove' "$output"
	kill -KILL "$(pgrep -P "$RUNNER" gpuvet-vm)"
	finish_gpuvet
	is 918 "$(<$FUNCTION/current_vgpu_type)"
	ledger=$(echo "$PUBLIC"/*.ledger)
	cp "$ledger" saved
	run -0 gpuvet clean
	is 0 "$(<$FUNCTION/current_vgpu_type)"
	nothing_is_left
	# Neither another type, nor the same one after a reboot, is ours.
	echo 777 >$FUNCTION/current_vgpu_type
	grep ^FUNCTION saved >"$ledger"
	run -0 gpuvet clean
	is 777 "$(<$FUNCTION/current_vgpu_type)"
	echo 918 >$FUNCTION/current_vgpu_type
	sed -n '/^FUNCTION/s/boot=/&0/p' saved >"$ledger"
	run -0 gpuvet clean
	is 918 "$(<$FUNCTION/current_vgpu_type)"
}

@test "a vGPU that is someone else's, full or absent is refused, and left alone" {
	make_sysfs
	echo 500 >$FUNCTION/current_vgpu_type
	echo 0 >$TYPE/available_instances
	guest_file taken '{ "gpu": { "pci": "66:00.4", "vgpu_type": 918 } }'
	guest_file full '{ "gpu": { "pci": "66:00.0", "mdev_type": "nvidia-230" } }'
	guest_file absent '{ "gpu": { "pci": "67:00.0" } }'
	start_daemon
	run -3 gpuvet run multikernel --on taken.json --on full.json --on absent.json
	says 'already has vGPU type 500' 'no room for another mdev' 'no PCI device 0000:67:00.0'
	is 500 "$(<$FUNCTION/current_vgpu_type)"
	nothing_is_left
}

@test "doctor lists GPUs and types, and gives a cure for each problem" {
	make_sysfs
	mkdir -m 0 "$PUBLIC/shut"
	echo "{ \"uri\": \"private\", \"disk\": \"$PUBLIC/shut/disk\", \"memory\": \"900GiB\", \"gpu\": { \"pci\": \"65:00.0\" } }" >guest.json
	ulimit -l 64
	run -1 gpuvet doctor --on guest.json
	rmdir "$PUBLIC/shut"
	says '^ok +libvirt [0-9]' '^ok +0000:65:00.0, in IOMMU group 7, is bound to vfio-pci' '^PROBLEM +0000:65:00.1, .* snd_hda_intel' \
		'cure: driverctl set-override 0000:65:00.1 vfio-pci' "^PROBLEM .* cannot get at $PUBLIC/shut$" '^PROBLEM +memlock' \
		'"mdev_type": "nvidia-230" }  GRID T4-4Q, room for 3' "\"mdev\": \"$UUID\"" '"vgpu_type": 918 }  NVIDIA L40S-4Q'
	is "$(grep -c ^PROBLEM <<<"$output")" "$(grep -c 'cure: ' <<<"$output")"
	run -0 gpuvet doctor --on demo
	GPUVET_SYSFS=$PWD/none run -1 gpuvet doctor --connect "qemu+unix:///system?socket=$PWD/none"
	says '^PROBLEM +cannot connect to libvirt' '^PROBLEM +the host has 0 IOMMU groups'
	nothing_is_left
}
