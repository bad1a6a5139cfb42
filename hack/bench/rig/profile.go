package rig

import (
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"net/http"
	"os"
	"path/filepath"
	"time"

	"golang.org/x/sync/errgroup"
)

// Profile calls during. If profiles were asked for, it also saves the manager's CPU profile of the
// first d of that, in whole seconds, and its heap at the end.
func (p *Parley) Profile(ctx context.Context, name string, d time.Duration, during func() error) error {
	if p.pprof == "" {
		return during()
	}
	var cpu errgroup.Group
	cpu.Go(func() error {
		return p.saveProfile(ctx, fmt.Sprint("profile?seconds=", math.Ceil(d.Seconds())), name+".cpu.pprof")
	})
	return errors.Join(during(), cpu.Wait(), p.saveProfile(ctx, "heap", name+".heap.pprof"))
}

func (p *Parley) saveProfile(ctx context.Context, path, file string) error {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, "http://"+p.pprof+"/debug/pprof/"+path, nil)
	if err != nil {
		return err
	}
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return fmt.Errorf("profiling the manager: %w", err)
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return fmt.Errorf("profiling the manager: %s", response.Status)
	}
	profile, err := io.ReadAll(response.Body)
	dir := p.rig.path("profiles")
	return errors.Join(err, os.MkdirAll(dir, 0o755), os.WriteFile(filepath.Join(dir, file), profile, 0o600))
}
