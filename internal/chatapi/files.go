package chatapi

import (
	"errors"
	"io"
	"mime"
	"net/http"
	"os"
	"reflect"
	"strconv"
	"time"

	"parley.dev/parley/api/chat"
	"parley.dev/parley/internal/files"
	"parley.dev/parley/internal/service"
)

// stallTimeout ends an upload or a download that makes no progress.
const stallTimeout = 30 * time.Second

// fileBytes stands for a body or an answer that is a file, in the types that an operation keeps.
type fileBytes []byte

// withUpload makes an operation of a use case whose input is the request's body, as a file.
func withUpload(u service.UseCase[service.NewFile, chat.File]) operation {
	o := with(u, func(q *request) (service.NewFile, error) {
		if encoding := q.r.Header.Get("Content-Encoding"); encoding != "" && encoding != "identity" {
			return service.NewFile{}, chat.Refuse(chat.Invalid, "send the file as it is, with no Content-Encoding")
		}
		return service.NewFile{
			Name: q.query.values.Get("name"), MediaType: q.r.Header.Get("Content-Type"), Size: q.r.ContentLength, Content: uploadBody{q},
		}, nil
	})
	o.body = reflect.TypeFor[fileBytes]()
	return o
}

// An uploadBody gives each read its own deadline, and says why one failed.
type uploadBody struct{ *request }

func (b uploadBody) Read(p []byte) (int, error) {
	_ = http.NewResponseController(b.w).SetReadDeadline(time.Now().Add(stallTimeout))
	n, err := b.r.Body.Read(p)
	switch {
	case err == nil:
	case errors.Is(err, io.EOF):
		b.bodyRead = true
	case errors.Is(err, os.ErrDeadlineExceeded):
		err = chat.Refuse(chat.RequestTimeout, "no more of the file arrived for %s, so none of it was stored", stallTimeout)
	default:
		err = chat.Refuse(chat.Invalid, "the file was cut short, so none of it was stored")
	}
	return n, err
}

// withDownload makes an operation of a use case whose answer is a file.
func withDownload[In any](u service.UseCase[In, files.Reader], input func(*request) (In, error)) operation {
	o := with(u, input)
	o.answer, o.serve = reflect.TypeFor[fileBytes](), func(q *request) (any, error) {
		return nil, q.download(q.do(u, input))
	}
	return o
}

// signedFile serves agents, which have no credential but the URL. So it lies outside the aggregated API.
var signedFile = route{id: "getSignedFile", method: http.MethodGet, path: files.SignedPath + "{namespace}/{name}/{id}",
	serve: func(q *request) (any, error) {
		parameters := q.r.URL.Query()
		expires, _ := strconv.ParseInt(parameters.Get("expires"), 10, 64) // if it is no number, the signature does not fit
		return nil, q.download(q.call.DownloadSigned(q.ctx, files.Grant{
			Namespace: q.call.Namespace, LogID: q.call.Name, FileID: q.call.Item, Expires: expires, Signature: parameters.Get("signature"),
		}))
	},
}

// download answers with a file, in such a way that a browser saves it and runs none of it.
func (q *request) download(file *files.Reader, err error) error {
	if err != nil {
		return err
	}
	header := q.w.Header()
	header.Set("Content-Length", strconv.FormatInt(file.Size, 10))
	header.Set("Content-Disposition", mime.FormatMediaType("attachment", map[string]string{"filename": file.Name}))
	header.Set("Content-Security-Policy", "default-src 'none'; sandbox")
	q.begin(http.StatusOK, []string{file.MediaType})
	q.rest = func() {
		if q.r.Method == http.MethodHead {
			return
		}
		if _, err := io.Copy(downloadBody{q}, file); err != nil {
			panic(http.ErrAbortHandler) // so that no proxy passes on part of a file as all of it
		}
	}
	return nil
}

// A downloadBody gives each write its own deadline.
type downloadBody struct{ *request }

func (b downloadBody) Write(p []byte) (int, error) {
	_ = http.NewResponseController(b.w).SetWriteDeadline(time.Now().Add(stallTimeout))
	return b.w.Write(p)
}
