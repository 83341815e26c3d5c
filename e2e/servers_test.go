package e2e

import (
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/rootline/rootline/internal/testenv"
)

func freePort(t testing.TB) string {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	defer listener.Close()
	return strconv.Itoa(listener.Addr().(*net.TCPAddr).Port)
}

// serve starts a server, and ends it with the test.
func serve(t *testing.T, cmd *exec.Cmd, stop os.Signal, ready func() bool) {
	var log strings.Builder
	cmd.Stdout, cmd.Stderr = &log, &log
	require.NoError(t, cmd.Start())
	t.Cleanup(func() {
		_ = cmd.Process.Signal(stop)
		if _ = cmd.Wait(); t.Failed() {
			t.Log(log.String())
		}
	})
	require.Eventually(t, ready, time.Minute, 50*time.Millisecond)
}

// postgres starts Debian's PostgreSQL, and returns the folder of its socket. It listens on a port too, if it is given one.
func postgres(t *testing.T, port ...string) string {
	found, _ := filepath.Glob("/usr/lib/postgresql/*/bin")
	if found == nil {
		testenv.Need(t, fmt.Errorf("the postgresql package is not installed"))
	}
	p, bin := public(t), found[0]+"/"
	host := ""
	if port != nil {
		p, host = p.with("PGPORT="+port[0]), "127.0.0.1"
	}
	out := finish(t, unprivileged(p.command(bin+"initdb", "--no-sync", "-U", "test", "-A", "trust", "data")))
	require.Zero(t, out.code, out.stderr)
	serve(t, unprivileged(p.command(bin+"postgres", "-D", "data", "-F", "-h", host, "-k", p.folder)), syscall.SIGQUIT, func() bool {
		return p.run(bin+"pg_isready", "-h", p.folder, "-U", "test").code == 0
	})
	return p.folder
}

// redis starts a server that saves nothing, and returns its socket.
func redis(t *testing.T) string {
	needProgram(t, "redis-server")
	p := public(t)
	socket := filepath.Join(p.folder, "socket")
	serve(t, p.command("redis-server", "--port", "0", "--unixsocket", socket, "--save", ""), syscall.SIGKILL, func() bool {
		connection, err := net.Dial("unix", socket)
		return err == nil && connection.Close() == nil
	})
	return socket
}

// mysql starts the MySQL server that is on PATH, and returns its socket.
func mysql(t *testing.T) string {
	needProgram(t, "mysqld")
	p := public(t)
	socket := filepath.Join(p.folder, "socket")
	server := []string{"mysqld", "--no-defaults", "--user=root", "--datadir=" + filepath.Join(p.folder, "data")}
	p.must(append(server, "--initialize-insecure")...)
	serve(t, p.command(append(server, "--skip-networking", "--mysqlx=OFF", "--socket="+socket)...), syscall.SIGKILL, func() bool {
		_, err := os.Stat(socket)
		return err == nil
	})
	return socket
}
