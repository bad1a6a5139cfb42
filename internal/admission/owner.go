package admission

import (
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"parley.dev/parley/api/v1alpha1"
)

// own has an object deleted with the Session.
func own(object metav1.Object, s *v1alpha1.Session) {
	disown(object, s.Name)
	object.SetOwnerReferences(append(object.GetOwnerReferences(),
		metav1.OwnerReference{APIVersion: v1alpha1.GroupVersion.String(), Kind: "Session", Name: s.Name, UID: s.UID}))
}

// disown drops a reference to any Session of this name. A saved object carries one to the Session
// that it was saved with, and would be collected as soon as it was restored.
func disown(object metav1.Object, session string) {
	object.SetOwnerReferences(slices.DeleteFunc(object.GetOwnerReferences(), func(o metav1.OwnerReference) bool {
		return o.APIVersion == v1alpha1.GroupVersion.String() && o.Kind == "Session" && o.Name == session
	}))
}

func setOwners(object metav1.Object) patch {
	if object.GetOwnerReferences() == nil {
		return nil
	}
	return patch{set("/metadata/ownerReferences", object.GetOwnerReferences())}
}
