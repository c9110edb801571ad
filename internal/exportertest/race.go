//go:build race

package exportertest

const raceDetector = true
