package main

import (
	"bytes"
	"os"
	"testing"

	"github.com/stretchr/testify/require"

	"kafka_txn_exporter/internal/exportertest"
)

// One kmsg.Key in a field or a method's signature links them all, and the binary's pages are most of the resident memory.
func TestUnusedMessagesAreNotLinked(t *testing.T) {
	t.Parallel()
	binary, err := os.ReadFile(exportertest.Binary(t))
	require.NoError(t, err)
	require.True(t, bytes.Contains(binary, []byte("kmsg.(*MetadataRequest).")))
	require.False(t, bytes.Contains(binary, []byte("kmsg.(*ProduceRequest).")))
}
