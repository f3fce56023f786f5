#!/usr/bin/env bats
# From a Debian image that has nothing of gpuvet in it: the page "Your first guest", and a driver matrix.

load ../prepare

# A driver is a real kernel module, which shows its version as the number of its block devices.
# make_driver VERSION DEVICES
make_driver() {
	mkdir -p "driver-$1"
	debugfs -R "dump /usr/lib/modules/$(debugfs_ls /usr/lib/modules)/kernel/drivers/block/brd.ko driver-$1/brd.ko" "$ROOT_FS" 2>/dev/null
	echo "options brd rd_nr=$2" >"driver-$1/zz-driver.conf"
	tar -C "driver-$1" -cf "nvidia-$1.run" .
}

debugfs_ls() {
	debugfs -R "ls -p $1" "$ROOT_FS" 2>/dev/null | cut -d / -f 6 | grep '^[0-9]'
}

use_debian() {
	"$BATS_TEST_DIRNAME/make-images" "$BUILD/images"
	ROOT_FS="$BUILD/images/qemu-guest-agent.raw?offset=$((65 << 20))"
	export LIMIT=3600
	mkdir "$PUBLIC/work"
	cd "$PUBLIC/work" || return
	cp "$BUILD/images/cloud-init.qcow2" ../download
	make_driver 535 3
	make_driver 580 5
	# shellcheck disable=SC2016
	script install-nvidia.sh 'set -e' 'tar -xf "$1"' 'install -D brd.ko "/lib/modules/$(uname -r)/updates/brd.ko"' \
		'depmod' 'cp zz-driver.conf /etc/modprobe.d' 'echo brd >/etc/modules-load.d/driver.conf'
}

# With no daemon of the host's in sight, and no network but loopback.
alone() {
	timeout "$LIMIT" unshare --mount --net sh -c 'mount -t tmpfs none /run && mkdir -m 1777 /run/lock && ip link set lo up && exec "$@"' - "$@" </dev/null
}

@test "the commands of Your first guest work as they stand" {
	use_debian
	# shellcheck disable=SC2016
	script load.sh 'echo "$1" >>loaded'
	cat >page.sh <<-'EOF'
		curl() { cp ../download "$2"; }
		gpuvet() { if [ "$1" = init ]; then command gpuvet "$@"; else command gpuvet "$@" --softgpu; fi; }
	EOF
	# shellcheck disable=SC2016
	sed -n '/^```sh/,/^```/{/^```/!p}' "$ROOT/docs/first-guest.md" >>page.sh
	alone env GPUVET_SYSFS=/nonexistent bash -ex page.sh
	is 'private efi' "$(jq -r '"\(.uri) \(.firmware)"' debian12.json)"
	is 'pass pass pass' "$(cases results/0001 .verdict)"
	is 'pass pass' "$(cases results/0003 .verdict)"
	is 'new old' "$(sort loaded | xargs)"
	is 'pass pass pass pass pass pass' "$(cases results/0004 .verdict)"
	is '|guest[driver=580]||guest[driver=535]|' "$(for run in results/000?; do prepared "$run"; done | tr '\n' '|')"
	cmp ../download debian12.qcow2
	nothing_is_left
}

@test "a matrix of two axes prepares its Debian guests once, and they boot with their modules, disks and networks" {
	use_debian
	# shellcheck disable=SC2016
	script module.sh 'set -e' './install-nvidia.sh "$1"' 'df -m --output=size / | tail -n 1 >/size' 'reboot'
	# shellcheck disable=SC2016
	script files.sh 'tar -xf "$1" -C /opt'
	# shellcheck disable=SC2016
	scenario show 'echo $(ls /sys/block | grep -c ^ram) $(modinfo -n brd | grep -c updates) $(cat /opt/*.conf 2>/dev/null)' \
		'grep -q "^e[a-z0-9]*.00000000" /proc/net/route && test "$(cat /size 2>/dev/null || echo 4000)" -gt 3000'
	cat >module.json <<-'EOF'
		{ "disk": "../download", "disk_size": "4GiB", "network": true, "memory": "1GiB", "vcpus": 1, "accel": "tcg", "time_scale": 4,
		  "boot_timeout": "30m", "prepare": { "run": "module.sh", "args": "nvidia-${driver}.run", "reboot": true,
		                                      "files": ["install-nvidia.sh", "nvidia-${driver}.run"] } }
	EOF
	jq '.prepare += { run: "files.sh", reboot: false }' module.json >files.json
	cat >m.json <<-'EOF'
		{ "guests": "${how}.json", "axes": { "how": ["module", "files"], "driver": ["535", "580"] },
		  "scenarios": "show.json", "uri": "private" }
	EOF
	alone gpuvet matrix m.json --out first
	is '3 1,5 1,0 0 options brd rd_nr=3,0 0 options brd rd_nr=5' "$(shown first)"
	is 'files[driver=535], files[driver=580], module[driver=535], module[driver=580]' "$(prepared first)"
	echo 'echo changed >/opt/zz-driver.conf' >>files.sh
	alone gpuvet matrix m.json --out second --axis driver=580
	is '5 1,0 0 changed' "$(shown second)"
	is 'files[driver=580]' "$(prepared second)"
	cmp ../download "$BUILD/images/cloud-init.qcow2"
	nothing_is_left
}
