package main

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"sync/atomic"

	"github.com/jackc/pgx/v5"

	"parley.dev/parley/hack/localstack/postgres"
)

const databaseName = "parley"

// A database is a primary with a synchronous standby. Each replica reaches it by a proxy of its own,
// so that one can be cut off. Faults on its servers come one at a time.
type database struct {
	dir     string
	primary atomic.Pointer[node]
	standby *postgres.Standby
	proxies []*postgres.Proxy
	// servers counts those started so far. The newest is the standby.
	servers int
}

// A node is a server and the directory of its data and log.
type node struct {
	*postgres.Server
	dir string
}

func startDatabase(ctx context.Context, dir string) (*database, error) {
	d := &database{dir: dir}
	if err := d.open(ctx); err != nil {
		return nil, errors.Join(err, d.close())
	}
	return d, nil
}

func (d *database) open(ctx context.Context) error {
	d.servers++
	server, err := postgres.Start(ctx, postgres.Options{Dir: d.newestDir(), Fsync: true})
	if err != nil {
		return err
	}
	d.primary.Store(&node{server, d.newestDir()})
	if _, err := server.Database(ctx, databaseName); err != nil {
		return err
	}
	if err := d.exec(ctx, skewedClock); err != nil {
		return fmt.Errorf("making the replicas' clocks: %w", err)
	}
	for range maxReplicas {
		proxy, err := postgres.NewProxy(ctx, server)
		if err != nil {
			return err
		}
		d.proxies = append(d.proxies, proxy)
	}
	return d.addStandby(ctx)
}

func (d *database) newestDir() string {
	return filepath.Join(d.dir, fmt.Sprint("postgres-", d.servers))
}

func (d *database) addStandby(ctx context.Context) (err error) {
	d.servers++
	d.standby, err = d.primary.Load().NewStandby(ctx, postgres.StandbyOptions{Dir: d.newestDir(), Synchronous: true})
	return err
}

// url is a replica's own way to the database, and its own clock there.
func (d *database) url(replica int) string {
	return d.proxies[replica].URL(databaseName) + clockParameters(managers[replica])
}

// promote crashes the primary and puts the standby in its place. That commits alone until addStandby.
func (d *database) promote(ctx context.Context) error {
	old := d.primary.Load()
	if err := old.Crash(ctx); err != nil {
		return err
	}
	if err := d.standby.Promote(ctx); err != nil {
		return err
	}
	d.primary.Store(&node{d.standby.Server, d.newestDir()})
	for _, proxy := range d.proxies {
		proxy.PointAt(d.standby.Server)
	}
	d.standby = nil
	return errors.Join(old.Close(), postgres.Remove(old.dir))
}

// connected runs do with a connection to the primary that no proxy stands in.
func (d *database) connected(ctx context.Context, do func(*pgx.Conn) error) error {
	conn, err := pgx.Connect(ctx, d.primary.Load().URL(databaseName))
	if err != nil {
		return err
	}
	defer conn.Close(ctx)
	return do(conn)
}

// runners lists who has the open turns.
func (d *database) runners(ctx context.Context) (runners []string, _ error) {
	err := d.connected(ctx, func(conn *pgx.Conn) error {
		return conn.QueryRow(ctx, `SELECT ARRAY(SELECT string_to_table(runners, ',') FROM parley.logs)`).Scan(&runners)
	})
	return runners, err
}

func (d *database) exec(ctx context.Context, sql string, args ...any) error {
	return d.connected(ctx, func(conn *pgx.Conn) error { return errOf(conn.Exec(ctx, sql, args...)) })
}

// close stops the servers, and keeps only the primary's data.
func (d *database) close() (err error) {
	for _, proxy := range d.proxies {
		proxy.Close()
	}
	if d.standby != nil {
		err = errors.Join(d.standby.Close(), postgres.Remove(d.newestDir()))
	}
	if primary := d.primary.Load(); primary != nil {
		err = errors.Join(err, primary.Close())
	}
	return err
}
