package controllers

import (
	"testing"

	"sigs.k8s.io/controller-runtime/pkg/controller/priorityqueue"
)

func TestAWakerKeepsWhatComesBeforeItsController(t *testing.T) {
	var w waker[string]
	queue := priorityqueue.New[string]("")
	defer queue.ShutDown()

	w.wake("early")
	if err := w.Start(t.Context(), queue); err != nil {
		t.Fatal(err)
	}
	w.wakeLast("late")
	if first, _ := queue.Get(); first != "early" {
		t.Errorf("the first key is %q", first)
	}
}
