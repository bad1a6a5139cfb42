package chat

import (
	"go/ast"
	"go/parser"
	"go/token"
	"path/filepath"
	"slices"
	"testing"
)

// Code outside this module cannot import the rules, so it can only name what is repeated here.
func TestVocabularyHasEveryConstantOfItsTypes(t *testing.T) {
	types, have := declarations(t, "vocabulary.go")
	_, want := declarations(t, "../../internal/conversation/*.go")
	for name, itsType := range want {
		if _, ok := have[name]; !ok && ast.IsExported(name) && slices.Contains(types, itsType) {
			t.Errorf("vocabulary.go lacks the %s %s", itsType, name)
		}
	}
}

// declarations returns the types in some files, and the type of each constant.
func declarations(t *testing.T, glob string) (types []string, constants map[string]string) {
	paths, _ := filepath.Glob(glob)
	if len(paths) == 0 {
		t.Fatalf("no file matches %s", glob)
	}
	constants = map[string]string{}
	for _, path := range paths {
		file, err := parser.ParseFile(token.NewFileSet(), path, nil, 0)
		if err != nil {
			t.Fatal(err)
		}
		for node := range ast.Preorder(file) {
			switch spec := node.(type) {
			case *ast.TypeSpec:
				types = append(types, spec.Name.Name)
			case *ast.ValueSpec:
				constants[spec.Names[0].Name] = ""
				if named, ok := spec.Type.(*ast.Ident); ok {
					constants[spec.Names[0].Name] = named.Name
				}
			}
		}
	}
	return types, constants
}
