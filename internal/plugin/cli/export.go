package cli

import (
	"context"
	"io"
	"sync/atomic"

	"github.com/spf13/cobra"

	"parley.dev/parley/api/chat"
	"parley.dev/parley/internal/plugin/localfile"
)

func (p *plugin) exportCommand() *cobra.Command {
	var (
		after int64
		path  string
	)
	cmd := p.command("export SESSION", "Write a session's events as JSON Lines, with every text exact, and save its files",
		func(ctx context.Context, args []string) error { return p.export(ctx, p.log(args[0]), after, path) }, p.sessionNames)
	cmd.Long = cmd.Short + aboutRetained
	cmd.Example = "  kubectl parley export demo --files demo-files | gzip > demo.jsonl.gz"
	cmd.Flags().Int64Var(&after, "after", 0, "Start after this `seq`")
	cmd.Flags().StringVar(&path, "files", "", "Save the files that the events name in this `folder`, each as ID-NAME")
	cobra.CheckErr(cmd.MarkFlagDirname("files"))
	return cmd
}

func (p *plugin) export(ctx context.Context, log *chat.Log, after int64, path string) error {
	head, err := log.Page(ctx, after, 1)
	if err != nil {
		return err
	}
	var folder *localfile.Folder
	if path != "" {
		if folder, err = localfile.OpenFolder(path, false); err != nil {
			return usageError("opening the folder: %v", err)
		}
		defer folder.Close()
	}
	files := newFileList()
	last, err := p.copyEvents(ctx, log, after, head.Seq, func(w io.Writer, e *chat.Event) error {
		known := len(files.Items)
		// An event's files are saved before it is written, so that going on with --after misses none.
		if files.add(e); folder != nil {
			if err := exportFiles(ctx, log, files.Items[known:], folder); err != nil {
				return err
			}
		}
		return writeJSON(w, e, "")
	})
	switch {
	case err != nil && last > after:
		p.note("The export is cut short; --after %d writes the rest.", last)
	case err == nil && folder == nil && len(files.uploads()) > 0:
		p.note("The events name files, which --files FOLDER would save too.")
	}
	return err
}

// exportFiles skips a file that an earlier export saved, since an id always stands for the same bytes.
func exportFiles(ctx context.Context, log *chat.Log, files []namedFile, folder *localfile.Folder) error {
	for _, f := range files {
		if name := localfile.SafeName(f.ID + "-" + f.Name); f.ID != "" && !folder.Has(name) {
			if err := folder.Download(ctx, log, f.ID, name, new(atomic.Int64)); err != nil {
				return err
			}
		}
	}
	return nil
}
