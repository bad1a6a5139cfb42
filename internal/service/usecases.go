package service

import (
	"context"
	"time"

	"parley.dev/parley/api/chat"
)

// A UseCase is something that a caller can ask for. Only [Call.Do] can run it.
type UseCase[In, Out any] struct {
	// Permission is what RBAC must grant on the call's target.
	Permission Permission
	Timeout    time.Duration
	admit      func(*Call, context.Context, Permission) error
	run        func(*Call, context.Context, In) (*Out, error)
}

func useCase[In, Out any](p Permission, run func(*Call, context.Context, In) (*Out, error)) UseCase[In, Out] {
	return UseCase[In, Out]{p, workTimeout, (*Call).admit, run}
}

// runUseCase is for what an agent asks about its run. The run's token is its permission. RBAC has
// a say only on the way through the API server.
func runUseCase[In, Out any](verb string, run func(*Call, context.Context, In) (*Out, error)) UseCase[In, Out] {
	return UseCase[In, Out]{Permission{verb, "runs"}, workTimeout, (*Call).admitRun, run}
}

// taking is for a use case that may take long.
func (u UseCase[In, Out]) taking(timeout time.Duration) UseCase[In, Out] {
	u.Timeout = timeout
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
	Upload    = useCase(mayUpload, (*Call).upload).taking(transferTimeout)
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
	Verify         = useCase(mayReadState, (*Call).verify).taking(wholeLogTimeout)
	Download       = useCase(Permission{"get", "files"}, (*Call).download)
	GetPermissions = useCase(Permission{"get", "permissions"}, (*Call).permissions)
)

// Working as an agent.
var (
	Post           = useCase(Permission{"create", "posts"}, (*Call).post)
	Claim          = useCase(mayClaim, (*Call).claim).taking(chat.MaxClaimWait + workTimeout)
	Report         = runUseCase("create", (*Call).report)
	Take           = runUseCase("create", (*Call).take)
	Finish         = runUseCase("create", (*Call).finish)
	UploadForRun   = runUseCase("create", (*Call).uploadForRun).taking(transferTimeout)
	DownloadForRun = runUseCase("get", (*Call).downloadForRun)
)

// Looking after logs.
var (
	Erase     = useCase(mayErase, (*Call).erase).taking(wholeLogTimeout)
	ListLogs  = useCase(Permission{Verb: "list"}, (*Call).listLogs)
	Purge     = useCase(Permission{Verb: "delete"}, (*Call).purge).taking(wholeLogTimeout)
	AdoptLogs = useCase(Permission{Verb: "create"}, (*Call).adoptLogs)
)
