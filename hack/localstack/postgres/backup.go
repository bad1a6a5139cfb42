package postgres

import (
	"context"
	"os/exec"

	"parley.dev/parley/hack/localstack/tool"
)

// Dump writes Parley's schema in the database at url to a file, as docs/backup.md does.
func Dump(ctx context.Context, url, file string) error {
	return runClient(ctx, "pg_dump", "--format=custom", "--schema=parley", "--file="+file, url)
}

// DumpText writes the same as SQL, in which bytes are hexadecimal.
func DumpText(ctx context.Context, url, file string) error {
	return runClient(ctx, "pg_dump", "--schema=parley", "--file="+file, url)
}

// Restore replaces Parley's schema in the database at url with a Dump, as docs/backup.md does.
func Restore(ctx context.Context, url, file string) error {
	return runClient(ctx, "pg_restore", "--clean", "--if-exists", "--no-owner", "--single-transaction", "--dbname="+url, file)
}

func runClient(ctx context.Context, program string, args ...string) error {
	binary, err := tool.Path(program)
	if err != nil {
		return err
	}
	return run(exec.CommandContext(ctx, binary, args...))
}
