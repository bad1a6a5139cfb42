package conversation

import (
	"cmp"
	"mime"
	"slices"
	"strings"
	"time"

	"parley.dev/parley/api/chat"
)

// Limits on a log's files.
const (
	// MaxLogFileBytes bounds the files uploaded to one log. Each counts as at least MinFileBytes, which bounds their number.
	MaxLogFileBytes = 1 << 30
	MinFileBytes    = 64 << 10
	// UnnamedFileLife is how long a file is kept that no event names.
	UnnamedFileLife = 24 * time.Hour
)

const unknownType = "application/octet-stream"

// Upload asks whether a session takes a file. A file is not an event, so it records nothing.
type Upload struct{}

func (Upload) decide(d *Decision) *chat.Refusal { return d.State.takesConversation() }

// Refusals of an upload.
var (
	ErrFileTooLarge = chat.Refuse(chat.TooLarge, "a file takes at most %d MiB", chat.MaxFileBytes>>20)
	ErrTooManyFiles = chat.Refuse(chat.TooLarge, "a session's files take at most %d GiB together, where each counts as at least %d KiB",
		MaxLogFileBytes>>30, MinFileBytes>>10)
)

// NoSuchFile is the refusal for a file that a log cannot read.
func NoSuchFile(id string) *chat.Refusal {
	return chat.Refuse(chat.FileNotFound, "this session has no file %q; it may be another session's, or have been erased or gone unnamed for a day",
		Clip(id, maxLabelBytes))
}

// NewFile checks what an upload says of itself. Size is negative if it is not known.
func NewFile(name, mediaType string, size int64) (chat.File, *chat.Refusal) {
	name = strings.TrimSpace(name[strings.LastIndexAny(name, `/\`)+1:]) // whoever saves it must not be led to another folder
	if strings.Trim(name, ".") == "" {
		name = "file"
	}
	mediaType, r := ParseMediaType(cmp.Or(mediaType, unknownType)) // a browser gives none for a file that it does not know
	switch {
	case r != nil:
	case !isLabel(name):
		r = chat.Refuse(chat.Invalid, "a file's name takes at most %d bytes of UTF-8, with no control characters", maxLabelBytes)
	case strings.HasPrefix(mediaType, "multipart/form-data"), strings.HasPrefix(mediaType, "application/x-www-form-urlencoded"):
		r = chat.Refuse(chat.Invalid, "%s is the media type of a form; send the file's own bytes, with its own Content-Type", BaseType(mediaType))
	case size > chat.MaxFileBytes:
		r = ErrFileTooLarge
	}
	return chat.File{Name: name, MediaType: mediaType, Size: size}, r
}

// ParseMediaType reads a media type as people write it, and gives its usual form.
func ParseMediaType(typed string) (string, *chat.Refusal) {
	base, parameters, err := mime.ParseMediaType(typed)
	if err != nil || !strings.Contains(base, "/") || strings.Contains(base, "*") || len(typed) > maxLabelBytes {
		return "", chat.Refuse(chat.Invalid, "%q is not a media type such as image/png; %s fits any file", Clip(typed, 64), unknownType)
	}
	if base == "image/jpg" {
		base = "image/jpeg"
	}
	return mime.FormatMediaType(base, parameters), nil
}

// BaseType is a media type that [ParseMediaType] gave, without its parameters.
func BaseType(mediaType string) string {
	base, _, _ := strings.Cut(mediaType, ";")
	return base
}

// IsImageOrPDF reports whether models read files of a media type as they are.
func IsImageOrPDF(mediaType string) bool {
	return slices.Contains([]string{"image/png", "image/jpeg", "image/gif", "image/webp", "application/pdf"}, BaseType(mediaType))
}

// CheckLooks refuses an image or a PDF whose first bytes are those of another media type, since models would refuse it later.
func CheckLooks(f chat.File, looksLike string) *chat.Refusal {
	said, found := BaseType(f.MediaType), BaseType(looksLike)
	if IsImageOrPDF(said) && found != said && found != unknownType {
		return chat.Refuse(chat.Invalid, "the file's media type is given as %s, but its bytes are %s", said, found)
	}
	return nil
}

// fileIDs lists the uploads that a body names.
func (b Body) fileIDs() (ids []string) {
	for i := range b.Parts {
		if id := b.Parts[i].FileID; id != "" {
			ids = append(ids, id)
		}
	}
	return ids
}

// describeFile fills in a part from the upload that it names.
func describeFile(p *chat.Part, readable []chat.File) (size int64, _ *chat.Refusal) {
	i := slices.IndexFunc(readable, func(f chat.File) bool { return f.ID == p.FileID })
	if i < 0 {
		return 0, NoSuchFile(p.FileID)
	}
	f := readable[i]
	if said, _ := ParseMediaType(p.MediaType); p.MediaType != "" && BaseType(said) != BaseType(f.MediaType) {
		return 0, chat.Refuse(chat.Invalid, "the file %s has the media type %s, not %s", f.ID, f.MediaType, said)
	}
	p.Name, p.MediaType = cmp.Or(p.Name, f.Name), f.MediaType
	return f.Size, nil
}
