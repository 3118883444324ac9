package testdb

import (
	"context"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"testing"
	"time"
)

// Browse opens the page inspector in Chromium, and returns its HTML once it has
// loaded. The inspector finds the page under test at the address "report".
func Browse(t *testing.T, inspector, report string) string {
	t.Helper()
	browser, err := exec.LookPath("chromium")
	if err != nil {
		Missing(t, "chromium is not on PATH")
	}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		_, _ = io.WriteString(w, map[string]string{"/": inspector, "/report": report}[r.URL.Path])
	}))
	defer server.Close()

	args := []string{
		"--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-background-networking",
		"--disable-component-update", "--disable-sync", "--user-data-dir=" + t.TempDir(), "--dump-dom",
	}
	if os.Geteuid() == 0 { // Chromium refuses to start its sandbox as root
		args = append(args, "--no-sandbox")
	}
	ctx, cancel := context.WithTimeout(t.Context(), 3*time.Minute)
	defer cancel()
	dom, err := exec.CommandContext(ctx, browser, append(args, server.URL)...).Output() //nolint:gosec // our own arguments
	if err != nil {
		t.Fatal(err)
	}
	return string(dom)
}
