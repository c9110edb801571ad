package config

import (
	"log/slog"
	"os"

	"github.com/go-kit/log"
	"github.com/go-kit/log/level"
	sloggokit "github.com/tjhop/slog-gokit"
)

// Loggers are two faces of one log: exporter-toolkit wants slog.
type Loggers struct {
	Kit  log.Logger
	Slog *slog.Logger
}

func newLoggers(format, least string) Loggers {
	encode := log.NewLogfmtLogger
	if format == "json" {
		encode = log.NewJSONLogger
	}
	out := level.NewFilter(encode(log.NewSyncWriter(os.Stderr)), level.Allow(level.ParseDefault(least, level.InfoValue())))
	return Loggers{
		Kit:  log.With(out, slog.TimeKey, log.DefaultTimestampUTC),
		Slog: slog.New(sloggokit.NewGoKitHandler(out, slog.LevelDebug)),
	}
}
