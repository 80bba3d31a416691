package once

import (
	"encoding/json"
	"fmt"
	"time"
)

// A stored run is a record in a store that has no clock. Its start is a reading of the
// writer's wall clock, which the reader compares with its own.
type stored struct {
	Owner string    `json:"owner"`
	Began time.Time `json:"began"`
	Until time.Time `json:"until"`
}

// Encode returns the record of a run that begins now, for a store that has no clock.
func Encode(owner string, keep time.Duration) ([]byte, error) {
	now := time.Now().UTC()
	return json.Marshal(stored{Owner: owner, Began: now, Until: now.Add(keep)})
}

// Decode reads what [Encode] wrote.
func Decode(text []byte) (Run, error) {
	var s stored
	if err := json.Unmarshal(text, &s); err != nil {
		return Run{}, fmt.Errorf("not the record of a run: %w", err)
	}
	return Run{Owner: s.Owner, Ago: time.Since(s.Began), Keep: s.Until.Sub(s.Began)}, nil
}
