package conversation_test

import (
	"cmp"
	"regexp"
	"strconv"
	"strings"
	"testing"
	"time"

	"parley.dev/parley/api/chat"
	. "parley.dev/parley/internal/conversation"
	"parley.dev/parley/internal/prompt"
)

// A line is "verb word... key=value...". A value may be quoted as in Go.
type line struct {
	verb  string
	words []string
	opts  map[string]string
}

var token = regexp.MustCompile(`(\w+)=("(?:[^"\\]|\\.)*"|\S+)|\S+`)

func parse(t *testing.T, text string) line {
	t.Helper()
	l := line{opts: map[string]string{}}
	for _, m := range token.FindAllStringSubmatch(text, -1) {
		if m[1] == "" {
			l.words = append(l.words, m[0])
		} else if l.opts[m[1]] = m[2]; m[2][0] == '"' {
			l.opts[m[1]], _ = strconv.Unquote(m[2])
		}
	}
	if l.verb, l.words = l.words[0], l.words[1:]; verbs[l.verb] == nil && views[l.verb] == nil {
		t.Fatalf("unknown verb in %q", text)
	}
	return l
}

func (l line) numbered(n int) line {
	l.words = strings.Fields(strings.ReplaceAll(strings.Join(l.words, " "), "#", strconv.Itoa(n)))
	return l
}

func (l line) on(key string) bool { return l.opts[key] == "true" }

func (l line) int(key string) int {
	n, _ := strconv.Atoi(l.opts[key])
	return n
}

func (l line) duration(key string) time.Duration {
	d, _ := time.ParseDuration(l.opts[key])
	return d
}

// body reads text=, metadata= and parts=, which is a list such as text:hi,file:f1,call:a,result:a. In a text, x*9 stands for nine x.
func (l line) body() Body {
	long := func(text string) string {
		letter, times, _ := strings.Cut(text, "*")
		n, _ := strconv.Atoi(times)
		return strings.Repeat(letter, max(n, 1))
	}
	b := Body{Text: long(l.opts["text"])}
	if metadata := l.opts["metadata"]; metadata != "" {
		b.Metadata = []byte(metadata)
	}
	for short := range strings.FieldsFuncSeq(l.opts["parts"], func(r rune) bool { return r == ',' }) {
		kind, value, _ := strings.Cut(short, ":")
		part, known := map[string]chat.Part{
			"file":   {Type: chat.FilePart, FileID: value},
			"url":    {Type: chat.FilePart, Name: "linked", URL: value},
			"data":   {Type: chat.DataPart, Name: "order", Data: []byte(value)},
			"call":   {Type: chat.ToolCallPart, CallID: value, Name: "tool-" + value},
			"result": {Type: chat.ToolResultPart, CallID: value, Output: []byte(`"ok"`)},
		}[kind]
		if !known {
			part = chat.Part{Type: chat.PartType(kind), Text: long(value)}
		}
		b.Parts = append(b.Parts, part)
	}
	return b
}

func (l line) fragments() Fragments {
	return Fragments{Text: l.opts["streamed"], Reasoning: l.opts["reasoning"]}
}

// request reads history=BYTES, backend= and summarize=.
func (l line) request() prompt.Request {
	return prompt.Request{HistoryBytes: cmp.Or(l.int("history"), 1<<20), Backend: cmp.Or(l.opts["backend"], "b1"), Summarizes: l.on("summarize")}
}

// actor reads "ana", or "app/ana" for an application's end user.
func actor(word string) chat.Actor {
	name, endUser, _ := strings.Cut(word, "/")
	return chat.Actor{Kind: chat.ActorUser, Name: name, OnBehalfOf: endUser}
}

// epoch is the one that a line names, or else the present one.
func (w *world) epoch(l line) int64 {
	if _, named := l.opts["epoch"]; named {
		return int64(l.int("epoch"))
	}
	return w.moment.Epoch
}

// run is the one that a line names, or else the open one of its agent.
func (w *world) run(l line) RunID {
	return RunID{cmp.Or(int64(l.int("run")), cmp.Or(w.state.Turn(l.words[0]), &Turn{}).Run), w.epoch(l)}
}

// edited is the Session's spec with the line's changes, stamped as admission would.
func (w *world) edited(l line) SessionSpec {
	spec, by := w.spec, cmp.Or(l.opts["by"], "ana")
	spec.Session.Generation++
	spec.Session.Advisory = spec.Session.Advisory || l.on("advisory")
	spec.ReopenWindow, spec.Adopt = l.duration("window"), l.opts["adopt"]
	if uid := l.opts["uid"]; uid != "" {
		spec = SessionSpec{Session: chat.SessionSettings{Name: uid, UID: uid}, State: chat.Active, Adopt: spec.Adopt}
	}
	if _, ok := l.opts["budget"]; ok {
		spec.Session.TokenBudget = int64(l.int("budget"))
	}
	if spec.State = cmp.Or(chat.Phase(l.opts["state"]), spec.State); spec.State != w.spec.State && spec.State != chat.Active {
		spec.Close = w.request(by)
	}
	if _, ok := l.opts["reopenCount"]; ok {
		spec.ReopenCount, spec.Reopen = l.int("reopenCount"), w.request(by)
	}
	if l.on("execute") {
		spec.Execute = w.request(by)
	}
	return spec
}

var verbs = map[string]func(*world, line) Decision{
	// session [state= reopenCount= execute= advisory= budget= by= window= uid= adopt=] edits the spec and
	// reconciles it. With stale=true the edit stands for an old copy, and is not kept.
	"session": func(w *world, l line) Decision {
		spec := w.edited(l)
		if !l.on("stale") {
			w.spec = spec
		}
		return w.do(spec)
	},
	// admit takes the same, and only asks whether the edit would be let through.
	"admit": func(w *world, l line) Decision {
		return Decision{Refusal: Decide(w.state, w.moment, Change{From: w.spec, To: w.edited(l)}, Facts{}).Refusal}
	},
	"delete-session": func(w *world, _ line) Decision { return w.do(DeleteSession{SessionUID: w.spec.Session.UID}) },
	// timeout [idle= heartbeat= pinged=] sets the timeouts and advances. pinged is how long ago.
	"timeout": func(w *world, l line) Decision {
		w.pinged = w.moment.Now.Add(-cmp.Or(l.duration("pinged"), 1000*time.Hour))
		w.spec.Session.IdleTimeout, w.spec.Session.HeartbeatTimeout = chat.Duration(l.duration("idle")), chat.Duration(l.duration("heartbeat"))
		w.do(w.spec)
		return w.do(Advance{})
	},
	// rewind SEQ loses the events after that one, and starts a new epoch.
	"rewind": func(w *world, l line) Decision {
		seq, _ := strconv.ParseInt(l.words[0], 10, 64)
		w.goBack(seq)
		w.moment.Epoch++
		return w.do(Rewind{})
	},
	// fork SEQ goes on in a fork of the log.
	"fork": func(w *world, l line) Decision {
		seq, _ := strconv.ParseInt(l.words[0], 10, 64)
		w.goBack(seq)
		w.spec = w.edited(line{opts: map[string]string{"uid": "fork"}})
		return w.do(Fork{SessionSpec: w.spec, From: chat.ForkPoint{LogID: "source", Seq: seq}})
	},

	// queue AGENT [max= hold= batch= debounce= debounceMax= pendingTimeout= approvalTimeout= handoff= uid= lease=]
	// With a lease it has workers, and a turnTimeout of ten times that.
	"queue": func(w *world, l line) Decision {
		uid := cmp.Or(l.opts["uid"], "q-"+l.words[0])
		return w.do(Configure{SessionUID: w.spec.Session.UID, Agent: l.words[0], Settings: chat.QueueSettings{
			Name: uid, UID: uid, MaxPending: l.int("max"), Hold: l.on("hold"), Batch: chat.Batch(l.opts["batch"]),
			Debounce: chat.Duration(l.duration("debounce")), DebounceMax: chat.Duration(l.duration("debounceMax")),
			PendingTimeout: chat.Duration(l.duration("pendingTimeout")), ApprovalTimeout: chat.Duration(l.duration("approvalTimeout")),
			RequiresHandoff: l.on("handoff"),
			Worker:          chat.WorkerSettings{LeaseTimeout: chat.Duration(l.duration("lease")), TurnTimeout: chat.Duration(10 * l.duration("lease"))},
		}})
	},
	"delete-queue": func(w *world, l line) Decision {
		return w.do(RemoveQueue{SessionUID: w.spec.Session.UID, Agent: l.words[0], QueueUID: "q-" + l.words[0]})
	},

	// send SENDER AGENT ID [text= parts= metadata= language= command= interrupt= steer= replaces=]; the text is the id unless given.
	// With object=ORIGIN [age= reopenCount= cancelled= epoch=] it is a Message object.
	"send": func(w *world, l line) Decision {
		c := Send{
			Sender: actor(l.words[0]), Agent: l.words[1], ID: l.words[2], Body: l.body(), Replaces: l.opts["replaces"],
			Language: l.opts["language"], Command: l.opts["command"], Interrupt: l.on("interrupt"), Steer: l.on("steer"),
		}
		if c.Parts == nil {
			c.Text = cmp.Or(c.Text, c.ID)
		}
		if origin := l.opts["object"]; origin != "" {
			c.Object = &Object{
				Origin: origin, At: w.moment.Now.Add(-l.duration("age")), ReopenCount: l.int("reopenCount"), Cancelled: l.on("cancelled"),
				Epoch: w.epoch(l),
			}
		}
		return w.do(c)
	},
	// cancel WHO ID, edit WHO ID text=, erase [message= seq= sender=]
	"cancel": func(w *world, l line) Decision {
		return w.do(Cancel{By: actor(l.words[0]), ID: l.words[1]})
	},
	"edit": func(w *world, l line) Decision {
		return w.do(Edit{By: actor(l.words[0]), ID: l.words[1], Body: l.body()})
	},
	"erase": func(w *world, l line) Decision {
		c := Erase{By: chat.User("admin")}
		if c.MessageID, c.Seq = l.opts["message"], int64(l.int("seq")); l.opts["sender"] != "" {
			c.Sender = new(actor(l.opts["sender"]))
		}
		return w.do(c)
	},

	// step AGENT [number= parts= streamed= reasoning= tokens= run=]
	"step": func(w *world, l line) Decision {
		return w.do(RecordStep{w.run(l), Step{l.int("number"), l.body(), l.fragments(), chat.Usage{OutputTokens: int64(l.int("tokens"))}}})
	},
	// reply AGENT [text= parts= streamed= reasoning= tokens= approval= fail= refused= run= epoch=] is the agent's call
	// returning. With summary= and through= it gives a summary, and with fallback=N it took that fallback of its prompt.
	// approval= is a list, with call= for each, and question= a schema. accepted=true is a 202, and callback=true a finish.
	"reply": func(w *world, l line) Decision {
		o := Outcome{
			Body: l.body(), Streamed: l.fragments(), Usage: chat.Usage{OutputTokens: int64(l.int("tokens"))},
			Reason: chat.Reason(l.opts["fail"]), Refused: l.on("refused"),
		}
		if through := int64(l.int("through")); through > 0 && w.state.Turn(l.words[0]) != nil {
			p := w.prompt(l.words[0], l.request())
			o.Summary = p.Outcome(chat.Answer{Summary: &chat.Summary{Text: l.opts["summary"], ThroughSeq: through}}).Summary
		}
		if n := l.int("fallback"); n > 0 && w.state.Turn(l.words[0]) != nil {
			if p := w.prompt(l.words[0], l.request()); len(p.Fallbacks()) >= n {
				o.LeftOut = &p.Fallbacks()[n-1]
			}
		}
		for summary := range strings.FieldsFuncSeq(l.opts["approval"], func(r rune) bool { return r == ',' }) {
			o.Approvals = append(o.Approvals, chat.ApprovalRequest{Summary: summary, CallID: l.opts["call"]})
		}
		if schema := l.opts["question"]; schema != "" {
			o.Approvals = append(o.Approvals, chat.ApprovalRequest{Summary: "Which?", ResponseSchema: []byte(schema)})
		}
		if l.on("accepted") {
			o.Accepted = w.moment.Now.Add(time.Minute)
		}
		if o.ForWorkers = l.on("forWorkers"); l.on("callback") {
			return w.do(Finish{w.run(l), o})
		}
		return w.do(Advance{Results: []Result{{w.run(l), o}}})
	},
	// claim WORKER AGENT ID [run=], callback AGENT [run=], take AGENT STEP, post AGENT ID [text= backend=]
	"claim": func(w *world, l line) Decision {
		return w.do(Claim{Worker: l.words[0], Agent: l.words[1], ID: l.words[2], Run: w.run(line{words: l.words[1:], opts: l.opts}).Seq})
	},
	"callback": func(w *world, l line) Decision { return w.do(Callback{w.run(l), w.moment.Now.Add(time.Minute)}) },
	"take": func(w *world, l line) Decision {
		step, _ := strconv.Atoi(l.words[1])
		take := Take{w.run(l), step}
		d := w.do(take)
		for _, m := range take.Answer(d) {
			w.remarks = append(w.remarks, "took "+m.ID)
		}
		return d
	},
	"post": func(w *world, l line) Decision {
		return w.do(Post{Agent: l.words[0], ID: l.words[1], Backend: l.opts["backend"], Text: cmp.Or(l.opts["text"], l.words[1])})
	},
	"advance": func(w *world, _ line) Decision { return w.do(Advance{}) },
	"lose": func(w *world, l line) Decision {
		return w.do(Advance{Lost: []RunID{w.run(l)}})
	},
	"attach": func(w *world, l line) Decision {
		return w.do(RecordRemote{Run: w.run(l), Remote: chat.Remote{Task: l.opts["task"]}})
	},
	"waiting": func(w *world, l line) Decision {
		return w.do(Wait{Run: w.run(l), Reason: chat.Reason(l.opts["reason"])})
	},
	// stop WHO AGENT [turn=], continue WHO AGENT [turn=], decide WHO AGENT APPROVAL [approved= comment= response=]
	"stop": func(w *world, l line) Decision {
		return w.do(Stop{By: actor(l.words[0]), Agent: l.words[1], Turn: l.int("turn")})
	},
	"continue": func(w *world, l line) Decision {
		return w.do(Continue{By: actor(l.words[0]), Agent: l.words[1], Turn: l.int("turn")})
	},
	"decide": func(w *world, l line) Decision {
		c := Resume{By: actor(l.words[0]), Agent: l.words[1], Approval: l.words[2], Approved: l.on("approved"), Comment: l.opts["comment"]}
		if response := l.opts["response"]; response != "" {
			c.Response = []byte(response)
		}
		return w.do(c)
	},
	// offer WHO FROM TO summary=, accept WHO ID and decline WHO ID. The last two take elsewhere=AGENT, which just
	// became active in the project, and offered=AGENT, which just had an offer there.
	"offer": func(w *world, l line) Decision {
		return w.do(Offer{
			By: actor(l.words[0]), From: l.words[1], To: l.words[2], Summary: l.opts["summary"],
		})
	},
	"accept": func(w *world, l line) Decision {
		return w.inProject(l, Accept{By: actor(l.words[0]), ID: l.words[1]})
	},
	"decline": func(w *world, l line) Decision {
		return w.inProject(l, Decline{By: actor(l.words[0]), ID: l.words[1]})
	},
}

func (w *world) inProject(l line, c Command) Decision {
	w.activations = Activations{
		l.opts["elsewhere"]: {ActiveAt: w.moment.Now},
		l.opts["offered"]:   {OfferedAt: w.moment.Now, Offer: chat.Successor{Session: "other", Handoff: "handoff:9"}},
	}
	defer clear(w.activations)
	return w.do(c)
}
