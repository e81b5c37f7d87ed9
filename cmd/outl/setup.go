package main

import (
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/urfave/cli/v2"

	"outl/internal/hostconfig"
	"outl/internal/op"
	"outl/internal/service"
	"outl/internal/workspace"
)

func setupCommands() []command {
	return []command{
		{path: "", summary: "Show the workspace, today's journal, the peers and the next step.", run: showOverview},
		webLinkCommand(),
		{
			path: "mcp install", arguments: "HOST [-- FLAGS...]", example: "mcp install claude-desktop", run: installInHost,
			summary: fmt.Sprintf(`Add outl to an AI app's settings. HOST is one of %s. FLAGS are those of "outl mcp serve".`, strings.Join(hostconfig.Names(), ", ")),
			flags: func() []cli.Flag {
				return []cli.Flag{
					&cli.BoolFlag{Name: "print", Usage: "Show the entry, and change nothing", DisableDefaultText: true},
					&cli.StringFlag{Name: "config", Usage: "Edit `FILE`, not the app's usual one"},
				}
			},
		},
		{
			path: "service install", arguments: "[-- FLAGS...]", example: "service install --web", run: withService(installService),
			summary: `Run "outl serve" in the background, now and at every start. FLAGS are passed to it.`,
			flags:   func() []cli.Flag { return []cli.Flag{newWebFlag()} },
		},
		{
			path: "service uninstall", summary: "Stop and remove the service.", example: "service uninstall",
			run: withService(func(s *session, svc service.Service) (service.Status, error) { return svc.Uninstall(s.ctx) }),
		},
		{
			path: "service status", summary: "Show whether the service is installed and running.", example: "service status",
			run: withService(func(s *session, svc service.Service) (service.Status, error) { return svc.Status(s.ctx), nil }),
		},
	}
}

// present prints the result of a command that is no operation.
func (s *session) present(result op.Printable) {
	if s.json {
		s.printJSON(op.Wrap(op.MustMarshal(result), nil))
	} else {
		result.Print(s.out)
	}
}

// absolutePaths returns this program and its workspace, for an app that starts it with neither PATH nor folder.
func (s *session) absolutePaths() (binary, root string, err error) {
	w, err := s.workspace()
	if err != nil {
		return "", "", err
	}
	binary, err = os.Executable()
	return binary, w.Root, err
}

func installInHost(s *session) error {
	if !s.cli.Args().Present() {
		return usageError{s.path, "missing HOST: one of " + strings.Join(hostconfig.Names(), ", ")}
	}
	host, err := hostconfig.Find(s.cli.Args().First())
	if err != nil {
		return err
	}
	server := hostconfig.Server{Options: s.cli.Args().Tail()}
	if err := s.checkPassedOn(server.Options); err != nil {
		return err
	}
	path, err := hostFile(host, s.cli.String("config"))
	if err != nil {
		return err
	}
	if s.cli.Bool("print") {
		return printEntry(s, host, path, server)
	}
	if server.Binary, server.Workspace, err = s.absolutePaths(); err != nil {
		return err
	}
	out, err := host.Install(path, server)
	if err == nil {
		s.present(out)
	}
	return err
}

func (s *session) checkPassedOn(flags []string) error {
	if len(flags) > 0 && !looksLikeFlag(flags[0]) {
		return usageError{s.path, fmt.Sprintf("unexpected argument %q", flags[0])}
	}
	return nil
}

func hostFile(host hostconfig.Host, named string) (string, error) {
	if named != "" {
		return workspace.Expand(named)
	}
	home, err := workspace.Expand("~")
	return host.Path(hostconfig.ThisMachine(home)), err
}

func printEntry(s *session, host hostconfig.Host, path string, server hostconfig.Server) (err error) {
	if server.Workspace, _, err = workspace.Find(s.named); err != nil {
		return err
	}
	if server.Binary, err = os.Executable(); err != nil {
		return err
	}
	out, err := host.Preview(path, server)
	switch {
	case err != nil:
	case s.json:
		s.present(out)
	default:
		s.errOut.Printf("outl: this belongs in %s\n", path)
		s.out.Printf("%s", out.Entry)
	}
	return err
}

func withService(act func(*session, service.Service) (service.Status, error)) func(*session) error {
	return func(s *session) error {
		home, err := workspace.Expand("~")
		if err != nil {
			return err
		}
		svc, err := service.New(home)
		if err != nil {
			return err
		}
		status, err := act(s, svc)
		if err == nil {
			s.present(status)
		}
		return err
	}
}

func installService(s *session, svc service.Service) (service.Status, error) {
	flags := s.cli.Args().Slice()
	if err := s.checkPassedOn(flags); err != nil {
		return service.Status{}, err
	}
	binary, root, err := s.absolutePaths()
	if err != nil {
		return service.Status{}, err
	}
	if s.cli.IsSet(webFlagName) {
		flags = append(flags, "--"+webFlagName+"="+webAddress(s))
	}
	job := service.Job{Command: slices.Concat([]string{binary, "--workspace", root, "serve"}, flags)}
	for _, key := range []string{"OUTL_DEVICE_DIR", "OUTL_NETWORK", "XDG_CONFIG_HOME", "TZ"} {
		if value := os.Getenv(key); value != "" {
			job.Env = append(job.Env, key+"="+value)
		}
	}
	status, err := svc.Install(s.ctx, job)
	if err == nil && s.cli.IsSet(webFlagName) {
		s.errOut.Printf("outl: \"outl web link\" prints a sign-in link for the web app\n")
	}
	return status, err
}
