#!/usr/bin/env bats
# Reports, read by other people's parsers.

load common

@test "every format says the same, and guest text stays text in each" {
	make_mixed_run r
	is 'pass fail fail skip fail' "$(cases r .verdict)"
	printf '%s\n' "$output" >r/terminal
	for file in r/{terminal,results.json,junit.xml,results.tap,report.html,journal.jsonl,cases/3/*}; do
		iconv -f UTF-8 -t UTF-8 "$file" >/dev/null
		run -1 grep -aP '[\x00-\x08\x0b-\x1f\x7f]' "$file"
	done
	run -1 grep '<script' r/report.html
	grep -q '&lt;script&gt;' r/report.html

	run -0 /usr/bin/python3 - <<-'EOF'
		from junitparser import JUnitXml
		for suite in JUnitXml.fromfile("r/junit.xml"):
		    print(suite.tests, suite.failures, suite.skipped)
		    for case in suite:
		        print(case.classname, case.name, [(type(r).__name__, r.text) for r in case.result])
	EOF
	says '^5 2 2$' '^gpuvet.local slow \[\]' "release-stall \[\('Failure', 'kernel saxpy .*reproduce: gpuvet repro r 2" \
		"hostile \[\('Failure', .*<script>" "known \[\('Skipped'"

	run -1 prove --exec cat r/results.tap
	says 'Tests: 5 Failed: 2' 'Failed tests:  2-3'
	[[ $output != *'Parse errors'* && $output != *Bailout* ]]
}

@test "report rebuilds the same files from the journal alone" {
	run -1 gpuvet run multikernel --softgpu --repeat 2 --fault crash --out r
	mkdir before
	mv r/{results.json,junit.xml,results.tap,report.html,cases,inputs} before
	run -1 gpuvet report r
	for file in results.json junit.xml results.tap report.html; do
		cmp before/$file r/$file
	done
	is 2 "$(grep -o '<testcase [^>]* name="[^"]*"' r/junit.xml | sort -u | wc -l)"
}

@test "--baseline tells new failures from old and fixed ones" {
	run -1 gpuvet run multikernel release-stress transformer --softgpu --fault crash,kernel=add --fault crash,kernel=stamp --out old
	run -1 gpuvet run multikernel release-stress transformer --softgpu --fault crash,kernel=add --fault crash,kernel=softmax --out new
	run -1 gpuvet report new --baseline old
	says 'crash:transformer:SIGABRT  \(new\)' 'crash:multikernel:SIGABRT  \(not new\)'
	is 'false null true' "$(cases new .new)"
	has "$(sed -n '/id="news"/,/id="grid"/p' new/report.html)" crash:transformer release-stress
}
