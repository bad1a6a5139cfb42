package postgres

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"

	"parley.dev/parley/internal/localstack/process"
	"parley.dev/parley/internal/localstack/tool"
)

func (s *Server) makeDir() (err error) {
	if !s.temporary {
		if s.dir, err = filepath.Abs(s.dir); err != nil {
			return err
		}
		return os.MkdirAll(s.dir, 0o755)
	}
	if s.dir, err = os.MkdirTemp("", "parley-postgres-"); err != nil {
		return err
	}
	return os.Chmod(s.dir, 0o711)
}

// initialize returns the data directory, running initdb the first time.
func (s *Server) initialize(ctx context.Context) (string, error) {
	home, err := makeHome(s.dir)
	if err != nil {
		return "", err
	}
	data, passwordFile := filepath.Join(home, "data"), filepath.Join(home, "password")
	if _, err := os.Stat(data); errors.Is(err, fs.ErrNotExist) {
		if err := initdb(ctx, data, passwordFile); err != nil {
			return "", err
		}
	}
	password, err := os.ReadFile(passwordFile)
	s.password = string(password)
	return data, err
}

// makeHome returns a directory that the server's user owns and can reach. That is dir/postgres,
// unless the caller is root and dir is closed to others: then dir/postgres links to one in /var/tmp.
func makeHome(dir string) (string, error) {
	link := filepath.Join(dir, "postgres")
	if home, err := filepath.EvalSymlinks(link); err == nil {
		return home, nil
	}
	if process.Unprivileged() == nil || process.Reachable(dir) {
		return link, errors.Join(os.Mkdir(link, 0o700), handOver(link))
	}
	home, err := os.MkdirTemp("/var/tmp", "parley-postgres-data-")
	if err != nil {
		return "", err
	}
	_ = os.Remove(link) // it dangles if /var/tmp was cleaned
	return home, errors.Join(handOver(home), os.Symlink(home, link))
}

// Remove deletes the data of a stopped server that was started in dir, wherever that data is kept.
func Remove(dir string) error {
	home, err := filepath.EvalSymlinks(filepath.Join(dir, "postgres"))
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	if err != nil {
		return err
	}
	return os.RemoveAll(home)
}

func initdb(ctx context.Context, data, passwordFile string) error {
	binary, err := tool.Path("initdb")
	if err != nil {
		return err
	}
	// The cluster is built beside its final name, so that an interrupted initdb is simply run again.
	partial := data + ".partial"
	if err := errors.Join(os.RemoveAll(partial), os.WriteFile(passwordFile, []byte(rand.Text()), 0o600), handOver(passwordFile)); err != nil {
		return err
	}
	cmd := exec.CommandContext(ctx, binary, "--pgdata", partial, "--username", superuser, "--pwfile", passwordFile,
		"--auth", "scram-sha-256", "--encoding", "UTF8", "--locale", "C", "--no-sync")
	cmd.Dir = "/"
	cmd.Env = append(os.Environ(), "TZ=UTC")
	cmd.SysProcAttr = &syscall.SysProcAttr{Credential: process.Unprivileged()}
	if out, err := cmd.CombinedOutput(); err != nil {
		return fmt.Errorf("running %s: %w\n%s", binary, err, out)
	}
	return os.Rename(partial, data)
}

func handOver(path string) error {
	user := process.Unprivileged()
	if user == nil {
		return nil
	}
	return os.Chown(path, int(user.Uid), int(user.Gid))
}
