package cli

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"path/filepath"
	"slices"
	"sync/atomic"

	"github.com/spf13/cobra"

	"parley.dev/parley/api/chat"
	"parley.dev/parley/internal/plugin/inert"
	"parley.dev/parley/internal/plugin/localfile"
	"parley.dev/parley/internal/plugin/wording"
)

// A namedFile is a file, and the first event that names it.
type namedFile struct {
	// ID is that of an upload. A file that is only linked has a URL.
	ID        string     `json:"id,omitempty"`
	URL       string     `json:"url,omitempty"`
	Name      string     `json:"name"`
	MediaType string     `json:"mediaType,omitempty"`
	Seq       int64      `json:"seq"`
	From      chat.Actor `json:"from"`
	// Path is where it was saved.
	Path string `json:"path,omitempty"`
}

// A fileList gathers the files that events name, each once.
type fileList struct {
	Items []namedFile `json:"items"`
	seen  map[string]bool
}

func newFileList() *fileList { return &fileList{Items: []namedFile{}, seen: map[string]bool{}} }

func (l *fileList) add(e *chat.Event) {
	for _, part := range e.Payload.Parts {
		if key := cmp.Or(part.FileID, part.URL); part.Type == chat.FilePart && !l.seen[key] {
			l.seen[key] = true
			l.Items = append(l.Items, namedFile{ID: part.FileID, URL: part.URL, Name: part.Name, MediaType: part.MediaType, Seq: e.Seq, From: e.Actor})
		}
	}
}

// uploads leaves out the files that are only linked, which nothing in Parley fetches.
func (l *fileList) uploads() []namedFile {
	return slices.DeleteFunc(slices.Clone(l.Items), func(f namedFile) bool { return f.ID == "" })
}

func (l *fileList) print(w io.Writer) {
	rows := table{{"SEQ", "FROM", "NAME", "TYPE", "ID"}}
	for _, f := range l.Items {
		rows.add(fmt.Sprint(f.Seq), f.From.String(), cmp.Or(f.Name, "-"), cmp.Or(f.MediaType, "-"), cmp.Or(f.ID, f.URL))
	}
	if len(l.Items) > 0 {
		rows.print(w)
	}
}

func (p *plugin) filesCommand() *cobra.Command {
	var (
		folder    string
		overwrite bool
	)
	cmd := p.sessionCommand("files SESSION [FILE]", "List or save a session's files: all, or those with this id or name",
		func(ctx context.Context, args []string) error {
			if overwrite && folder == "" {
				return usageError("--overwrite goes with --save")
			}
			log := p.log(args[0])
			files, err := p.findFiles(ctx, log, optional(args, 1))
			switch {
			case err != nil:
				return err
			case folder == "-":
				return p.writeFile(ctx, log, files.uploads())
			case len(files.Items) == 0:
				p.note("There are no files.")
			case folder != "":
				return p.saveFiles(ctx, log, files, folder, overwrite)
			}
			return p.show(files, files.print)
		})
	cmd.Long = cmd.Short + aboutRetained
	cmd.Example = `  kubectl parley files demo
  kubectl parley files demo report.pdf --save .
  kubectl parley files demo --save ./demo-files`
	cmd.ValidArgsFunction = p.completeArguments(p.sessionNames, p.fileIDs)
	cmd.Flags().StringVar(&folder, "save", "", "Save them in this `folder`, or write one to standard output for -")
	cmd.Flags().BoolVar(&overwrite, "overwrite", false, "Replace files of the same name in the folder")
	cobra.CheckErr(cmd.MarkFlagDirname("save"))
	return cmd
}

// findFiles reads a log for the files with an id or a name, or for all if that is empty.
func (p *plugin) findFiles(ctx context.Context, log *chat.Log, wanted string) (*fileList, error) {
	defer p.startProgress("Looking for files", 0).stop()
	files, err := filesIn(ctx, log)
	if err != nil || wanted == "" {
		return files, err
	}
	files.Items = slices.DeleteFunc(files.Items, func(f namedFile) bool { return f.ID != wanted && f.Name != wanted })
	if len(files.Items) == 0 {
		return nil, chat.Refuse(chat.FileNotFound, "no file has the id or name %q", wanted)
	}
	return files, nil
}

func filesIn(ctx context.Context, log *chat.Log) (*fileList, error) {
	files := newFileList()
	for e, err := range log.Events(ctx, 0) {
		if err != nil {
			return files, err
		}
		files.add(&e)
	}
	return files, nil
}

func (p *plugin) fileIDs(ctx context.Context, args []string) (found []cobra.Completion, _ error) {
	files, err := filesIn(ctx, p.log(args[0]))
	for _, f := range files.uploads() {
		found = append(found, cobra.CompletionWithDesc(f.ID, wording.Excerpt(f.Name, descriptionWidth)))
	}
	return found, err
}

func (p *plugin) writeFile(ctx context.Context, log *chat.Log, files []namedFile) error {
	switch {
	case len(files) != 1:
		return usageError("--save - writes one uploaded file, and %d could be meant; name one by its id", len(files))
	case isTerminal(p.Out):
		return usageError("a file's bytes could upset the terminal; pipe them to a program, or give --save a folder")
	}
	return localfile.Copy(ctx, log, files[0].ID, p.Out, new(atomic.Int64))
}

// saveFiles saves nothing if any of the names is taken.
func (p *plugin) saveFiles(ctx context.Context, log *chat.Log, files *fileList, path string, overwrite bool) error {
	folder, err := localfile.OpenFolder(path, overwrite)
	if err != nil {
		return usageError("opening the folder: %v", err)
	}
	defer folder.Close()
	uploads, names := files.uploads(), localfile.Names{}
	if linked := len(files.Items) - len(uploads); linked > 0 {
		p.note("Files that are only links are not fetched; there are %d.", linked)
	}
	for i := range uploads {
		name := names.Next(uploads[i].Name)
		if uploads[i].Path = filepath.Join(path, name); !overwrite && folder.Has(name) {
			return usageError("%s exists, so nothing was saved; choose another folder, or add --overwrite", uploads[i].Path)
		}
	}
	for _, f := range uploads {
		saving := p.startTransfer("Saving", f.Name, 0)
		err := folder.Download(ctx, log, f.ID, filepath.Base(f.Path), &saving.done)
		if saving.stop(); err != nil {
			return err
		}
		if p.format == "" {
			fmt.Fprintln(p.Out, inert.Line(f.Path))
		}
	}
	return p.show(fileList{Items: uploads}, func(io.Writer) {})
}
