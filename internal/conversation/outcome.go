package conversation

// An Outcome is how a call to an agent ended: with a reply, with a request for approval, or, if
// Reason is set, with a failure.
type Outcome struct {
	// Text is the reply, or as much of it as came.
	Text  string
	Usage Usage
	// Approval asks for a decision, by its summary, and suspends the turn.
	Approval *Approval
	// Remote is given back with this agent's next call. Nil keeps the context and forgets the task.
	Remote *Remote

	Reason  Reason
	Message string
}

// Usage counts tokens.
type Usage struct {
	InputTokens  int64 `json:"inputTokens"`
	OutputTokens int64 `json:"outputTokens"`
}

// Total is what counts against a budget.
func (u Usage) Total() int64 { return u.InputTokens + u.OutputTokens }

func (u Usage) plus(o Usage) Usage {
	return Usage{u.InputTokens + o.InputTokens, u.OutputTokens + o.OutputTokens}
}

// bounded keeps an agent's own figures from refunding or overflowing a budget.
func (u Usage) bounded() Usage {
	const most = 1 << 32
	return Usage{min(max(u.InputTokens, 0), most), min(max(u.OutputTokens, 0), most)}
}

// An Approval is a decision that a suspended turn waits for.
type Approval struct {
	ID      string `json:"id"`
	Summary string `json:"summary,omitempty"`
}

// Remote is where an agent that keeps its own state has this conversation. Only its backend reads it.
type Remote struct {
	Context string `json:"context,omitempty"`
	Task    string `json:"task,omitempty"`
	// Data is whatever else the backend needs to answer the task. It must not hold what was said.
	Data string `json:"data,omitempty"`
}
