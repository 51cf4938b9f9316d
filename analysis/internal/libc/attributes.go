package libc

import (
	"math"
	"strings"

	"heddle/analysis/internal/machine"
)

// attribute is some bits of a word in an attributes object. It is stored as its difference from the
// default, so that initializing is zeroing.
type attribute struct {
	names                string // each with a * for "get" or "set"
	offset, shift, width uint32
	least, most, initial uint64
	isSize               bool // a size_t, and not an int
}

var (
	detachState     = attribute{names: "pthread_attr_*detachstate", width: 1, most: 1}
	mutexType       = attribute{names: "pthread_mutexattr_*type pthread_mutexattr_*kind_np", shift: 1, width: 2, most: 3}
	mutexRobustness = attribute{names: "pthread_mutexattr_*robust pthread_mutexattr_*robust_np", shift: 3, width: 1, most: 1}
)

// attributes only read back, but for the three above: none of them changes which schedules are possible.
var attributes = []attribute{
	detachState, mutexType, mutexRobustness,
	{names: "pthread_attr_*scope", shift: 1, width: 1, most: 1},
	{names: "pthread_attr_*inheritsched", shift: 2, width: 1, most: 1},
	{names: "pthread_attr_*schedpolicy", shift: 3, width: 2, most: 2},
	{names: "pthread_attr_*stacksize", offset: 4, width: 32, least: 16384, most: math.MaxUint32, initial: 8 << 20, isSize: true},
	{names: "pthread_attr_*guardsize", offset: 8, width: 32, most: math.MaxUint32, initial: pageSize, isSize: true},
	{names: "pthread_mutexattr_*pshared pthread_condattr_*pshared pthread_rwlockattr_*pshared pthread_barrierattr_*pshared", width: 1, most: 1},
	{names: "pthread_mutexattr_*protocol", shift: 4, width: 2, most: 2},
	{names: "pthread_mutexattr_*prioceiling", shift: 8, width: 8, least: 1, most: 99, initial: 1},
	{names: "pthread_condattr_*clock", shift: 1, width: 1, most: 1},
	{names: "pthread_rwlockattr_*kind_np", shift: 1, width: 2, most: 2},
}

const (
	priorityOffset       = 12
	threadAttributesSize = 16
)

var attributeModels = append(accessors(),
	model{"pthread_attr_init", func(_ *runtime, c *machine.Call) { c.Prepare(c.Pointer(0), threadAttributesSize) }, 0},
	model{"pthread_mutexattr_init pthread_condattr_init pthread_rwlockattr_init pthread_barrierattr_init",
		func(_ *runtime, c *machine.Call) { c.Prepare(c.Pointer(0), 4) }, 0},
	model{`pthread_attr_destroy pthread_mutexattr_destroy pthread_condattr_destroy pthread_rwlockattr_destroy
		pthread_barrierattr_destroy pthread_attr_setstack pthread_attr_setaffinity_np`, succeed, scheduled},
	model{"pthread_attr_setschedparam", func(_ *runtime, c *machine.Call) { c.Copy(element(c, 0, priorityOffset), c.Pointer(1), 4) }, 0},
	model{"pthread_attr_getschedparam", func(_ *runtime, c *machine.Call) { c.Copy(c.Pointer(1), element(c, 0, priorityOffset), 4) }, 0},
)

func accessors() (models []model) {
	for _, a := range attributes {
		models = append(models,
			model{strings.ReplaceAll(a.names, "*", "get"), a.get, 0},
			model{strings.ReplaceAll(a.names, "*", "set"), posix(a.set), 0})
	}
	return models
}

func (a attribute) word(c *machine.Call, arg int) uint64 {
	return c.Machine().Pin(c.Load(element(c, arg, int(a.offset)), 4))
}

// of returns the attribute of an argument, which may be null.
func (a attribute) of(c *machine.Call, arg int) uint32 {
	if isNull(c, c.Pointer(arg)) {
		return uint32(a.initial)
	}
	return uint32(a.word(c, arg)>>a.shift&(1<<a.width-1) ^ a.initial)
}

func (a attribute) get(r *runtime, c *machine.Call) {
	size := uint32(4)
	if a.isSize {
		size = r.pointerSize()
	}
	c.Store(c.Pointer(1), size, machine.Number(uint64(a.of(c, 0))))
}

func (a attribute) set(_ *runtime, c *machine.Call) int {
	const preferWriters = 2
	value := c.Uint(1)
	if value < a.least || value > a.most {
		return errInvalid
	}
	if c.Name() == "pthread_rwlockattr_setkind_np" && value == preferWriters {
		c.Machine().Notices.Assume("no thread read-locks a lock that it already holds while a writer waits")
	}
	word := a.word(c, 0)&^((1<<a.width-1)<<a.shift) | (value^a.initial)<<a.shift
	c.Store(element(c, 0, int(a.offset)), 4, machine.Number(word))
	return 0
}
