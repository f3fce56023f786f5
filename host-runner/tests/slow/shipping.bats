#!/usr/bin/env bats
# Installing and packaging.

load ../guest

# demo_as_ordinary_user PROGRAM
demo_as_ordinary_user() {
	local user=()

	[ "$(id -u)" != 0 ] || user=(setpriv --reuid=nobody --regid=nogroup --clear-groups)
	(cd "$PUBLIC" && "${user[@]}" env -i PATH=/usr/bin GPUVET_TMPDIR="$PUBLIC" timeout 200 "$1" run multikernel --on demo)
}

@test "installed from a clone or from the .deb, with the checkout gone, an ordinary user runs the demo" {
	git clone -q "file://$ROOT" clone
	make -s -C clone BUILD=build -j "$(nproc)" install PREFIX="$PUBLIC/my prefix" DEMO_KERNEL="$BUILD/demo-kernel"
	make -s -C clone BUILD=build deb dist DEMO_KERNEL="$BUILD/demo-kernel"
	mv clone/build/gpuvet[-_]* .
	rm -rf clone
	has "$(tar -tf gpuvet-*.tar.gz)" '^gpuvet-[0-9.]+/Makefile$'
	has "$(dpkg-deb -f gpuvet_*.deb Depends)" 'libvirt0 ' 'libcjson1 ' 'libglib2.0-0 ' 'libxml2 ' 'libxxhash0 ' qemu-system-x86
	apt-get install --simulate ./gpuvet_*.deb
	dpkg-deb -x gpuvet_*.deb "$PUBLIC/deb"
	for prefix in 'my prefix' deb/usr; do
		run -0 demo_as_ordinary_user "$PUBLIC/$prefix/bin/gpuvet"
		says '^PASS  demo  multikernel'
	done
	ls "$PUBLIC"/deb/usr/share/{man/man1/gpuvet.1.gz,bash-completion/completions/gpuvet,doc/gpuvet/docs/schemas/guest.schema.json}
}

@test "10,000 cases leave the agent and the runner flat" {
	FLAT_CASES=10000 bats --filter flat "$ROOT/host-runner/tests/channel.bats" >log
	grep '^#' log >&3
}
