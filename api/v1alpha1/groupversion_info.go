// Package v1alpha1 holds Parley's custom resources. A spec is a request and a
// status is a view: the conversation itself lives in the session's log.
//
// +kubebuilder:object:generate=true
// +groupName=parley.dev
package v1alpha1

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

// GroupVersion is the API group and version of every kind in this package.
var GroupVersion = schema.GroupVersion{Group: "parley.dev", Version: "v1alpha1"}

// AddToScheme registers Parley's kinds.
func AddToScheme(s *runtime.Scheme) error {
	s.AddKnownTypes(GroupVersion,
		&Session{}, &SessionList{},
		&AgentQueue{}, &AgentQueueList{},
		&Message{}, &MessageList{},
		&AgentBackend{}, &AgentBackendList{},
	)
	metav1.AddToGroupVersion(s, GroupVersion)
	return nil
}
