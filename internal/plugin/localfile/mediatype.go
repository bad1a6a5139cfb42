package localfile

import (
	"cmp"
	"mime"
	"net/http"
	"path/filepath"
	"slices"
	"strings"
)

// sniffBytes is as much as http.DetectContentType looks at.
const sniffBytes = 512

const unknownType = "application/octet-stream"

// checkedTypes are those for which the server compares the bytes with what the upload claims.
var checkedTypes = []string{"image/png", "image/jpeg", "image/gif", "image/webp", "application/pdf"}

// textTypes are by extension, for common files that not every system's table has.
var textTypes = map[string]string{".md": "text/markdown", ".csv": "text/csv", ".yaml": "application/yaml", ".yml": "application/yaml"}

// mediaType goes by a file's first bytes, and by its extension where that says more: a .docx
// starts as any zip does, and a .csv as any text.
func mediaType(path string, head []byte) string {
	extension := strings.ToLower(filepath.Ext(path))
	named, _, _ := strings.Cut(cmp.Or(textTypes[extension], mime.TypeByExtension(extension)), ";")
	found, _, _ := strings.Cut(http.DetectContentType(head), ";")
	switch {
	case named == "" || slices.Contains(checkedTypes, found):
		return found
	case isText(named):
		// A text may happen to start as another format does, such as "BM" for a bitmap.
		if isText(found) || !slices.ContainsFunc(head, isBinary) {
			return named
		}
	case found == unknownType, found == "application/zip" && !slices.Contains(checkedTypes, named):
		return named
	}
	return found
}

func isText(mediaType string) bool {
	format := strings.TrimPrefix(mediaType[strings.LastIndexAny(mediaType, "/+")+1:], "x-")
	return strings.HasPrefix(mediaType, "text/") || slices.Contains([]string{"json", "xml", "yaml", "toml", "javascript", "sql", "sh"}, format)
}

func isBinary(b byte) bool { return b < '\t' }
