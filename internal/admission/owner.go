package admission

import (
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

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
