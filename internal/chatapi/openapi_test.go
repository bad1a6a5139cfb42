package chatapi

import (
	"encoding"
	"encoding/json"
	"flag"
	"go/ast"
	"go/parser"
	"go/token"
	"net/http"
	"os"
	"path/filepath"
	"reflect"
	"regexp"
	"strconv"
	"strings"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"parley.dev/parley/api/chat"
)

var update = flag.Bool("update", false, "rewrite api/chat/openapi.json")

type object = map[string]any

var parameters = map[string]struct{ kind, description string }{
	"namespace":  {"string", "The session's namespace."},
	"name":       {"string", "The name of the Session or the AgentBackend or, under logs, the log's id."},
	"id":         {"string", "The id of the message, the handoff, the file or the run."},
	"file":       {"string", "The file's id."},
	"after":      {"integer", "Start after this seq or, in the list of logs, after this id."},
	"tail":       {"integer", "Start this many events before the end."},
	"before":     {"integer", "End before this seq. Unset, end with the newest entry."},
	"at":         {"integer", "The seq to look at. Unset, the newest."},
	"limit":      {"integer", "The most events or logs to cover, up to 1000. Unset, 100, or 1000 for a transcript."},
	"follow":     {"boolean", "Stream server-sent events. The header Last-Event-ID then replaces after and tail."},
	"logID":      {"string", "Refuse with LogReplaced unless the session still has this log."},
	"epoch":      {"integer", "Refuse with LogReplaced unless the database is still in this epoch."},
	"onBehalfOf": {"string", "The end user that an application speaks for."},
}

// The document is generated from the routes that the handler serves, so it cannot drift from them.
func TestOpenAPI(t *testing.T) {
	g := NewWithT(t)
	d := describer{schemas: object{}, comments: readComments(t, "../../api/chat")}
	paths := map[string]object{}
	for _, r := range routes {
		if paths[r.pattern()] == nil {
			paths[r.pattern()] = object{}
		}
		paths[r.pattern()][strings.ToLower(r.method)] = d.operation(r)
	}
	d.schema(reflect.TypeFor[chat.Delta]())
	document, err := json.MarshalIndent(object{
		"openapi":  "3.0.0",
		"info":     object{"title": "Parley chat API", "version": chat.Version},
		"paths":    paths,
		"security": []object{{"BearerToken": []string{}}},
		"components": object{
			"schemas": d.schemas,
			"securitySchemes": object{
				"BearerToken": object{"type": "http", "scheme": "bearer"},
				"RunToken":    object{"type": "apiKey", "in": "header", "name": chat.HeaderRunToken},
			},
		},
	}, "", " ")
	g.Expect(err).NotTo(HaveOccurred())
	document = append(document, '\n')

	if *update {
		g.Expect(os.WriteFile("../../api/chat/openapi.json", document, 0o644)).To(Succeed())
	} else if chat.OpenAPI != string(document) {
		t.Error("api/chat/openapi.json is out of date; run make generate")
	}
}

type describer struct {
	schemas object
	// comments are by "Type" and "Type.Field".
	comments map[string]string
}

func (d describer) operation(r route) object {
	content := func(t reflect.Type) object {
		if t == reflect.TypeFor[fileBytes]() {
			return object{"*/*": object{"schema": object{"type": "string", "format": "binary"}}}
		}
		return object{"application/json": object{"schema": d.schema(t)}}
	}
	answers := content(r.answer)
	var params []object
	for _, match := range regexp.MustCompile(`{(\w+)}`).FindAllStringSubmatch(r.pattern(), -1) {
		params = append(params, parameter(match[1], "path", parameters[match[1]].kind))
	}
	for _, name := range r.query {
		kind := parameters[name].kind
		if name == "after" && r.Verb == "list" {
			kind = "string"
		}
		if params = append(params, parameter(name, "query", kind)); name == "follow" {
			answers["text/event-stream"] = object{"schema": object{"type": "string",
				"description": "Each Event with its seq as id (SEQ.EPOCH after a rewind), and each Delta as an event named delta or reasoning."}}
		}
	}
	o := object{
		"operationId": r.id, "summary": r.summary, "parameters": params,
		"description": "Takes the verb " + r.Verb + " on " + strings.TrimSuffix(r.resource()+"/"+r.Subresource, "/") + ".",
		"responses": object{
			strconv.Itoa(r.status): object{"description": http.StatusText(r.status), "content": answers},
			"default":              object{"description": "An error, named in reason.", "content": content(reflect.TypeFor[metav1.Status]())},
		},
	}
	switch r.Subresource {
	case "runs":
		o["security"] = []object{{"RunToken": []string{}}}
		o["description"] = "Takes the run's token and, through the API server, the verb " + r.Verb + " on backends/runs."
	case "claims":
		o["responses"].(object)["204"] = object{"description": "No turn came in time."}
	}
	if r.body != nil {
		o["requestBody"] = object{"required": true, "content": content(r.body)}
		if fields, ok := d.schemas[r.body.Name()].(object); ok {
			fields["additionalProperties"] = false
		}
	}
	return o
}

func parameter(name, in, kind string) object {
	description := parameters[name].description
	if name == "name" && in == "query" {
		description = "The file's name."
	}
	return object{"name": name, "in": in, "required": in == "path", "description": description, "schema": object{"type": kind}}
}

func (d describer) schema(t reflect.Type) object {
	switch kind := t.Kind(); {
	case kind == reflect.Pointer:
		return d.schema(t.Elem())
	case t == reflect.TypeFor[json.RawMessage]():
		return object{"nullable": true, "x-kubernetes-preserve-unknown-fields": true} // any JSON
	case t == reflect.TypeFor[time.Time]():
		return object{"type": "string", "format": "date-time"}
	case kind == reflect.String, t.Implements(reflect.TypeFor[encoding.TextMarshaler]()):
		return object{"type": "string"}
	case kind == reflect.Bool:
		return object{"type": "boolean"}
	case kind == reflect.Float64:
		return object{"type": "number"}
	case kind == reflect.Slice:
		return object{"type": "array", "items": d.schema(t.Elem())}
	case kind == reflect.Map:
		return object{"type": "object", "additionalProperties": d.schema(t.Elem())}
	case kind != reflect.Struct:
		return object{"type": "integer", "format": "int64"}
	}
	if d.schemas[t.Name()] == nil {
		d.schemas[t.Name()] = object{} // in case it holds itself
		d.schemas[t.Name()] = d.structure(t)
	}
	return object{"$ref": "#/components/schemas/" + t.Name()}
}

func (d describer) structure(t reflect.Type) object {
	properties := object{}
	var required []string
	var add func(reflect.Type)
	add = func(t reflect.Type) {
		for field := range t.Fields() {
			switch name, options, _ := strings.Cut(field.Tag.Get("json"), ","); {
			case field.Anonymous && name == "":
				add(field.Type)
			case name != "-" && field.IsExported():
				properties[name] = d.described(d.schema(field.Type), t.Name()+"."+field.Name)
				if options == "" {
					required = append(required, name)
				}
			}
		}
	}
	add(t)
	s := object{"type": "object", "properties": properties}
	if required != nil {
		s["required"] = required
	}
	return d.described(s, t.Name())
}

func (d describer) described(schema object, name string) object {
	if d.comments[name] == "" {
		return schema
	}
	if schema["$ref"] != nil { // which may have nothing beside it
		schema = object{"allOf": []object{schema}}
	}
	schema["description"] = d.comments[name]
	return schema
}

func readComments(t *testing.T, dirs ...string) map[string]string {
	comments := map[string]string{}
	note := func(name string, doc *ast.CommentGroup) {
		comments[name] = strings.Join(strings.Fields(doc.Text()), " ")
	}
	for _, dir := range dirs {
		paths, _ := filepath.Glob(dir + "/*.go")
		for _, path := range paths {
			if strings.HasSuffix(path, "_test.go") {
				continue
			}
			file, err := parser.ParseFile(token.NewFileSet(), path, nil, parser.ParseComments)
			NewWithT(t).Expect(err).NotTo(HaveOccurred())
			for _, declaration := range file.Decls {
				group, ok := declaration.(*ast.GenDecl)
				if !ok || group.Tok != token.TYPE {
					continue
				}
				spec := group.Specs[0].(*ast.TypeSpec)
				if structure, ok := spec.Type.(*ast.StructType); ok {
					note(spec.Name.Name, group.Doc)
					for _, field := range structure.Fields.List {
						for _, name := range field.Names {
							note(spec.Name.Name+"."+name.Name, field.Doc)
						}
					}
				}
			}
		}
	}
	return comments
}
