package chatapi

import (
	"bytes"
	"encoding/json"
	"net/http"
	"reflect"
	"strings"
	"testing"

	. "github.com/onsi/gomega"

	"parley.dev/parley/api/chat"
	"parley.dev/parley/internal/service"
)

var badBodies = map[string]string{
	``:                                       "must be a JSON object",
	`null`:                                   "must be a JSON object",
	`["a"]`:                                  "must be a JSON object",
	`{"text":"a"`:                            "unexpected EOF",
	`{"text":"a"} {}`:                        "after top-level value",
	`{"txt":"a"}`:                            `unknown field "txt"`,
	`{"Text":"a"}`:                           `unknown field "Text"`,
	`{"parts":[{"type":"text","txt":"a"}]}`:  `unknown field "parts/0/txt"`,
	`{"parts":{}}`:                           `within "/parts"`,
	`{"parts":[` + strings.Repeat("{},", 65): "more than 64 parts",
	`{"sender":"bob"}`:                       `unknown field "sender"`,
	`{"text":"a","text":"b"}`:                `duplicate object member name "text"`,
	`{"text":true}`:                          `boolean into Go string within "/text"`,
	"{\"text\":\"\xff\"}":                    "invalid UTF-8",
	`{"text":"\ud83d"}`:                      "surrogate",
	`{"text":"\ude00\ud83d"}`:                "surrogate",
	`{"text":"\ud83d\n\ude00"}`:              "surrogate",
	`{"text":"\\\ud83d\\ude00x"}`:            "surrogate",
}

var goodTexts = map[string]string{
	`a\u0000b`:     "a\x00b",
	`\ud83d\ude00`: "😀",
	`\\ud83d`:      `\ud83d`,
	`\ufffd\"\\`:   "\ufffd\"\\",
}

func TestDecode(t *testing.T) {
	g := NewWithT(t)
	for body, message := range badBodies {
		g.Expect(decode([]byte(body), new(chat.SendRequest))).To(MatchError(ContainSubstring(message)), body)
	}
	for escaped, text := range goodTexts {
		var r chat.SendRequest
		g.Expect(decode([]byte(`{"text":"`+escaped+`"}`), &r)).To(Succeed(), escaped)
		g.Expect(r.Text).To(Equal(text))
	}
}

// Every body is either refused briefly and by name, or means the same when it is written out again.
func FuzzDecode(f *testing.F) {
	for body := range badBodies {
		f.Add([]byte(body))
	}
	for escaped := range goodTexts {
		f.Add([]byte(`{"text":"` + escaped + `"}`))
	}
	f.Add([]byte(`{"agent":"po","approval":"approval-7","approved":false,"comment":"no"}`))
	f.Add([]byte(`{"agent":"po","turn":3}`))
	f.Add([]byte(`{"parts":[{"type":"file","fileId":"f"},{"type":"data","data":{"a": [1e9]}}],"metadata":{"k":null}}`))
	f.Add([]byte(`{"from":"po","to":"ux","summary":"s"}`))
	f.Add([]byte(`{"seq":4,"sender":{"name":"shop","onBehalfOf":"ana"}}`))

	f.Fuzz(func(t *testing.T, body []byte) {
		for _, r := range routes {
			if r.body == nil || r.body.Kind() != reflect.Struct {
				continue
			}
			got := reflect.New(r.body).Interface()
			if err := decode(body, got); err != nil {
				expectBriefRefusal(t, err)
				continue
			}
			again := reflect.New(r.body).Interface()
			written, _ := json.Marshal(got)
			err := decode(written, again)
			if rewritten, _ := json.Marshal(again); err != nil || !bytes.Equal(written, rewritten) {
				t.Fatalf("%s: %q gave %+v, and then %+v, %v", r.id, body, got, again, err)
			}
			if strings.Contains(string(written), "\ufffd") && !strings.Contains(strings.ToLower(string(body)), "fffd") &&
				!strings.Contains(string(body), "\ufffd") {
				t.Fatalf("%s: part of %q was replaced", r.id, body)
			}
		}
	})
}

func expectBriefRefusal(t *testing.T, err error) {
	t.Helper()
	if chat.ReasonOf(err) != chat.Invalid || len(err.Error()) > 8*maxQuoted {
		t.Fatalf("not a brief refusal: %v", err)
	}
}

func parseCursor(raw, lastEventID string) (_ service.Cursor, err error) {
	q := &request{r: &http.Request{Header: http.Header{"Last-Event-Id": {lastEventID}}}}
	if q.query, err = parseQuery(raw, routes[0].query); err != nil {
		return service.Cursor{}, err
	}
	return cursor(q)
}

var badCursors = map[string]string{
	"after=-1":                  "whole number",
	"after=":                    "whole number",
	"after=1e3":                 "whole number",
	"after=9223372036854775807": "whole number",
	"after=1&after=2":           "more than once",
	"afer=1":                    `unknown parameter "afer"`,
	"after=%zz":                 "encoded",
	"limit=0":                   "1 or more",
	"after=0&tail=1":            "together",
	"follow=yes":                "true or false",
	"follow=true&limit=5":       "no limit",
}

func TestCursor(t *testing.T) {
	g := NewWithT(t)
	for raw, message := range badCursors {
		_, err := parseCursor(raw, "")
		g.Expect(err).To(MatchError(ContainSubstring(message)), raw)
	}
	g.Expect(parseCursor("", "")).To(Equal(service.Cursor{Limit: chat.DefaultLimit}))
	g.Expect(parseCursor("after=7&limit=99999&timeout=32s", "")).To(Equal(service.Cursor{After: 7, Limit: chat.MaxLimit}))
	g.Expect(parseCursor("tail=500", "")).To(Equal(service.Cursor{Tail: new(int64(500)), Limit: 500}))
	g.Expect(parseCursor("follow=true&tail=5", "9")).To(Equal(service.Cursor{After: 9, Epoch: new(int64(0)), Limit: 5}))
	g.Expect(parseCursor("follow=true&epoch=1", "9.2")).To(Equal(service.Cursor{After: 9, Epoch: new(int64(2)), Limit: chat.DefaultLimit}))
	_, err := parseCursor("follow=true", "nine")
	g.Expect(err).To(MatchError(ContainSubstring("Last-Event-ID")))
}

func FuzzCursor(f *testing.F) {
	for raw := range badCursors {
		f.Add(raw, "")
	}
	f.Add("follow=true&tail=5&logID=x", "9")
	f.Fuzz(func(t *testing.T, raw, lastEventID string) {
		c, err := parseCursor(raw, lastEventID)
		if err != nil {
			expectBriefRefusal(t, err)
		} else if c.After < 0 || c.After+int64(c.Limit) < c.After || c.Limit > chat.MaxLimit {
			t.Fatalf("%q gave %+v", raw, c)
		}
	})
}
