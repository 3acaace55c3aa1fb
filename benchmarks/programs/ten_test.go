// Ten benchmarks. If the program's name ends in a digit, the benchmark of that number does 5% more work.
package ten

import (
	"bytes"
	"crypto/sha256"
	"hash/crc32"
	"math"
	"math/rand"
	"os"
	"sort"
	"strconv"
	"testing"
)

var sink int

func BenchmarkTen(b *testing.B) {
	slow := int(os.Args[0][len(os.Args[0])-1]) - '0'
	data, spare := rand.New(rand.NewSource(1)).Perm(4096), make([]int, 4096)
	text := append(bytes.Repeat([]byte("ab "), 1500), "needle"...)
	table := map[int]int{}
	for _, key := range data {
		table[key] = key
	}
	first := func(count int, term func(int) int) (sum int) {
		for _, x := range data[:count] {
			sum += term(x)
		}
		return
	}
	kernels := []func() int{
		func() int { return first(4096, func(x int) int { return x }) },
		func() int { return int(sha256.Sum256(text)[0]) },
		func() int { copy(spare, data[:128]); sort.Ints(spare[:128]); return spare[9] },
		func() int { return copy(spare, data) },
		func() int { return int(crc32.ChecksumIEEE(text)) },
		func() int { return first(512, func(key int) int { return table[key] }) },
		func() int { return first(512, func(x int) int { return int(math.Log(float64(x + 1))) }) },
		func() int { return first(256, func(x int) int { return len(strconv.Itoa(x)) }) },
		func() int { return len(bytes.Fields(text[:600])) },
		func() int { return bytes.Index(text, []byte("ab needle")) },
	}
	for number, kernel := range kernels {
		turns, kernel := 20, kernel
		if number == slow {
			turns = 21
		}
		b.Run("Kernel"+strconv.Itoa(number), func(b *testing.B) {
			for i := 0; i < b.N*turns; i++ {
				sink += kernel()
			}
		})
	}
}
