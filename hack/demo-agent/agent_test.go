package main

import (
	"net/http"
	"net/http/httptest"
	"strconv"
	"strings"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	standardwebhooks "github.com/standard-webhooks/standard-webhooks/libraries/go"
)

func TestAgent(t *testing.T) {
	for name, c := range map[string]struct {
		key, request string
		status       int
		ending       string
	}{
		"repeats one message": {"right", `{"text": "hi"}`, http.StatusOK, `{"delta":"hi"}` + "\n" + `{"text":"You said: hi"}`},
		"lists several":       {"right", `{"messages": [{"text": "a"}, {"text": "b"}]}`, http.StatusOK, `in one turn: a, b"}`},
		"is as slow as asked": {"right", `{"text": "slow 1ms"}`, http.StatusOK, `I am done."}`},
		"asks for approval":   {"right", `{"text": "approve it"}`, http.StatusOK, `"approvals":[{"summary":"approve it"}]}`},
		"accepts a denial":    {"right", `{"text": "approve it", "decisions": [{"by": "ana"}]}`, http.StatusOK, `as ana denied it."}`},
		"asks a question":     {"right", `{"text": "ask"}`, http.StatusOK, `"responseSchema":{"enum":["red","green","blue"]}}]}`},
		"hears the answer":    {"right", `{"text": "ask", "decisions": [{"by": "ana", "response": 7}]}`, http.StatusOK, `"ana answered 7."}`},
		"takes steps": {"right", `{"text": "research x", "nextStep": 3}`, http.StatusOK, `{"step":4,"parts":[{"type":"tool-result","callId":"call-3","output":{"results":["All about x"]}}]}
{"delta":"You "}
{"delta":"said: "}
{"delta":"research "}
{"delta":"x"}
{"text":"You said: research x"}`},
		"fetches no link":       {"right", `{"text": "hi", "messages": [{"parts": [{"type": "file", "url": "s3://a/b"}]}]}`, http.StatusOK, `{"text":"You said: hi"}`},
		"refuses the wrong key": {"wrong", `{"text": "hi"}`, http.StatusUnauthorized, standardwebhooks.ErrNoMatchingSignature.Error()},
	} {
		t.Run(name, func(t *testing.T) {
			g := NewWithT(t)
			webhook := func(key string) *standardwebhooks.Webhook {
				w, err := standardwebhooks.NewWebhookRaw([]byte(key))
				g.Expect(err).NotTo(HaveOccurred())
				return w
			}
			now := time.Now()
			signature, err := webhook(c.key).Sign("id", now, []byte(c.request))
			g.Expect(err).NotTo(HaveOccurred())
			request := httptest.NewRequest(http.MethodPost, "/turn", strings.NewReader(c.request))
			request.Header.Set(standardwebhooks.HeaderWebhookID, "id")
			request.Header.Set(standardwebhooks.HeaderWebhookTimestamp, strconv.FormatInt(now.Unix(), 10))
			request.Header.Set(standardwebhooks.HeaderWebhookSignature, signature)

			response := httptest.NewRecorder()
			(&agent{verifier: webhook("right")}).handler().ServeHTTP(response, request)
			g.Expect(response.Code).To(Equal(c.status))
			g.Expect(response.Body.String()).To(HaveSuffix(c.ending + "\n"))
		})
	}
}
