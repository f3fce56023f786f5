#!/bin/bash
# What a case costs, and how reports grow. The large journals are copies of one small real run.
# shellcheck source=../../payloads/bench/figures.bash
source "${0%/*}/../../payloads/bench/figures.bash"

browse=$(realpath "${0%/*}/../tests/browse")
cd "$figures"
gpuvet=$build/bin/gpuvet
count=1000

# A case syncs the journal twice. Its overhead includes starting the program.
for ((trial = 0; trial < trials; trial++)); do
	measure_time cases "$gpuvet" exec --repeat $count --no-push -- true
	measure_time syncs dd if=/dev/zero of=synced bs=300 count=$((2 * count)) oflag=dsync status=none
done
bound "a case, beyond the disk's sync" ms "$(calc "($(median cases ms) - $(median syncs ms)) / $count")" 10

# One case in a hundred is a hang, with its timeline and evidence; 50 guests share them.
"$gpuvet" run multikernel transformer --softgpu --fault release-stall,kernel=saxpy --stall 500ms --out seed >/dev/null || true
for size in 10000 100000; do
	mkdir "r$size"
	jq -cs --argjson size $size '.[0], (map(select(.event == "result" and (.partial | not))) as [$hang, $pass] |
		range(1; $size + 1) as $id | (if $id % 100 == 0 then $hang else $pass end) + { id: $id, guest: "guest\($id % 50)" } |
		{ event: "plan", id, guest, scenario, seed }, { event: "start", id }, .)' seed/journal.jsonl >"r$size/journal.jsonl"
done
for ((trial = 0; trial < trials; trial++)); do
	for size in 10000 100000; do
		measure_time "$size" sh -c "/usr/bin/time -q -a -o $size -f 'kib %M' $gpuvet report r$size || [ \$? = 1 ]"
	done
done
bound "report of 100,000 cases" s "$(calc "$(median 100000 ms) / 1000")" 5
bound "its memory" MB "$(calc "$(median 100000 kib) * 1024 / 1e6")" 300
row "its time, against 10,000 cases" ms "$(median 100000 ms)" "$(median 10000 ms)" "" 10

for ((trial = 0; trial < 3; trial++)); do
	measure_time small "$browse" seed/report.html --screenshot=page.png
	measure_time large "$browse" r100000/report.html --screenshot=page.png
done
bound "its page, beyond a small one" s "$(calc "($(median large ms) - $(median small ms)) / 1000")" 1
exit "$missed"
