package main

import (
	"log/slog"
	"os"

	"github.com/go-kit/log"
	"github.com/go-kit/log/level"
	sloggokit "github.com/tjhop/slog-gokit"
)

// loggers are two faces of one log: exporter-toolkit wants slog.
type loggers struct {
	kit  log.Logger
	slog *slog.Logger
}

func newLoggers(format, least string) loggers {
	encode := log.NewLogfmtLogger
	if format == "json" {
		encode = log.NewJSONLogger
	}
	out := level.NewFilter(encode(log.NewSyncWriter(os.Stderr)), level.Allow(level.ParseDefault(least, level.InfoValue())))
	return loggers{
		kit:  log.With(out, slog.TimeKey, log.DefaultTimestampUTC),
		slog: slog.New(sloggokit.NewGoKitHandler(out, slog.LevelDebug)),
	}
}
