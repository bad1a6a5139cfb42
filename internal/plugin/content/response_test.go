package content

import (
	"encoding/json"
	"testing"
)

func TestResponse(t *testing.T) {
	for _, c := range []struct{ schema, typed, want string }{
		{`{"type": "string"}`, `42`, `"42"`},
		{`{"type": "string"}`, `"quoted"`, `"quoted"`},
		{`{"type": "string"}`, ``, `""`},
		{`{"type": ["string", "null"]}`, `null`, `null`},
		{`{"type": ["string", "null"]}`, `some words`, `"some words"`},
		{`{"enum": ["card", "1", 2]}`, `card`, `"card"`},
		{`{"enum": ["card", "1", 2]}`, `1`, `"1"`},
		{`{"enum": ["card", "1", 2]}`, `2`, `2`},
		{`{"type": "object"}`, `{"a":1}`, `{"a":1}`},
		{`{"type": "object"}`, `words`, ``},
		{`true`, `7`, `7`},
	} {
		got, err := Response(json.RawMessage(c.schema), c.typed)
		if string(got) != c.want || (err != nil) != (c.want == "") {
			t.Errorf("Response(%s, %q) = %s, %v; want %s", c.schema, c.typed, got, err, c.want)
		}
	}
}
