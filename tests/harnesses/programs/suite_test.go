// Each benchmark reports a time of its own choosing. SLOW scales one of them, and CRASH makes one panic.
package suite

import (
	"os"
	"strconv"
	"testing"
	"time"
)

func takes(b *testing.B, name string, nanoseconds float64) {
	if log, err := os.OpenFile(os.Getenv("LOG"), os.O_APPEND|os.O_CREATE|os.O_WRONLY, 0o600); err == nil {
		log.WriteString(name + "\n")
		log.Close()
	}
	time.Sleep(time.Duration(b.N) * 5 * time.Millisecond)
	b.ReportMetric(nanoseconds, "ns/op")
}

func BenchmarkSum(b *testing.B) {
	slow, err := strconv.ParseFloat(os.Getenv("SLOW"), 64)
	if err != nil {
		slow = 1
	}
	b.Run("a[i] + (b", func(b *testing.B) { takes(b, "odd", 2000*slow) })
	b.Run("size=1", func(b *testing.B) { takes(b, "1", 1000) })
	b.Run("size=10", func(b *testing.B) { takes(b, "10", 10000) })
}

func BenchmarkFragile(b *testing.B) {
	if os.Getenv("CRASH") != "" {
		panic("broken")
	}
	takes(b, "fragile", 3000)
}

func BenchmarkSumAll(b *testing.B) { takes(b, "all", 4000) }

func TestNeverRun(t *testing.T) { t.Fatal("a test ran") }
