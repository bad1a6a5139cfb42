package v1alpha1

import (
	"cmp"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// AgentBackendSpec says how to call an agent. It has exactly one of webhook, worker, openAI, anthropic and a2a.
//
// +kubebuilder:validation:XValidation:rule="[has(self.webhook), has(self.worker), has(self.openAI), has(self.anthropic), has(self.a2a)].exists_one(set, set)",message="must have exactly one of webhook, worker, openAI, anthropic and a2a"
// +kubebuilder:validation:XValidation:rule="!has(self.historySummary) || !self.historySummary || has(self.openAI) || has(self.anthropic)",message="is only for openAI and anthropic; a webhook can answer with a summary of its own",fieldPath=".historySummary"
type AgentBackendSpec struct {
	// webhook posts each turn as JSON to a service of your own.
	// +optional
	Webhook *WebhookBackend `json:"webhook,omitempty"`

	// worker has programs of your own claim each turn, from wherever they run. Parley calls nobody.
	// +optional
	Worker *WorkerBackend `json:"worker,omitempty"`

	// openAI calls a Chat Completions API: OpenAI, vLLM, Ollama, llama.cpp and the like.
	// +optional
	OpenAI *ModelBackend `json:"openAI,omitempty"`

	// anthropic calls an Anthropic Messages API.
	// +optional
	Anthropic *ModelBackend `json:"anthropic,omitempty"`

	// a2a calls an agent that speaks the Agent2Agent protocol, 1.0 or 0.3.
	// +optional
	A2A *A2ABackend `json:"a2a,omitempty"`

	// caBundle holds PEM certificates to trust for the agent's https address, for an
	// agent whose certificate comes from a private authority.
	// +kubebuilder:validation:MaxLength=65536
	// +optional
	CABundle string `json:"caBundle,omitempty"`

	// requiresHandoff keeps the agent inactive in a session until a handoff to it is accepted.
	// +optional
	RequiresHandoff bool `json:"requiresHandoff,omitempty"`

	// historyBytes is how much of the newest history is sent with a turn; 0 sends none.
	// +kubebuilder:default=131072
	// +kubebuilder:validation:Minimum=0
	// +kubebuilder:validation:Maximum=8388608
	// +optional
	HistoryBytes *int32 `json:"historyBytes,omitempty"`

	// historySummary has a model summarize the history that no longer fits, and sends it that summary
	// with each turn. The tokens count toward the session's budget.
	// +optional
	HistorySummary bool `json:"historySummary,omitempty"`

	// turnTimeout is how long a turn may take, retries included, before it fails.
	// +kubebuilder:default="10m"
	// +optional
	TurnTimeout Duration `json:"turnTimeout,omitempty"`
}

// WebhookBackend is an agent behind Parley's own HTTP protocol.
type WebhookBackend struct {
	// url receives a POST for each turn.
	// +kubebuilder:validation:MaxLength=2048
	// +kubebuilder:validation:XValidation:rule="isURL(self) && self.matches('^(?i)https?://[^/?#@]+([/?]|$)')",message="must be an http:// or https:// URL with no user name or password in it"
	// +required
	URL string `json:"url"`

	// signingSecretRef holds the key with which requests are signed, as Standard
	// Webhooks specifies: "whsec_" and then the key in base64.
	// +optional
	SigningSecretRef *SecretKeyRef `json:"signingSecretRef,omitempty"`
}

// WorkerBackend is an agent whose workers claim its turns.
type WorkerBackend struct {
	// leaseTimeout is how long a worker may go without a call before its turn is interrupted.
	// +kubebuilder:default="30s"
	// +optional
	LeaseTimeout Duration `json:"leaseTimeout,omitempty"`
}

// ModelBackend is a language model behind an OpenAI or Anthropic API.
type ModelBackend struct {
	// baseURL is the root of the API, such as https://api.openai.com/v1 or https://api.anthropic.com.
	// +kubebuilder:validation:MaxLength=2048
	// +kubebuilder:validation:XValidation:rule="isURL(self) && self.matches('^(?i)https?://[^/?#@]+([/?]|$)')",message="must be an http:// or https:// URL with no user name or password in it"
	// +required
	BaseURL string `json:"baseURL"`

	// model names the model, as the server knows it.
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=256
	// +required
	Model string `json:"model"`

	// systemPrompt is sent ahead of the conversation in every turn.
	// +kubebuilder:validation:MaxLength=131072
	// +optional
	SystemPrompt string `json:"systemPrompt,omitempty"`

	// maxTokens limits the length of a reply.
	// +kubebuilder:validation:Minimum=1
	// +optional
	MaxTokens int32 `json:"maxTokens,omitempty"`

	// apiKeySecretRef holds the API key. Unset, no key is sent.
	// +optional
	APIKeySecretRef *SecretKeyRef `json:"apiKeySecretRef,omitempty"`

	// headers are sent with every request, in place of any that Parley would send under the same name.
	// +listType=map
	// +listMapKey=name
	// +kubebuilder:validation:MaxItems=16
	// +optional
	Headers []Header `json:"headers,omitempty"`

	// extraBody is a JSON object that is merged into every request, for the settings that only one
	// provider knows. A null removes a field. It holds at most 64 KiB, and cannot set messages or stream.
	// +kubebuilder:validation:Type=object
	// +optional
	ExtraBody *apiextensionsv1.JSON `json:"extraBody,omitempty"`
}

// Header is an HTTP header, with exactly one of value and secretRef.
//
// +kubebuilder:validation:XValidation:rule="has(self.value) != has(self.secretRef)",message="must have exactly one of value and secretRef"
type Header struct {
	// name is the header's name.
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=128
	// +required
	Name string `json:"name"`

	// value is the header's value, which every viewer can read.
	// +kubebuilder:validation:MaxLength=4096
	// +optional
	Value string `json:"value,omitempty"`

	// secretRef holds the value instead.
	// +optional
	SecretRef *SecretKeyRef `json:"secretRef,omitempty"`
}

// A2ABackend is an agent that speaks the Agent2Agent protocol.
type A2ABackend struct {
	// url is the agent's address, under which it serves its agent card.
	// +kubebuilder:validation:MaxLength=2048
	// +kubebuilder:validation:XValidation:rule="isURL(self) && self.matches('^(?i)https?://[^/?#@]+([/?]|$)')",message="must be an http:// or https:// URL with no user name or password in it"
	// +required
	URL string `json:"url"`

	// tokenSecretRef holds a bearer token to send with every request.
	// +optional
	TokenSecretRef *SecretKeyRef `json:"tokenSecretRef,omitempty"`
}

// SecretKeyRef names one value of a Secret in the same namespace. Whoever writes
// the AgentBackend must be allowed to get that Secret.
type SecretKeyRef struct {
	// name is the Secret's name.
	// +kubebuilder:validation:MaxLength=253
	// +kubebuilder:validation:XValidation:rule="self.matches('^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$')",message="must be an object's name: lower-case letters, digits, '-' and '.'"
	// +required
	Name string `json:"name"`

	// key is the key in the Secret's data.
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=253
	// +required
	Key string `json:"key"`
}

// AgentBackendStatus says whether the backend can be used.
type AgentBackendStatus struct {
	// observedGeneration is the generation that this status describes; -1 until it is first reconciled.
	// +optional
	ObservedGeneration int64 `json:"observedGeneration,omitempty"`

	// conditions are only Ready: the address is allowed and the Secret is usable. The agent is not called to find out.
	// +listType=map
	// +listMapKey=type
	// +kubebuilder:validation:MaxItems=8
	// +optional
	Conditions []metav1.Condition `json:"conditions,omitempty"`

	// waitingTurns counts the turns that no worker has claimed yet.
	// +optional
	WaitingTurns *int32 `json:"waitingTurns,omitempty"`
	// claimedTurns counts the open turns that a worker has.
	// +optional
	ClaimedTurns *int32 `json:"claimedTurns,omitempty"`

	// caBundle holds the PEM certificates that a webhook or a worker trusts when it calls Parley directly.
	// +kubebuilder:validation:MaxLength=65536
	// +optional
	CABundle string `json:"caBundle,omitempty"`
}

// AgentBackend says how speech becomes a turn: where an agent is and which protocol
// it speaks. An admin writes it, and the sessions of its namespace share it.
//
// +kubebuilder:object:root=true
// +kubebuilder:subresource:status
// +kubebuilder:resource:shortName=ab,categories=parley
// +kubebuilder:printcolumn:name="Ready",type=string,JSONPath=".status.conditions[?(@.type=='Ready')].status"
// +kubebuilder:printcolumn:name="Reason",type=string,JSONPath=".status.conditions[?(@.type=='Ready')].reason"
// +kubebuilder:printcolumn:name="Waiting",type=integer,JSONPath=".status.waitingTurns",priority=1
// +kubebuilder:printcolumn:name="Timeout",type=string,JSONPath=".spec.turnTimeout"
// +kubebuilder:printcolumn:name="Handoff",type=boolean,JSONPath=".spec.requiresHandoff",priority=1
// +kubebuilder:printcolumn:name="Age",type=date,JSONPath=".metadata.creationTimestamp"
type AgentBackend struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	// spec says how to call the agent.
	// +required
	Spec AgentBackendSpec `json:"spec"`

	// status says whether the backend can be used.
	// +kubebuilder:default={observedGeneration:-1}
	// +optional
	Status AgentBackendStatus `json:"status,omitzero"`
}

// AgentBackendList is a list of AgentBackends.
//
// +kubebuilder:object:root=true
type AgentBackendList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`
	Items           []AgentBackend `json:"items"`
}

// Model returns the openAI or the anthropic backend, or nil.
func (s *AgentBackendSpec) Model() *ModelBackend { return cmp.Or(s.OpenAI, s.Anthropic) }

// SecretRefs returns every Secret value that the backend uses, with its protocol's own first.
func (s *AgentBackendSpec) SecretRefs() (refs []SecretKeyRef) {
	add := func(ref *SecretKeyRef) {
		if ref != nil {
			refs = append(refs, *ref)
		}
	}
	if s.Webhook != nil {
		add(s.Webhook.SigningSecretRef)
	}
	if s.A2A != nil {
		add(s.A2A.TokenSecretRef)
	}
	if m := s.Model(); m != nil {
		add(m.APIKeySecretRef)
		for _, h := range m.Headers {
			add(h.SecretRef)
		}
	}
	return refs
}
