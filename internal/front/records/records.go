// Package records reads the filters of the audit trail, so that "mayfly audit" and /v1/runs take the same ones.
package records

import (
	"fmt"
	"slices"
	"strings"
	"time"
)

// Statuses lists every status that a record can have.
var Statuses = []string{
	"success", "failed", "denied", "timeout", "out_of_memory", "process_limit", "unavailable", "cancelled", "fault",
}

// CheckStatus returns an error, to follow the filter's name, unless the status is empty or one of [Statuses].
func CheckStatus(status string) error {
	if status != "" && !slices.Contains(Statuses, status) {
		return fmt.Errorf("must be one of %s", strings.Join(Statuses, ", "))
	}
	return nil
}

// ParseSince reads how long ago, or when. A date or a time that has no zone is in the one that is given. No text at
// all is the zero time.
func ParseSince(text string, zone *time.Location) (time.Time, error) {
	if text == "" {
		return time.Time{}, nil
	}
	if ago, err := time.ParseDuration(text); err == nil {
		return time.Now().Add(-ago), nil
	}
	for _, layout := range []string{time.RFC3339, time.DateTime, time.DateOnly} {
		if when, err := time.ParseInLocation(layout, text, zone); err == nil {
			return when, nil
		}
	}
	const format = "%.100q is not a duration such as 24h, a date such as 2025-01-31, or an RFC 3339 time"
	return time.Time{}, fmt.Errorf(format, text)
}
