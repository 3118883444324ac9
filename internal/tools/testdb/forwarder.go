package testdb

import (
	"context"
	"io"
	"net"
	"net/url"
	"sync"
	"testing"
)

// A Forwarder passes TCP connections on to a server. A test can point it at
// another server, as a failover does with a DNS name, or make it fall silent,
// as a network that drops packets does.
type Forwarder struct {
	// Host is the host:port that clients connect to.
	Host string

	mu      sync.Mutex
	target  string
	flowing chan struct{}     // closed while traffic flows
	conns   map[net.Conn]bool // both ends of every open connection
}

// Forward listens on loopback until the test ends, and forwards to a host:port.
func Forward(tb testing.TB, target string) *Forwarder {
	tb.Helper()
	listener, err := new(net.ListenConfig).Listen(tb.Context(), "tcp", "127.0.0.1:0")
	if err != nil {
		tb.Fatal(err)
	}
	f := &Forwarder{Host: listener.Addr().String(), target: target, flowing: make(chan struct{}), conns: map[net.Conn]bool{}}
	close(f.flowing)
	tb.Cleanup(func() {
		_ = listener.Close()
		f.Drop()
		f.Resume()
	})
	go func() {
		for {
			client, err := listener.Accept()
			if err != nil {
				return
			}
			go f.serve(client)
		}
	}()
	return f
}

// WithHost returns a server's address, be it a URL or a host:port, with another host:port.
func WithHost(address, host string) string {
	u, err := url.Parse(address)
	if err != nil || u.Host == "" {
		return host
	}
	u.Host = host
	return u.String()
}

// Switch sends new connections to another host:port. Open ones stay where they are.
func (f *Forwarder) Switch(target string) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.target = target
}

// Refuse closes every connection, new ones too, as a proxy does whose server is down. Switch ends that.
func (f *Forwarder) Refuse() {
	f.Switch("")
	f.Drop()
}

// Drop closes every open connection. Traffic that Hold kept back is lost.
func (f *Forwarder) Drop() {
	f.mu.Lock()
	defer f.mu.Unlock()
	for conn := range f.conns {
		_ = conn.Close()
	}
}

// Hold keeps all traffic back, and tells neither side.
func (f *Forwarder) Hold() {
	f.mu.Lock()
	defer f.mu.Unlock()
	select {
	case <-f.flowing:
		f.flowing = make(chan struct{})
	default:
	}
}

// Resume delivers what Hold kept back, and lets traffic flow again.
func (f *Forwarder) Resume() {
	f.mu.Lock()
	defer f.mu.Unlock()
	select {
	case <-f.flowing:
	default:
		close(f.flowing)
	}
}

func (f *Forwarder) serve(client net.Conn) {
	f.mu.Lock()
	target := f.target
	f.mu.Unlock()
	if target == "" {
		_ = client.Close()
		return
	}
	server, err := new(net.Dialer).DialContext(context.Background(), "tcp", target)
	if err != nil {
		_ = client.Close()
		return
	}
	f.mu.Lock()
	f.conns[client], f.conns[server] = true, true
	f.mu.Unlock()
	go f.pass(client, server)
	f.pass(server, client)
}

// pass copies one direction of a connection, and then closes the receiving end.
func (f *Forwarder) pass(to, from net.Conn) {
	_, _ = io.Copy(heldWriter{f, to}, from)
	_ = to.Close()
	f.mu.Lock()
	defer f.mu.Unlock()
	delete(f.conns, to)
}

// A heldWriter waits while its forwarder holds traffic back.
type heldWriter struct {
	forwarder *Forwarder
	to        net.Conn
}

func (w heldWriter) Write(data []byte) (int, error) {
	w.forwarder.mu.Lock()
	flowing := w.forwarder.flowing
	w.forwarder.mu.Unlock()
	<-flowing
	return w.to.Write(data)
}
