package frame

// Forms are the media types that a display may have, with the richest first.
var Forms = []string{
	"image/png", "image/jpeg", "image/gif", "image/webp", "image/svg+xml", "application/pdf",
	"text/markdown", "text/html", "text/latex", "application/json", "text/plain",
}

// A guest whose job has the option "bundles" sends displays of these media types. The other end is
// assets/runner/mayfly/_display/bundles.py.
const (
	// BundleType is JSON that has all the forms of one value.
	BundleType = "application/vnd.mayfly.bundle+json"
	// ClearType asks a client to clear the output so far. Its data is "later" if that can wait for the next output.
	ClearType = "application/vnd.mayfly.clear"
)

// maxClears is apart from the limit on displays, which a loop that shows its progress would otherwise use up.
const maxClears = 10_000

// hasRoomFor reports whether one more display is within the limits on their number and their depth.
func (c *Collector) hasRoomFor(mediaType string, data []byte) bool {
	if mediaType == ClearType {
		return c.clears < maxClears
	}
	if mediaType == BundleType && jsonDepth(data) > maxJSONDepth {
		return false
	}
	return len(c.outcome.Displays)-c.clears < c.job.Limits.Displays
}
