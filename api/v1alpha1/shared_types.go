package v1alpha1

import "time"

// Duration is a length of time such as 500ms, 30s, 10m or 1h30m.
//
// +kubebuilder:validation:MaxLength=32
// +kubebuilder:validation:XValidation:rule="self.matches('^([0-9]{1,5}([.][0-9]{1,9})?(ms|s|m|h))+$') && duration(self) > duration('0s')",message="must be a duration above zero in ms, s, m or h, such as 30s or 1h30m (a day is 24h)"
type Duration string

// Value returns the duration, or zero when it is unset. The schema admits
// nothing that fails to parse.
func (d Duration) Value() time.Duration {
	value, _ := time.ParseDuration(string(d))
	return value
}

// Usage counts tokens as the backends reported them.
type Usage struct {
	// inputTokens is the number of tokens that agents read.
	// +required
	InputTokens int64 `json:"inputTokens"`

	// outputTokens is the number of tokens that agents wrote.
	// +required
	OutputTokens int64 `json:"outputTokens"`
}
