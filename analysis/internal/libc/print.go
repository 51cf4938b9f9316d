package libc

import (
	"strings"

	"heddle/analysis/internal/machine"
)

// Printing to the console is no event: no thread can tell in what order it happened.
var printModels = append(formatModels(), []model{
	{"puts", writes(func(r *runtime, c *machine.Call) {
		line := loadString(c, c.Pointer(0), unlimited).append("\n")
		r.emit(c, machine.Number(standardOutput), line, machine.Number(uint64(len(line))))
	}), scheduled},
	{"fputs fputs_unlocked", writes(func(r *runtime, c *machine.Call) {
		r.emit(c, c.Pointer(1), loadString(c, c.Pointer(0), unlimited), machine.Number(1))
	}), scheduled},
	{"putchar putchar_unlocked", writes(func(r *runtime, c *machine.Call) { r.putByte(c, machine.Number(standardOutput)) }), scheduled},
	{"fputc putc fputc_unlocked putc_unlocked _IO_putc", writes(func(r *runtime, c *machine.Call) { r.putByte(c, c.Pointer(1)) }), scheduled},
	{"setvbuf setbuf setbuffer setlinebuf", writes((*runtime).setBuffering), scheduled},
	{"perror", writes((*runtime).printError), scheduled},
	{"fflush fflush_unlocked", writes((*runtime).flush), scheduled},
}...)

// The values of stdin, stdout and stderr.
const (
	standardInput = 1 + iota
	standardOutput
	standardError
)

var standardStreams = map[string]uint64{"stdin": standardInput, "stdout": standardOutput, "stderr": standardError}

// formatModels gives each function its va_list form, and the forms that _FORTIFY_SOURCE calls, which
// have more arguments before the format.
func formatModels() (family []model) {
	for _, f := range []struct {
		name            string
		format, checked int
		run             func(*runtime, *machine.Call, func(observed bool) text)
	}{
		{"printf", 0, 1, func(r *runtime, c *machine.Call, expand func(bool) text) {
			r.printTo(c, machine.Number(standardOutput), expand)
		}},
		{"fprintf", 1, 2, func(r *runtime, c *machine.Call, expand func(bool) text) { r.printTo(c, c.Pointer(0), expand) }},
		{"sprintf", 1, 3, func(_ *runtime, c *machine.Call, expand func(bool) text) { printInto(c, unlimited, expand(true)) }},
		{"snprintf", 2, 4, func(_ *runtime, c *machine.Call, expand func(bool) text) { printInto(c, c.Uint(1), expand(true)) }},
		{"asprintf", 1, 2, func(r *runtime, c *machine.Call, expand func(bool) text) { r.printAllocated(c, expand(true)) }},
	} {
		for _, name := range []string{f.name, "v" + f.name, "__" + f.name + "_chk", "__v" + f.name + "_chk"} {
			format, listed := f.format, strings.Contains(name, "v")
			if strings.HasSuffix(name, "_chk") {
				format = f.checked
			}
			family = append(family, model{name, writes(func(r *runtime, c *machine.Call) {
				f.run(r, c, func(observed bool) text { return r.format(c, format, listed, observed) })
			}), scheduled})
		}
	}
	return family
}

// writes wraps a model that may hand its work to c/stream.c, and then returns what that does.
func writes(run func(*runtime, *machine.Call)) func(*runtime, *machine.Call) {
	return func(r *runtime, c *machine.Call) {
		if c.Phase() == 0 {
			run(r, c)
		} else {
			c.Return(c.Held())
		}
	}
}

// delegate calls a function of c/stream.c, which is linked into any program that can make a stream.
func (r *runtime) delegate(c *machine.Call, hook string, args ...machine.Value) {
	function, linked := r.hooks[hook]
	if !linked {
		c.Crash(machine.Memory, "`"+c.Name()+"` is given something that is not an open stream")
	}
	c.SetPhase(1)
	c.Invoke(machine.FunctionPointer(function), args...)
}

func (r *runtime) isConsole(c *machine.Call, stream machine.Value) bool {
	address := c.Machine().Pin(stream)
	return (address == standardOutput || address == standardError) && !r.redirects
}

func show(c *machine.Call, t text) { c.Print(t.bytes(c.Show)) }

// emit writes to a stream, and returns result unless that fails.
func (r *runtime) emit(c *machine.Call, stream machine.Value, t text, result machine.Value) {
	if r.isConsole(c, stream) {
		show(c, t)
		c.Return(result)
		return
	}
	buffer := c.Allocate(uint64(len(t)), 0, machine.Origin{Storage: machine.Heap, Internal: true}).Pointer()
	storeBytes(c, buffer, t)
	r.delegate(c, emitHook, stream, buffer, machine.Number(uint64(len(t))), result)
}

func (r *runtime) putByte(c *machine.Call, stream machine.Value) {
	b := c.Machine().Resize(c.Arg(0), 8)
	r.emit(c, stream, text{b}, b)
}

func (r *runtime) printTo(c *machine.Call, stream machine.Value, expand func(observed bool) text) {
	t := expand(len(c.Site().Results) > 0 || !r.isConsole(c, stream))
	r.emit(c, stream, t, machine.Number(uint64(len(t))))
}

func printInto(c *machine.Call, room uint64, t text) {
	if room > 0 {
		storeString(c, c.Pointer(0), t[:min(uint64(len(t)), room-1)])
	}
	c.ReturnInt(int64(len(t)))
}

func (r *runtime) printAllocated(c *machine.Call, t text) {
	c.Claim(c.Pointer(0))
	block := r.allocate(c, machine.Number(uint64(len(t)+1)), 0, false)
	if block.Object == 0 {
		c.ReturnInt(-1)
		return
	}
	c.Initialize(block, append(t, machine.Value{}))
	c.Store(c.Pointer(0), r.pointerSize(), block)
	c.ReturnInt(int64(len(t)))
}

func (r *runtime) printError(c *machine.Call) {
	var line text
	if !isNull(c, c.Pointer(0)) {
		line = loadString(c, c.Pointer(0), unlimited)
	}
	if len(line) > 0 {
		line = line.append(": ")
	}
	r.emit(c, machine.Number(standardError), line.append(errorMessage(int32(c.Show(errno(c))))+"\n"), machine.Value{})
}

func (r *runtime) flush(c *machine.Call) {
	_, hasStreams := r.hooks[flushHook]
	if stream := c.Pointer(0); !r.isConsole(c, stream) && (hasStreams || c.Uint(0) > standardInput) {
		r.delegate(c, flushHook, stream)
	}
}

// setBuffering keeps only the mode: a stream always uses a buffer of its own.
func (r *runtime) setBuffering(c *machine.Call) {
	const fully, byLine, unbuffered = 0, 1, 2
	mode := uint64(fully)
	switch {
	case c.Uint(0) <= standardError:
		return
	case c.Name() == "setvbuf":
		mode = c.Uint(2)
	case c.Name() == "setlinebuf":
		mode = byLine
	case isNull(c, c.Pointer(1)):
		mode = unbuffered
	}
	r.delegate(c, bufferingHook, c.Pointer(0), machine.Number(mode))
}
