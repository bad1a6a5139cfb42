package conversation_test

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"math/rand/v2"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"parley.dev/parley/api/chat"
	. "parley.dev/parley/internal/conversation"
	"parley.dev/parley/internal/prompt"
)

// moves are script lines with blanks, each as likely as it is frequent.
var moves = slices.Concat(
	slices.Repeat([]string{"send WHO AGENT NEW"}, 16),
	slices.Repeat([]string{"reply AGENT text=ok tokens=3", "advance", "session", "wait 7s", "runner r1"}, 2),
	[]string{
		"send WHO AGENT OLD", "send WHO AGENT NEW interrupt=true", "send WHO AGENT NEW command=review",
		"send WHO AGENT OLD object=OLD cancelled=BOOL", "cancel WHO OLD", "edit WHO OLD text=edited",
		"reply AGENT fail=AgentFailed", "reply AGENT approval=sure", "reply AGENT run=SEQ text=late",
		"step AGENT parts=PARTS streamed=s tokens=1", "step AGENT parts=PARTS number=1", "reply AGENT streamed=rest reasoning=why",
		"send WHO AGENT NEW parts=text:hi,file:f1", "send WHO AGENT NEW replaces=READ", "send ana AGENT NEW replaces=READ", "decline WHO HANDOFF",
		"reply AGENT text=ok summary=short through=SEQ", "reply AGENT fail=AgentFailed refused=true", "reply AGENT text=ok fallback=1",
		"send WHO AGENT NEW steer=true", "send WHO AGENT NEW steer=true", "take AGENT STEP", "take AGENT STEP", "post AGENT NEW", "post AGENT OLD",
		"claim w1 AGENT NEW", "claim w2 AGENT NEW", "callback AGENT", "stream AGENT more", "reply AGENT accepted=true", "reply AGENT callback=true",
		"reply AGENT approval=one,two,three",
		"lose AGENT", "attach AGENT task=t", "waiting AGENT reason=RateLimited", "stop WHO AGENT", "continue WHO AGENT",
		"decide WHO AGENT APPROVAL approved=BOOL", "offer WHO AGENT AGENT summary=NEW", "accept WHO HANDOFF",
		"queue AGENT uid=QUEUE", "queue AGENT uid=QUEUE SETTING", "RARE", "runner",
	})

var rareMoves = []string{
	"session state=Closed", "session state=ClosedAbnormally", "REOPEN", "REOPEN", "REOPEN", "REOPEN",
	"session budget=20", "session budget=0", "timeout idle=5s", "erase message=OLD", "erase sender=WHO", "erase seq=SEQ",
	"delete-queue AGENT", "fork SEQ", "rewind END", "outage 1m", "wait -1h",
}

func TestRandomCommandsKeepTheInvariants(t *testing.T) {
	seen := map[chat.EventType]bool{}
	fullest := 0
	for seed := range uint64(40) {
		w, random := newWorld(), rand.New(rand.NewPCG(seed, 0))
		played := []string{"session", "queue po", "queue ux handoff=true"}
		for step := range 300 {
			if step == len(played) {
				played = append(played, w.move(random, step))
			}
			before, was := w.state, encode(t, w.state)
			if _, refusal := w.play(parse(t, played[step])); refusal != nil && refusal.Reason == chat.InternalError {
				t.Fatalf("seed %d: %v", seed, refusal)
			}
			if err := cmp.Or(w.checkSummary(), w.checkHistories()); err != nil {
				t.Fatalf("seed %d: %v\n> %s", seed, err, strings.Join(played, "\n> "))
			}
			if encode(t, before) != was {
				t.Fatalf("seed %d: %q changed the state that it was decided on", seed, played[step])
			}
		}
		most, err := w.audit(t)
		if err != nil {
			t.Fatalf("seed %d: %v\n> %s", seed, err, strings.Join(played, "\n> "))
		}
		fullest = max(fullest, most)
		for _, e := range w.log {
			seen[e.Type] = true
		}
	}
	if len(seen) < 35 || fullest != MaxPending {
		t.Errorf("the moves reach too little: %d types of event, and at most %d pending", len(seen), fullest)
	}
}

// checkSummary checks that nothing would be done before the summary says, since nobody looks until then.
func (w *world) checkSummary() error {
	summary, just := Summarize(w.state, w.moment, Facts{}), w.moment
	if just.Runner, just.Now = "r1", summary.Due.Add(-time.Microsecond); summary.Due.IsZero() {
		just.Now = w.moment.Now.Add(1000 * time.Hour)
	}
	if d := Decide(w.state, just, Advance{}, Facts{}); !just.Now.Before(summary.At) && len(d.Events) > 0 {
		return fmt.Errorf("%s comes at %s, but the log is due at %s", d.Events[0].Type, just.Now, summary.Due)
	}
	return nil
}

// checkHistories checks the history of each turn that has just started. It is the same whether or not it builds on the
// last one, each tool call has its result, and it has exactly the delivered messages that the transcript still shows.
func (w *world) checkHistories() error {
	for _, q := range w.state.Queues {
		if q.Turn == nil || q.Turn.Seq != w.state.Seq {
			continue
		}
		request := prompt.Request{HistoryBytes: 1 << 20, Backend: "another"}
		warm := w.prompt(q.Agent, request)
		delete(w.histories, q.Agent)
		if cold := w.prompt(q.Agent, request); !reflect.DeepEqual(warm.History, cold.History) && len(warm.History)+len(cold.History) > 0 {
			return errors.New("the history differs from one that is read afresh")
		}
		var heard, shown []int64
		for _, u := range warm.History {
			if u.Role == chat.RoleUser && u.Kind == "" {
				heard = append(heard, u.Seq)
			}
			for i, p := range u.Parts {
				if p.Type == chat.ToolCallPart && (u.Parts[i+1].Type != chat.ToolResultPart || u.Parts[i+1].CallID != p.CallID) {
					return fmt.Errorf("the call %s at %d has no result", p.CallID, u.Seq)
				}
			}
		}
		for _, e := range w.transcript() {
			if f := e.Fate; f != nil && f.Turn > 0 && (e.Agent != q.Agent || f.Turn != q.Turn.Number) {
				shown = append(shown, cmp.Or(f.EditSeq, e.Seq))
			}
		}
		slices.Sort(heard)
		if slices.Sort(shown); q.Summary.Seq == 0 && !slices.Equal(heard, shown) {
			return fmt.Errorf("the history has the messages at %v, and the transcript those at %v", heard, shown)
		}
	}
	return nil
}

// Whatever is done to one event, folding the log either works or names the damage, and so does using the state.
func TestDamagedLogsAreRefusedAndNeverPanic(t *testing.T) {
	damaged := 0
	for seed := range uint64(10) {
		w, random := newWorld(), rand.New(rand.NewPCG(seed, 1))
		for _, move := range []string{"session", "queue po", "queue ux handoff=true"} {
			_, _ = w.play(parse(t, move))
		}
		for step := range 150 {
			_, _ = w.play(parse(t, w.move(random, step)))
		}
		for range 300 {
			log := slices.Clone(w.log)
			e, other := &log[random.IntN(len(log))], log[random.IntN(len(log))]
			payload := encode(t, &e.Payload)
			[]func(){
				func() { e.Type = other.Type }, func() { payload = encode(t, &other.Payload) },
				func() { payload = "{}" }, func() { e.Agent = "nobody" },
			}[random.IntN(4)]()
			if err := cmp.Or(e.Decode([]byte(payload)), foldAndUse(log)); chat.ReasonOf(err) == chat.LogDamaged {
				damaged++
			} else if err != nil {
				t.Fatalf("seed %d: %v", seed, err)
			}
		}
	}
	if damaged < 300 {
		t.Errorf("only %d of 3000 changes were found to be damage", damaged)
	}
}

func foldAndUse(log []Event) error {
	s := &State{}
	for i := range log {
		if err := s.Apply(&log[i]); err != nil {
			return err
		}
	}
	for _, q := range Try(s, s.Time, Advance{}).State.Queues {
		if q.Turn != nil {
			prompt.New(&q, nil, prompt.Request{})
		}
	}
	Try(s, s.Time, Rewind{})
	return nil
}

func (w *world) move(random *rand.Rand, step int) string {
	pick := func(of ...string) string { return of[random.IntN(len(of))] }
	move := strings.Replace(pick(moves...), "RARE", pick(rareMoves...), 1)
	if w.state.Closed() && random.IntN(4) == 0 {
		move = "REOPEN"
	}
	agent := pick("po", "po", "po", "ux")
	approval, handoff, read := "none", "none", "none"
	for _, e := range w.log[max(0, len(w.log)-5-random.IntN(20)):] {
		if p, ok := e.Payload.(*MessagesDelivered); ok && read == "none" && p.MessageIDs != nil {
			read = pick(p.MessageIDs...)
		}
	}
	if t := w.state.Turn(agent); t.Suspended() {
		approval = t.Asked[random.IntN(len(t.Asked))].ID
	}
	if h := w.state.OfferTo(agent); h != nil {
		handoff = h.ID
	}
	return strings.NewReplacer(
		"AGENT AGENT", pick("po ux", "ux po"), "AGENT", agent, "WHO", pick("ana", "bob", "app/ana"), "BOOL", pick("true", "false"),
		"NEW", fmt.Sprint("m", step), "OLD", fmt.Sprint("m", step-random.IntN(8)),
		"END", fmt.Sprint(w.state.Seq), "SEQ", fmt.Sprint(max(1, w.state.Seq-random.Int64N(10))), "APPROVAL", approval, "HANDOFF", handoff,
		"READ", read, "PARTS", pick("call:a", "result:a", "call:b,result:b,text:t", "reasoning:r"),
		"QUEUE", pick("q-"+agent, "q-"+agent, "other"),
		"SETTING", pick("max=3", "hold=true", "batch=One", "batch=SameSender", "debounce=5s", "pendingTimeout=10s", "approvalTimeout=5s", "lease=5s", "lease=5s"),
		"STEP", fmt.Sprint(1+random.IntN(5)),
		"REOPEN", fmt.Sprint("session state=Active reopenCount=", w.spec.ReopenCount+1),
	).Replace(move)
}

// An audit follows a log by the meaning of its events, without the rules' own state.
type audit struct {
	pending map[string][]string // ids by agent
	open    map[string]int      // turn by agent
	reading map[string][]string // ids by agent
	fates   map[string]chat.MessagePhase
	claimed map[string]bool // by agent
	closed  bool
	fullest int
}

// audit checks a whole log, and returns the most messages that were ever pending for one agent.
func (w *world) audit(t *testing.T) (int, error) {
	t.Helper()
	a := audit{
		pending: map[string][]string{}, open: map[string]int{}, reading: map[string][]string{},
		fates: map[string]chat.MessagePhase{}, claimed: map[string]bool{},
	}
	replayed := &State{}
	for i, e := range w.log {
		if e.Seq != int64(i+1) {
			return 0, fmt.Errorf("event %d has the seq %d", i+1, e.Seq)
		}
		if err := a.take(*e.Wire()); err != nil {
			return 0, fmt.Errorf("event %d: %w", e.Seq, err)
		}
		// Replay as from storage: through JSON, without texts, and now and then from a checkpoint.
		e.Content = Content{}
		if err := cmp.Or(e.Decode([]byte(encode(t, &e.Payload))), replayed.Apply(&e)); err != nil {
			return 0, err
		}
		if stored, sent := decode[chat.Payload](t, encode(t, &e.Payload)), e.Wire().Payload; encode(t, stored) != encode(t, &sent) {
			return 0, fmt.Errorf("event %d is stored as %s, and sent as %s", e.Seq, encode(t, stored), encode(t, &sent))
		}
		if i%50 == 0 {
			replayed = decode[State](t, encode(t, replayed))
		}
	}
	if got, want := encode(t, replayed), encode(t, w.state); got != want {
		return 0, fmt.Errorf("replay gives\n%s\nand not\n%s", got, want)
	}
	for _, e := range w.transcript() {
		if id := e.Payload.MessageID; e.Fate != nil && !e.Payload.Refused && e.Fate.Phase != a.fates[id] {
			return 0, fmt.Errorf("the transcript has %s as %s, and the log as %s", id, e.Fate.Phase, a.fates[id])
		}
	}
	for _, q := range w.state.Queues {
		if !slices.EqualFunc(q.Pending, a.pending[q.Agent], func(m Message, id string) bool { return m.ID == id }) {
			return 0, fmt.Errorf("the state has %v pending, and the log %v", q.Pending, a.pending[q.Agent])
		}
	}
	return a.fullest, nil
}

func (a *audit) take(e chat.Event) error {
	switch p, id := e.Payload, e.Payload.MessageID; {
	case e.Type == chat.MessageSent && !p.Refused:
		if a.fates[id] != "" || a.closed {
			return fmt.Errorf("%s is accepted twice, or by a closed session", id)
		}
		a.fates[id], a.pending[e.Agent] = chat.Queued, append(a.pending[e.Agent], id)
	case e.Type == chat.MessageQueued:
		if a.fullest = max(a.fullest, p.Position); p.Position != len(a.pending[e.Agent]) || p.Position > MaxPending {
			return fmt.Errorf("position %d with %v pending", p.Position, a.pending[e.Agent])
		}
	case e.Type == chat.MessageCancelled:
		if !a.remove(id, chat.Cancelled) {
			return fmt.Errorf("%s is cancelled though not pending", id)
		}
	case e.Type == chat.MessagesDelivered:
		return a.deliver(e)
	case e.Type == chat.MessagesTaken:
		ids, pending := p.MessageIDs, a.pending[e.Agent]
		if a.open[e.Agent] != p.Turn || len(ids) > len(pending) || !slices.Equal(ids, pending[:len(ids)]) {
			return fmt.Errorf("turn %d takes %v from %v", p.Turn, ids, pending)
		}
		for _, id := range ids {
			a.remove(id, chat.Delivered)
		}
		a.reading[e.Agent] = slices.Concat(a.reading[e.Agent], ids)
	case e.Type == chat.TurnDetached && p.Detached.Worker != "":
		if a.claimed[e.Agent] {
			return fmt.Errorf("turn %d is claimed twice", p.Turn)
		}
		a.claimed[e.Agent] = true
	case e.Type == chat.TurnSuspended:
		a.claimed[e.Agent] = false
	case e.EndsTurn():
		if a.open[e.Agent] != p.Turn {
			return fmt.Errorf("turn %d ends while %d is open", p.Turn, a.open[e.Agent])
		}
		for _, id := range a.reading[e.Agent] {
			a.fates[id] = map[chat.EventType]chat.MessagePhase{chat.AgentResponded: chat.Answered, chat.AgentError: chat.Failed}[e.Type]
		}
		a.open[e.Agent], a.claimed[e.Agent] = 0, false
	case e.Type == chat.AgentError:
		a.remove(id, chat.Failed)
	case e.Type == chat.SessionClosingBegan || e.Type == chat.SessionEnded || e.Type == chat.SessionReopened || e.Type == chat.SessionForked:
		a.closed = e.Type == chat.SessionClosingBegan || e.Type == chat.SessionEnded
	}
	return nil
}

func (a *audit) deliver(e chat.Event) error {
	ids, pending := e.Payload.MessageIDs, a.pending[e.Agent]
	if a.open[e.Agent] != 0 || a.closed {
		return fmt.Errorf("a turn starts beside turn %d, or in a closed session", a.open[e.Agent])
	}
	if len(ids) > len(pending) || !slices.Equal(ids, pending[:len(ids)]) {
		return fmt.Errorf("%v is not the front of %v", ids, pending)
	}
	for _, id := range ids {
		a.remove(id, chat.Delivered)
	}
	a.open[e.Agent], a.reading[e.Agent] = e.Payload.Turn, ids
	return nil
}

func (a *audit) remove(id string, fate chat.MessagePhase) bool {
	for agent, ids := range a.pending {
		if i := slices.Index(ids, id); i >= 0 {
			a.pending[agent], a.fates[id] = slices.Concat(ids[:i], ids[i+1:]), fate
			return true
		}
	}
	return false
}

func encode[T any](t *testing.T, v *T) string {
	t.Helper()
	encoded, err := json.Marshal(v)
	if err != nil {
		t.Fatal(err)
	}
	return string(encoded)
}

func decode[T any](t *testing.T, encoded string) *T {
	t.Helper()
	v := new(T)
	if err := json.Unmarshal([]byte(encoded), v); err != nil {
		t.Fatal(err)
	}
	return v
}
