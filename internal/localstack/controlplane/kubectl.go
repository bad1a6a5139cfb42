package controlplane

import (
	"bytes"
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"parley.dev/parley/internal/localstack/tool"
)

// Command prepares kubectl to run as the user, from the top of the checkout.
func (u *User) Command(ctx context.Context, args ...string) (*exec.Cmd, error) {
	root, err := tool.Root()
	if err != nil {
		return nil, err
	}
	kubectl, err := tool.Path("kubectl")
	if err != nil {
		return nil, err
	}
	cmd := exec.CommandContext(ctx, kubectl, args...)
	cmd.Dir = root
	cmd.Env = append(os.Environ(),
		"KUBECONFIG="+u.Kubeconfig,
		"KUBECACHEDIR="+filepath.Join(u.clusterDir, "kubectl-cache"),
		"KUBERC=off",
		"PATH="+filepath.Join(u.clusterDir, "bin")+string(os.PathListSeparator)+os.Getenv("PATH"))
	return cmd, nil
}

// Kubectl runs kubectl as the user and returns its standard output. An error quotes its standard error.
func (u *User) Kubectl(ctx context.Context, args ...string) (string, error) {
	return u.KubectlWithInput(ctx, "", args...)
}

// Apply runs kubectl apply on YAML documents.
func (u *User) Apply(ctx context.Context, manifests string) (string, error) {
	return u.KubectlWithInput(ctx, manifests, "apply", "-f", "-")
}

// KubectlWithInput is Kubectl with text on standard input.
func (u *User) KubectlWithInput(ctx context.Context, input string, args ...string) (string, error) {
	cmd, err := u.Command(ctx, args...)
	if err != nil {
		return "", err
	}
	var stderr bytes.Buffer
	cmd.Stdin, cmd.Stderr = strings.NewReader(input), &stderr
	out, err := cmd.Output()
	if err != nil {
		return string(out), fmt.Errorf("kubectl %s: %w: %s", strings.Join(args, " "), err, bytes.TrimSpace(stderr.Bytes()))
	}
	return string(out), nil
}

// Link puts a program, such as a kubectl plugin, in the directory Dir/bin, which leads kubectl's PATH.
func (c *ControlPlane) Link(name, target string) error {
	if err := os.MkdirAll(c.path("bin"), 0o755); err != nil {
		return err
	}
	_ = os.Remove(c.path("bin", name))
	return os.Symlink(target, c.path("bin", name))
}
