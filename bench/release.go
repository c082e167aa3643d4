package main

import "time"

// benchRelease compares this tree's command with the released one, through what both offer to a user.
func benchRelease() {
	if *releasedBinary == "" {
		paragraph(`SKIPPED: it runs alone, as "make bench ONLY=release".`)
		return
	}
	began := time.Now()
	versions := comparison{
		reference: version{binary: *releasedBinary, env: []string{"MAYFLY_GVISOR_IMAGE=" + *releasedImage}},
		candidate: version{binary: currentBinary, env: []string{"MAYFLY_GVISOR_IMAGE=" + defaultImage}},
	}
	workloads := releaseWorkloads()

	header("Time of one run", "Released", "This tree", "Ratio", "95% interval", "Pairs", "Verdict")
	versions.measure(workloads, *releaseTime, func(w workload, measured *pairs) {
		row(append(measured.cells(w), measured.estimate().verdict())...)
	})
	paragraph("A ratio is this tree's time over the release's, as the median of the pairs. This took %s.",
		time.Since(began).Round(time.Second))
}
