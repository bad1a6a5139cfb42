package chatapi

import (
	"net/http"
	"reflect"
	"slices"
	"strings"

	"parley.dev/parley/api/chat"
	"parley.dev/parley/internal/service"
)

// A route is one operation of the API. The handler, discovery and the OpenAPI document all come from it.
type route struct {
	// id is the operation's name in the OpenAPI document, in metrics and in traces.
	id     string
	method string
	// path follows the namespace, unless it starts with a slash. The API server derives the RBAC permission from the path and the method.
	path    string
	summary string
	// query lists the parameters that it takes.
	query []string
	operation
}

var routes = slices.Concat(reading(service.Sessions, "Session"), reading(service.Logs, "Retained"), []route{
	{"send", http.MethodPost, "sessions/{name}/messages", "Say something to an agent.",
		nil, withBody(service.Send, maxTextBody).answering(http.StatusAccepted)},
	{"getMessage", http.MethodGet, "sessions/{name}/messages/{id}", "Read an accepted message and its fate.",
		nil, with(service.GetMessage, nothing)},
	{"edit", http.MethodPatch, "sessions/{name}/messages/{id}", "Replace the content of one's own pending message.",
		nil, withBody(service.Edit, maxTextBody)},
	{"cancel", http.MethodDelete, "sessions/{name}/messages/{id}", "Cancel one's own pending message.",
		[]string{"onBehalfOf"}, with(service.Cancel, endUser)},
	{"stop", http.MethodPost, "sessions/{name}/stop", "Stop an agent's open turn.",
		nil, withBody(service.Stop, maxSmallBody)},
	{"continue", http.MethodPost, "sessions/{name}/continue", "Take up a turn that was cut short.",
		nil, withBody(service.Continue, maxSmallBody)},
	{"decide", http.MethodPost, "sessions/{name}/decision", "Approve, deny or answer something that a suspended turn waits for.",
		nil, withBody(service.Decide, maxSmallBody)},
	{"offer", http.MethodPost, "sessions/{name}/handoffs", "Offer one agent's work to another.",
		nil, withBody(service.Offer, maxTextBody)},
	{"accept", http.MethodPost, "sessions/{name}/handoffs/{id}/accept", "Accept a handoff.",
		[]string{"onBehalfOf"}, with(service.Accept, endUser)},
	{"decline", http.MethodPost, "sessions/{name}/handoffs/{id}/decline", "Turn a handoff down.",
		[]string{"onBehalfOf"}, with(service.Decline, endUser)},
	{"upload", http.MethodPost, "sessions/{name}/files", "Store a file, for a message to name. The body is its bytes, with their Content-Type.",
		[]string{"name"}, withUpload(service.Upload).answering(http.StatusCreated)},
	{"heartbeat", http.MethodPost, "sessions/{name}/heartbeat", "Say that somebody still has the session open.",
		nil, with(service.Heartbeat, nothing)},
	{"post", http.MethodPost, "sessions/{name}/posts", "Speak as an agent, outside a turn. Also takes the right to claim from its backend.",
		nil, withBody(service.Post, maxTextBody).answering(http.StatusAccepted)},
	{"claim", http.MethodPost, "backends/{name}/claims", "Take a turn as a worker. The answer is 204 if none comes in time.",
		nil, withClaim()},
	{"report", http.MethodPost, "backends/{name}/runs/{id}/steps", "Record a step, pass on a fragment, or show that the agent is alive.",
		nil, withBody(service.Report, maxReplyBody)},
	{"take", http.MethodPost, "backends/{name}/runs/{id}/take", "Take the messages that steer the turn.",
		nil, withBody(service.Take, maxSmallBody)},
	{"finish", http.MethodPost, "backends/{name}/runs/{id}/finish", "End or suspend the turn.",
		nil, withBody(service.Finish, maxReplyBody)},
	{"uploadForRun", http.MethodPost, "backends/{name}/runs/{id}/files", "Store a file, for a step or the answer to name.",
		[]string{"name"}, withUpload(service.UploadForRun).answering(http.StatusCreated)},
	{"getFileForRun", http.MethodGet, "backends/{name}/runs/{id}/files/{file}", "Download one of the session's files.",
		nil, withDownload(service.DownloadForRun, func(q *request) (string, error) { return q.r.PathValue("file"), nil })},
	{"getPermissions", http.MethodGet, "sessions/{name}/permissions", "Ask what the caller may do. The session need not exist.",
		nil, with(service.GetPermissions, nothing)},
	{"listLogs", http.MethodGet, "logs", "List the namespace's logs.",
		[]string{"after", "limit"}, with(service.ListLogs, logsQuery)},
	{"purge", http.MethodDelete, "logs/{name}", "Destroy a retained log.",
		nil, with(service.Purge, nothing)},
	{"adoptLogs", http.MethodPost, "adoptions", "Take over the logs of an earlier namespace of this name. Also takes the verb adopt on logs, cluster-wide.",
		nil, with(service.AdoptLogs, nothing)},
})

// reading gives the routes that need only a log, and so serve a retained one too.
func reading(resource, suffix string) []route {
	return []route{
		{"getLog" + suffix, http.MethodGet, resource + "/{name}/log", "Read a page of the log, or follow it.",
			[]string{"after", "tail", "limit", "follow", "logID", "epoch"}, with(service.GetLog, cursor).orFollow()},
		{"getState" + suffix, http.MethodGet, resource + "/{name}/state", "Read the state, now or at a past seq.",
			[]string{"at", "onBehalfOf"}, with(service.GetState, stateQuery)},
		{"getTimeline" + suffix, http.MethodGet, resource + "/{name}/state/timeline", "Read what each agent was doing around a seq.",
			[]string{"at"}, with(service.GetTimeline, atSeq)},
		{"verify" + suffix, http.MethodGet, resource + "/{name}/state/verification", "Compare the state with a fold from the first event.",
			[]string{"at"}, with(service.Verify, atSeq)},
		{"getTranscript" + suffix, http.MethodGet, resource + "/{name}/transcript", "Read the conversation, newest page first.",
			[]string{"before", "limit"}, with(service.GetTranscript, transcriptQuery)},
		{"getFile" + suffix, http.MethodGet, resource + "/{name}/files/{id}", "Download a file.",
			nil, withDownload(service.Download, nothing)},
		{"erase" + suffix, http.MethodPost, resource + "/{name}/erasures", "Erase text from the log and its forks.",
			nil, withBody(service.Erase, maxSmallBody)},
	}
}

func (r route) pattern() string {
	if strings.HasPrefix(r.path, "/") {
		return r.path
	}
	return chat.Prefix + "/namespaces/{namespace}/" + r.path
}

func (r route) resource() string {
	resource, _, _ := strings.Cut(r.path, "/")
	return resource
}

// An operation runs a use case for a request. It keeps the types for the OpenAPI document.
type operation struct {
	service.Permission
	body, answer reflect.Type
	status       int
	serve        func(*request) (answer any, err error)
}

// with makes an operation of a use case, and of what reads its input from a request.
func with[In, Out any](u service.UseCase[In, Out], input func(*request) (In, error)) operation {
	return operation{
		Permission: u.Permission, answer: reflect.TypeFor[Out](), status: http.StatusOK,
		serve: func(q *request) (any, error) { return q.do(u, input) },
	}
}

// withBody is with for a use case whose input is the request's body, of up to limit bytes.
func withBody[In, Out any](u service.UseCase[In, Out], limit int64) operation {
	o := with(u, func(q *request) (body In, _ error) {
		err := q.readBody(limit, &body)
		return body, err
	})
	o.body = reflect.TypeFor[In]()
	return o
}

func (o operation) answering(status int) operation {
	o.status = status
	return o
}
