package main

import (
	"cmp"
	"context"
	"net"
	"os"
	"strings"

	"github.com/urfave/cli/v2"

	"outl/mcpsrv"
	"outl/node"
)

func httpFlag() cli.Flag {
	return &cli.StringFlag{Name: "http", Usage: "Serve MCP over HTTP at `ADDR`, such as 127.0.0.1:3000, to clients with a grant"}
}

// clientFlags limit the MCP clients that connect over HTTP.
func clientFlags() []cli.Flag {
	return []cli.Flag{
		&cli.IntFlag{Name: "rate-limit", Usage: "Allow each grant `N` requests a second", Value: mcpsrv.DefaultRate, Action: func(_ *cli.Context, rate int) error {
			if rate < 1 {
				return usageError{problem: "--rate-limit must be at least 1"}
			}
			return nil
		}},
		&cli.StringSliceFlag{Name: "allow-origin", Usage: "Let an MCP client that runs in a web page at `URL` connect"},
	}
}

const needsHTTP = "applies only to MCP clients that connect by URL, and needs --http"

// addressFromEnv reads mcp-outline's variables. It returns "" for stdio.
func addressFromEnv() string {
	if transport := strings.ToLower(os.Getenv("MCP_TRANSPORT")); transport != "sse" && transport != "streamable-http" {
		return ""
	}
	return net.JoinHostPort(cmp.Or(os.Getenv("MCP_HOST"), "127.0.0.1"), cmp.Or(os.Getenv("MCP_PORT"), "3000"))
}

func (s *session) serveOnlyHTTP(addr string) error {
	if s.cli.IsSet("scope") {
		return usageError{s.path, `--scope is for stdio; over HTTP, give each client its own with "outl access create NAME --scope PAGE"`}
	}
	if _, err := s.workspace(); err != nil {
		return err
	}
	return s.reside(func(ctx context.Context, client *node.Client) error { return s.serveHTTP(ctx, client, addr) })
}

func (s *session) serveHTTP(ctx context.Context, client *node.Client, addr string) error {
	server, err := mcpsrv.NewHTTP(s.mcpOptions(client), s.cli.Int("rate-limit"))
	if err != nil {
		return err
	}
	l, err := s.listen(ctx, addr, s.cli.StringSlice("allow-origin")...)
	if err != nil {
		return err
	}
	s.errOut.Printf("outl: MCP is at %s/mcp (listening on %s)\n", l.URL, l.Addr())
	return server.Serve(ctx, l)
}
