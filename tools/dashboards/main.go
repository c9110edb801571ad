// Command dashboards writes the Grafana dashboards as JSON into a directory.
package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
)

var boards = []board{incident, review}

func main() {
	if err := run(os.Args[1:]); err != nil {
		fmt.Fprintln(os.Stderr, "dashboards:", err)
		os.Exit(1)
	}
}

func run(args []string) error {
	if len(args) != 1 {
		return errors.New("usage: dashboards DIRECTORY")
	}
	for _, b := range boards {
		if err := write(b, filepath.Join(args[0], b.uid+".json")); err != nil {
			return fmt.Errorf("%s: %w", b.uid, err)
		}
	}
	return nil
}

func write(b board, path string) error {
	model, err := b.build()
	if err != nil {
		return err
	}
	text, err := json.MarshalIndent(model, "", "  ")
	if err != nil {
		return err
	}
	return os.WriteFile(path, append(text, '\n'), 0o644)
}
