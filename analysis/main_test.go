package analysis

import (
	"testing"
	"time"

	"go.uber.org/goleak"
)

func TestMain(m *testing.M) {
	explainingTime = time.Minute // so that no explanation depends on how busy the machine is
	goleak.VerifyTestMain(m)
}
