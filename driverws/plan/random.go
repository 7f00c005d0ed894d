package plan

import (
	"crypto/sha256"
	"encoding/binary"
	"math"
	"math/bits"
	"math/rand/v2"
)

// A plan must not depend on the processor. On some processors Go fuses x*y + z into one instruction
// that rounds differently, unless the product is explicitly converted. So every such product in this
// package is wrapped in float64(). math.Log and math.Exp differ between processors in the last bit,
// so this file has its own versions.

// random draws from PCG, whose output is fixed by its definition.
type random struct{ pcg *rand.PCG }

// newRandom gives each purpose its own sequence, so that adding noise or a field
// leaves all other values as they were.
func newRandom(seed uint64, purpose ...string) random {
	b := binary.BigEndian.AppendUint64(nil, seed)
	for _, p := range purpose {
		b = appendSized(b, p)
	}
	sum := sha256.Sum256(b)
	return random{rand.NewPCG(binary.BigEndian.Uint64(sum[:]), binary.BigEndian.Uint64(sum[8:]))}
}

// unit returns a number in [0, 1).
func (r random) unit() float64 { return float64(float64(r.pcg.Uint64()>>11) / (1 << 53)) }

// upTo returns a number in [0, n].
func (r random) upTo(n uint64) uint64 {
	if n == math.MaxUint64 {
		return r.pcg.Uint64()
	}
	hi, _ := bits.Mul64(r.pcg.Uint64(), n+1)
	return hi
}

// exponential returns a gap with mean 1.
func (r random) exponential() float64 { return -log(1 - r.unit()) }

// weights holds running totals, from which pick draws an index.
type weights []float64

func newWeights(n int, weight func(i int) float64) weights {
	w, total := make(weights, n), 0.0
	for i := range w {
		total += weight(i)
		w[i] = total
	}
	return w
}

func (r random) pick(w weights) int {
	lo, hi := 0, len(w)-1
	if hi == 0 {
		return 0
	}
	x := r.unit() * w[hi]
	for lo < hi {
		if mid := (lo + hi) / 2; w[mid] > x {
			hi = mid
		} else {
			lo = mid + 1
		}
	}
	return lo
}

// log is the natural logarithm of a positive x, by the series of 2·artanh.
func log(x float64) float64 {
	m, e := math.Frexp(x)
	if m < math.Sqrt2/2 {
		m, e = m+m, e-1
	}
	z := (m - 1) / (m + 1)
	sum := 0.0
	for k := 17.0; k > 0; k -= 2 {
		sum = float64(sum*z*z) + 1/k
	}
	return float64(2*z*sum) + float64(float64(e)*math.Ln2)
}

// exp is e to the x, by Taylor's series around the nearest power of two.
func exp(x float64) float64 {
	e := math.Round(x / math.Ln2)
	r := x - float64(e*math.Ln2)
	sum := 1.0
	for k := 13.0; k > 0; k-- {
		sum = 1 + sum*r/k
	}
	return math.Ldexp(sum, int(e))
}
