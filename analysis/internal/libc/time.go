package libc

import (
	"math"

	"heddle/analysis/internal/ir"
	"heddle/analysis/internal/machine"
)

// Time is virtual, and never decides which thread runs. One clock serves for all. It counts
// milliseconds, and moves when it is read and when a thread sleeps or times out.
var timeModels = []model{
	{"clock_gettime", func(r *runtime, c *machine.Call) { r.storeTime(c, 1, 1e6) }, scheduled | readsClock},
	{"timespec_get", func(r *runtime, c *machine.Call) { r.storeTime(c, 0, 1e6); c.Return(c.Arg(1)) }, scheduled | readsClock},
	{"gettimeofday", func(r *runtime, c *machine.Call) { r.storeTime(c, 0, 1e3) }, scheduled | readsClock},
	{"time", (*runtime).time, scheduled | readsClock},
	{"clock", func(_ *runtime, c *machine.Call) {
		if now, done := readClock(c); done {
			c.ReturnInt(int64(now) * 1000)
		}
	}, scheduled | readsClock},
	{"clock_getres", func(r *runtime, c *machine.Call) { r.storePair(c, 1, 0, 1e6) }, 0},
	{"difftime", func(_ *runtime, c *machine.Call) {
		c.Return(machine.Number(math.Float64bits(float64(c.Int(0) - c.Int(1)))))
	}, scheduled},
	{"sleep", func(r *runtime, c *machine.Call) { r.sleepFor(c, 1000, 1) }, scheduled},
	{"usleep", func(r *runtime, c *machine.Call) { r.sleepFor(c, 1, 1000) }, scheduled},
	{"nanosleep thrd_sleep", viaErrno(func(r *runtime, c *machine.Call) int { return r.sleepBy(c, c.Pointer(0), false) }), scheduled},
	{"clock_nanosleep", posix(func(r *runtime, c *machine.Call) int { return r.sleepBy(c, c.Pointer(2), c.Uint(1)&1 != 0) }), scheduled},
}

// startOfTime is the second at which every execution begins.
const startOfTime = 1_700_000_000

func lastArg(c *machine.Call) machine.Value { return c.Pointer(len(c.Site().Args) - 1) }

func readClock(c *machine.Call) (milliseconds uint32, done bool) {
	if !c.Visible(machine.Event{Kind: machine.Opaque}) {
		return 0, false
	}
	c.Machine().Notices.Assume("time is virtual: it passes only in sleeps, timeouts and readings of the clock")
	return moveClock(c, 1, false), true
}

// moveClock moves the clock on by some milliseconds, or else up to them.
func moveClock(c *machine.Call, milliseconds int64, absolute bool) uint32 {
	clock := processWord(c, clockWord)
	now := int64(clock.Peek())
	if !absolute {
		milliseconds += now
	}
	c.Tally(clock, uint32(min(max(milliseconds, now), math.MaxUint32)))
	return clock.Peek()
}

func (r *runtime) storePair(c *machine.Call, arg int, seconds, fraction uint64) {
	if size := r.pointerSize(); !isNull(c, c.Pointer(arg)) {
		c.Store(c.Pointer(arg), size, machine.Number(seconds))
		c.Store(element(c, arg, int(size)), size, machine.Number(fraction))
	}
}

func (r *runtime) storeTime(c *machine.Call, arg int, unitsPerMillisecond uint64) {
	if !r.keepsTime { // the reading only ever becomes a deadline
		c.Claim(c.Pointer(arg))
		r.storePair(c, arg, startOfTime, stillFraction(c))
	} else if now, done := readClock(c); done {
		r.storePair(c, arg, startOfTime+uint64(now/1000), uint64(now%1000)*unitsPerMillisecond)
	}
}

// stillFraction is the least or the greatest, so that a deadline's sum is tried with and without a carry.
func stillFraction(c *machine.Call) uint64 {
	c.Machine().Notices.Assume("the clock only makes deadlines, and is read at the very start or end of a second")
	chosen := control(c.Thread(), fractionWord)
	if chosen.Peek() == 0 {
		c.Poke(chosen, 1+999_999_999*uint32(c.Choose("whether the clock is read at the end of a second", 2)))
	}
	return uint64(chosen.Peek() - 1)
}

func (r *runtime) time(c *machine.Call) {
	now, done := readClock(c)
	seconds := machine.Number(startOfTime + uint64(now/1000))
	if c.Return(seconds); done && !isNull(c, c.Pointer(0)) {
		c.Store(c.Pointer(0), r.pointerSize(), seconds)
	}
}

// sleepFor sleeps for the first argument, times a ratio, in milliseconds.
func (r *runtime) sleepFor(c *machine.Call, numerator, denominator uint64) {
	if r.beginSleep(c) && r.keepsTime {
		moveClock(c, int64((c.Uint(0)*numerator+denominator-1)/denominator), false)
	}
}

func (r *runtime) sleepBy(c *machine.Call, time machine.Value, absolute bool) int {
	if !r.beginSleep(c) {
		return 0
	}
	if c.Claim(time); !r.validTime(c, time) {
		return errInvalid
	}
	r.advanceClock(c, time, absolute)
	return 0
}

// beginSleep is no event in a program that can neither tell the time nor cancel a thread.
func (r *runtime) beginSleep(c *machine.Call) bool {
	if r.cancelFlag(c) != 0 {
		return r.testCancel(c)
	}
	return !r.keepsTime || c.Visible(machine.Event{Kind: machine.Opaque})
}

func (r *runtime) nanoseconds(c *machine.Call, time machine.Value) machine.Value {
	return c.Load(c.Machine().Offset(time, int64(r.pointerSize())), r.pointerSize())
}

func (r *runtime) validTime(c *machine.Call, time machine.Value) bool {
	m := c.Machine()
	return m.Decide(m.Binary(ir.Ult, uint8(8*r.pointerSize()), r.nanoseconds(c, time), machine.Number(1e9)))
}

// advanceClock moves the clock past a timespec.
func (r *runtime) advanceClock(c *machine.Call, time machine.Value, absolute bool) {
	if !r.keepsTime {
		return
	}
	m := c.Machine()
	seconds := machine.SignExtend(m.Pin(c.Load(time, r.pointerSize())), uint8(8*r.pointerSize()))
	if absolute {
		seconds -= startOfTime
	}
	seconds = min(max(seconds, -1), math.MaxUint32)
	moveClock(c, 1000*seconds+int64(m.Pin(r.nanoseconds(c, time))+999_999)/1e6, absolute)
}

// timeOut ends a call whose last argument is its deadline.
func (r *runtime) timeOut(c *machine.Call) int {
	if !r.validTime(c, lastArg(c)) {
		return errInvalid
	}
	r.advanceClock(c, lastArg(c), true)
	return errTimedOut
}
