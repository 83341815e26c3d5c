package trace

import "encoding/json"

// ChangesSection names the [Section] that holds [Changes].
const ChangesSection = "changes"

// Changes is what version control said had changed when the run began.
type Changes struct {
	// Committed says that nothing was uncommitted, so that these are the last commit's.
	Committed bool `json:"committed,omitempty"`
	// Lines has the first and the last line of each stretch, by file.
	Lines map[string][][2]int `json:"lines"`
}

// Changes returns the lines that version control said had changed, or the zero value if the recording has no readable section of them.
func (r *Recording) Changes() (changes Changes) {
	for _, section := range r.Sections {
		if section.Name == ChangesSection && json.Unmarshal(section.Data, &changes) != nil {
			return Changes{}
		}
	}
	return changes
}
