package service

import (
	"context"
	"time"
)

// A UseCase is something that a caller can ask for. Only [Call.Do] can run it.
type UseCase[In, Out any] struct {
	// Permission is what RBAC must grant on the call's target.
	Permission Permission
	Timeout    time.Duration
	run        func(*Call, context.Context, In) (*Out, error)
}

func useCase[In, Out any](p Permission, run func(*Call, context.Context, In) (*Out, error)) UseCase[In, Out] {
	return UseCase[In, Out]{p, workTimeout, run}
}

// overWholeLog is for a use case that may take long.
func (u UseCase[In, Out]) overWholeLog() UseCase[In, Out] {
	u.Timeout = wholeLogTimeout
	return u
}

// withFile is for a use case that takes as long as its caller needs to send a file.
func (u UseCase[In, Out]) withFile() UseCase[In, Out] {
	u.Timeout = transferTimeout
	return u
}

// None is the input of a use case that takes none.
type None struct{}

// Conversing in a session. Where the input is a string, it is the end user that the caller speaks for.
var (
	Send      = useCase(maySend, (*Call).send)
	Edit      = useCase(mayEdit, (*Call).edit)
	Cancel    = useCase(mayCancel, (*Call).cancel)
	Stop      = useCase(mayStop, (*Call).stop)
	Continue  = useCase(mayContinue, (*Call).continueTurn)
	Decide    = useCase(mayDecide, (*Call).decide)
	Offer     = useCase(mayHandOff, (*Call).offer)
	Accept    = useCase(mayHandOff, (*Call).accept)
	Decline   = useCase(mayHandOff, (*Call).decline)
	Upload    = useCase(mayUpload, (*Call).upload).withFile()
	Heartbeat = useCase(mayPing, (*Call).heartbeat)
)

// Reading a log. Where the input is a number, it is a seq, or 0 for the newest.
var (
	GetMessage     = useCase(Permission{"get", "messages"}, (*Call).message)
	GetLog         = useCase(mayReadLog, (*Call).page)
	Follow         = useCase(mayReadLog, (*Call).follow)
	GetTranscript  = useCase(mayReadTranscript, (*Call).transcript)
	GetState       = useCase(mayReadState, (*Call).state)
	GetTimeline    = useCase(mayReadState, (*Call).timeline)
	Verify         = useCase(mayReadState, (*Call).verify).overWholeLog()
	Download       = useCase(Permission{"get", "files"}, (*Call).download)
	GetPermissions = useCase(Permission{"get", "permissions"}, (*Call).permissions)
)

// Looking after logs.
var (
	Erase     = useCase(mayErase, (*Call).erase).overWholeLog()
	ListLogs  = useCase(Permission{Verb: "list"}, (*Call).listLogs)
	Purge     = useCase(Permission{Verb: "delete"}, (*Call).purge).overWholeLog()
	AdoptLogs = useCase(Permission{Verb: "create"}, (*Call).adoptLogs)
)
