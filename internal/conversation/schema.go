package conversation

import (
	"cmp"
	"encoding/json"
	"fmt"
	"reflect"
	"slices"
	"strings"

	"github.com/santhosh-tekuri/jsonschema/v6"

	"parley.dev/parley/api/chat"
)

// Limits on a responseSchema.
const (
	maxSchemaBytes = 16 << 10
	// maxSchemaValues bounds it with its references written out, and so the work of checking a response.
	maxSchemaValues = 4096
	// maxComparisons bounds that times the values of a response, since the validator keeps an error for each pair.
	maxComparisons = 100_000
)

// checkSchema returns a schema as it is stored, or nil for none.
func checkSchema(given json.RawMessage) (json.RawMessage, *chat.Refusal) {
	schema, r := compactJSON(given)
	switch {
	case r != nil:
		return nil, chat.Refuse(r.Reason, "responseSchema %s", r.Message)
	case schema == nil || string(schema) == "null":
		return nil, nil
	case len(schema) > maxSchemaBytes:
		return nil, chat.Refuse(chat.TooLarge, "responseSchema is %d bytes; the limit is %d KiB", len(schema), maxSchemaBytes>>10)
	}
	if _, _, err := compile(schema); err != nil {
		return nil, chat.Refuse(chat.Invalid, "responseSchema cannot be used: %s", oneLine(err.Error()))
	}
	return schema, nil
}

// fits refuses a response that a schema does not allow.
func fits(response, schema json.RawMessage) *chat.Refusal {
	var value any
	compiled, size, err := compile(schema)
	if err = cmp.Or(err, json.Unmarshal(response, &value)); err == nil {
		if room := maxComparisons / size; countValues(value) > room {
			return chat.Refuse(chat.TooLarge, "a response to this schema takes at most %d values", room)
		}
		err = compiled.Validate(value)
	}
	if err != nil {
		_, causes, _ := strings.Cut(err.Error(), "\n") // the first line names the schema
		return chat.Refuse(chat.Invalid, "the response does not fit its schema: %s", oneLine(cmp.Or(causes, err.Error())))
	}
	return nil
}

func countValues(value any) int {
	n := 1
	switch v := value.(type) {
	case []any:
		for _, item := range v {
			n += countValues(item)
		}
	case map[string]any:
		for _, member := range v {
			n += countValues(member)
		}
	}
	return n
}

func oneLine(text string) string {
	return strings.Join(strings.Fields(Clip(text, maxDetailBytes/2)), " ")
}

// compile also returns how many values the schema has, with its references written out.
func compile(schema json.RawMessage) (_ *jsonschema.Schema, size int, _ error) {
	const name = "parley:responseSchema"
	var root any // decoded with floats, since an exact 1e999999 would take long to compare
	if err := json.Unmarshal(schema, &root); err != nil {
		return nil, 0, err
	}
	room := maxSchemaValues
	if !expands(root, root, &room) {
		return nil, 0, fmt.Errorf(`each reference must be a $ref such as "#/$defs/name", and not to itself; written out, it takes at most %d values; and draft 4 is too old`, maxSchemaValues)
	}
	compiler := jsonschema.NewCompiler()
	compiler.UseLoader(jsonschema.SchemeURLLoader{}) // the default one reads files
	if err := compiler.AddResource(name, root); err != nil {
		return nil, 0, err
	}
	compiled, err := compiler.Compile(name)
	return compiled, maxSchemaValues - room, err
}

// expands reports whether a value of a schema, with its references written out, has no more values than there is room for.
func expands(value, root any, room *int) bool {
	if *room--; *room < 0 {
		return false
	}
	switch v := value.(type) {
	case []any:
		return !slices.ContainsFunc(v, func(item any) bool { return !expands(item, root, room) })
	case map[string]any:
		for key, member := range v {
			text, isText := member.(string)
			switch {
			case isText && key == "$ref":
				member = follow(text, root)
			case isText && (key == "$dynamicRef" || key == "$recursiveRef" || key == "$id" && !reflect.DeepEqual(value, root) || key == "$schema" && strings.Contains(text, "draft-04")):
				return false // these change what a reference means
			}
			if key == "$ref" && member == nil || !expands(member, root, room) {
				return false
			}
		}
	}
	return true
}

// follow returns what a reference such as #/$defs/name points to, or nil.
func follow(reference string, root any) any {
	pointer, local := strings.CutPrefix(reference, "#/")
	if !local || strings.ContainsAny(pointer, "%~") {
		return nil
	}
	for name := range strings.SplitSeq(pointer, "/") {
		object, _ := root.(map[string]any)
		root = object[name]
	}
	return root
}
