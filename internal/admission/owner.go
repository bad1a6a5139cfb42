package admission

import (
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"parley.dev/parley/api/v1alpha1"
)

// own has an object deleted with the Session.
func own(object metav1.Object, s *v1alpha1.Session) {
	disown(object, s.Name)
	object.SetOwnerReferences(append(object.GetOwnerReferences(), asOwner(s)))
}

func asOwner(s *v1alpha1.Session) metav1.OwnerReference {
	return metav1.OwnerReference{APIVersion: v1alpha1.GroupVersion.String(), Kind: "Session", Name: s.Name, UID: s.UID}
}

// disown drops a reference to any Session of this name. A saved object carries one to the Session
// that it was saved with, and would be collected as soon as it was restored.
func disown(object metav1.Object, session string) {
	object.SetOwnerReferences(slices.DeleteFunc(object.GetOwnerReferences(), func(o metav1.OwnerReference) bool {
		return o.APIVersion == v1alpha1.GroupVersion.String() && o.Kind == "Session" && o.Name == session
	}))
}

// newOwners returns the owners that an update adds. Naming one that does not exist has the object
// collected, so that takes the right to delete it.
func newOwners(was, is metav1.Object) []metav1.OwnerReference {
	return slices.DeleteFunc(slices.Clone(is.GetOwnerReferences()), func(o metav1.OwnerReference) bool {
		return slices.ContainsFunc(was.GetOwnerReferences(), func(old metav1.OwnerReference) bool { return sameOwner(o, old) })
	})
}

func sameOwner(a, b metav1.OwnerReference) bool {
	return a.APIVersion == b.APIVersion && a.Kind == b.Kind && a.Name == b.Name && a.UID == b.UID
}

func setOwners(object metav1.Object) patch {
	if object.GetOwnerReferences() == nil {
		return nil
	}
	return patch{set("/metadata/ownerReferences", object.GetOwnerReferences())}
}
