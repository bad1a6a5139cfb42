package e2e_test

import (
	"bytes"
	"encoding/json"
	"io"
	"net/http"
	"regexp"
	"strconv"
	"strings"

	. "github.com/onsi/gomega"
	"k8s.io/kube-openapi/pkg/validation/spec"
	"k8s.io/kube-openapi/pkg/validation/strfmt"
	"k8s.io/kube-openapi/pkg/validation/validate"

	"parley.dev/parley/api/chat"
)

// An apiOperation is what the OpenAPI document says of one route.
type apiOperation struct {
	method, path string
	ID           string `json:"operationId"`
	Responses    map[string]struct {
		Content map[string]struct{ Schema json.RawMessage }
	}
}

type apiDocument struct {
	Paths      map[string]map[string]apiOperation
	Components struct{ Schemas map[string]json.RawMessage }
}

func readAPIDocument() (d apiDocument) {
	Expect(json.Unmarshal([]byte(chat.OpenAPI), &d)).To(Succeed())
	return d
}

func apiOperations() (all []apiOperation) {
	for path, methods := range readAPIDocument().Paths {
		for method, op := range methods {
			op.method, op.path = strings.ToUpper(method), path
			all = append(all, op)
		}
	}
	return all
}

// A documentChecker checks each answer that passes through it against the OpenAPI document.
type documentChecker struct {
	http.RoundTripper
	// succeeded has the ids of the operations that did.
	succeeded map[string]bool
}

func (c documentChecker) RoundTrip(req *http.Request) (*http.Response, error) {
	resp, err := c.RoundTripper.RoundTrip(req)
	if err != nil {
		return nil, err
	}
	body := must(io.ReadAll(resp.Body))
	Expect(resp.Body.Close()).To(Succeed())
	resp.Body = io.NopCloser(bytes.NewReader(body))

	var op apiOperation
	Expect(apiOperations()).To(ContainElement(Satisfy(func(op apiOperation) bool {
		path := regexp.MustCompile(`{\w+}`).ReplaceAllString(op.path, `[^/]+`)
		return op.method == req.Method && regexp.MustCompile("^"+path+"$").MatchString(req.URL.Path)
	}), &op))
	code := "default"
	if resp.StatusCode < http.StatusBadRequest {
		code, c.succeeded[op.ID] = strconv.Itoa(resp.StatusCode), true
	}
	Expect(op.Responses).To(HaveKey(code), op.ID)

	if _, isFile := op.Responses[code].Content["*/*"]; isFile {
		return resp, nil
	}
	var schema spec.Schema
	var answer any
	Expect(json.Unmarshal(readAPIDocument().inline(op.Responses[code].Content[resp.Header.Get("Content-Type")].Schema), &schema)).To(Succeed())
	Expect(json.Unmarshal(body, &answer)).To(Succeed())
	Expect(validate.AgainstSchema(&schema, answer, strfmt.Default)).To(Succeed(), "%s answered %s", op.ID, body)
	return resp, nil
}

var schemaReference = regexp.MustCompile(`{\s*"\$ref": "#/components/schemas/(\w+)"\s*}`)

// inline replaces references, which the validator does not follow, and allows no undocumented field.
func (d apiDocument) inline(schema []byte) []byte {
	return schemaReference.ReplaceAllFunc(schema, func(reference []byte) []byte {
		named := d.Components.Schemas[string(schemaReference.FindSubmatch(reference)[1])]
		return append([]byte(`{"additionalProperties": false,`), d.inline(named[1:])...)
	})
}
