package content

import (
	"encoding/json"
	"slices"
	"strings"

	"parley.dev/parley/api/chat"
)

// Response turns what a person typed into the response to a question. It is JSON, except that a
// string needs no quotes where the schema takes one. Whether it fits is for the server to say.
func Response(schema json.RawMessage, typed string) (json.RawMessage, error) {
	isJSON := json.Valid([]byte(typed))
	quoted := isJSON && strings.HasPrefix(strings.TrimSpace(typed), `"`)
	switch takes, only := takesString(schema, typed); {
	case only && !quoted, takes && !isJSON:
		return json.Marshal(typed)
	case !isJSON:
		return nil, chat.Refuse(chat.Invalid, "the response must be JSON, because the question does not ask for plain text")
	}
	return json.RawMessage(typed), nil
}

// takesString reports whether a schema takes strings, and whether typed can only be meant as one.
func takesString(schema json.RawMessage, typed string) (takes, only bool) {
	var s struct {
		Type json.RawMessage   `json:"type"`
		Enum []json.RawMessage `json:"enum"`
	}
	if json.Unmarshal(schema, &s) != nil {
		return false, false
	}
	for _, option := range s.Enum {
		var text string
		if option[0] == '"' && json.Unmarshal(option, &text) == nil {
			takes, only = true, only || text == typed
		}
	}
	var types []string
	_ = json.Unmarshal(s.Type, &types) // it is a list, or one name
	only = only || string(s.Type) == `"string"`
	return takes || only || slices.Contains(types, "string"), only
}
