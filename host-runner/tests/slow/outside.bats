#!/usr/bin/env bats
# Our files in other people's programs: a browser, Slurm and systemd.

load ../common

teardown() {
	[ -z "${DAEMONS:-}" ] || kill "${DAEMONS[@]}"
}

# measure PAGE FLAG...: what the browser makes of the page, with every failure opened.
measure() {
	{
		cat "$1"
		echo '<script>
			document.querySelectorAll("details").forEach(d => d.open = true);
			const at = id => document.getElementById(id).getBoundingClientRect().top;
			document.body.textContent = JSON.stringify({ title: document.title, scripts: document.scripts.length,
				fetched: document.querySelectorAll("[src], link[href], a[href^=http]").length, newsFirst: at("news") < at("grid"),
				background: getComputedStyle(document.body).backgroundColor, plots: document.querySelectorAll("svg").length,
				dead: [...document.querySelectorAll("a[href^=\"#\"]")].filter(a => !document.getElementById(a.hash.slice(1))).length,
				text: document.body.innerText });
			</script>'
	} | sed '/Content-Security-Policy/d' >probe.html
	"$ROOT/host-runner/tests/browse" probe.html --dump-dom "${@:2}" | sed -n 's/.*<body[^>]*>\({.*}\).*/\1/p'
}

@test "the page works in a browser, offline, in light and dark, with guest text as text" {
	make_mixed_run r
	measure r/report.html >light.json
	measure r/report.html --blink-settings=preferredColorScheme=0 >dark.json
	jq -e '.scripts == 1 and .fetched == 0 and .dead == 0 and .newsFirst and .plots > 0 and (.title | test("gpuvet"))' light.json
	[ "$(jq .background light.json)" != "$(jq .background dark.json)" ]
	has "$(jq -r .text light.json)" 'document.title=1' 'finished on the GPU' 'gpuvet repro r 2' 'wait channel' 'sent SIGKILL'
}

@test "the Slurm job runs its shards on a one-node Slurm, and merges them" {
	port=$((20000 + RANDOM % 10000))
	home=$(mktemp -d /tmp/gv.XXXXXX)
	chmod 755 "$home"
	mungekey --create --keyfile "$home/key"
	munged --foreground --force --key-file "$home/key" --socket "$home/munge" --pid-file "$home/pid" --seed-file "$home/seed" &>munged.log 3>&- &
	DAEMONS=($!)
	export SLURM_CONF=$PWD/slurm.conf
	cat >slurm.conf <<-EOF
		ClusterName=test
		SlurmctldHost=$(hostname -s)(127.0.0.1)
		SlurmctldPort=$port
		SlurmdPort=$((port + 1))
		CommunicationParameters=NoCtldInAddrAny,NoInAddrAny
		AuthInfo=socket=$home/munge
		SlurmUser=$(id -un)
		SlurmdUser=$(id -un)
		StateSaveLocation=$PWD/state
		SlurmdSpoolDir=$PWD/spool
		SlurmctldPidFile=$PWD/slurmctld.pid
		SlurmdPidFile=$PWD/slurmd.pid
		ProctrackType=proctrack/linuxproc
		MpiDefault=none
		NodeName=node NodeHostname=$(hostname -s) NodeAddr=127.0.0.1 CPUs=1
		PartitionName=gpu Nodes=node Default=YES State=UP
	EOF
	eventually test -S "$home/munge"
	slurmctld -D &>slurmctld.log 3>&- &
	DAEMONS+=($!)
	slurmd -D -N node &>slurmd.log 3>&- &
	DAEMONS+=($!)
	eventually sh -c 'sinfo 2>&1 | grep -q idle'
	echo '{ "scenarios": ["@core"], "softgpu": true, "repeat": 2, "fault": "crash,kernel=stamp" }' >m.json
	run -1 timeout 200 "$ROOT/scenarios/examples/slurm.sh" m.json night 3
	is '1 pass 1 pass 2 crash 2 pass 3 pass 3 crash' "$(cases night/report '.shard, .kind // .verdict')"
	rm -r "$home"
}

@test "systemd accepts the resume unit" {
	sed "s|=\(-\?\)gpuvet|=\1$BUILD/bin/gpuvet|" "$ROOT/scenarios/examples/gpuvet-resume@.service" >gpuvet-resume@.service
	run -0 systemd-analyze verify "$PWD/gpuvet-resume@.service:gpuvet-resume@srv-results.service"
	[[ $output != *gpuvet* ]]
}
