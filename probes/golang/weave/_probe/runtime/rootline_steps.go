package runtime

import "unsafe"

// A zoomed function calls rlStep and rlWatch. They return false, so that woven code can join them to any site's step with ||.

func (f *rlFrame) isZoomed() bool { return f.function != nil && f.function.zoomed }

// rlStep sends the line that is about to run.
//
//go:linkname rlStep
func rlStep(f *rlFrame, line int) bool {
	if f.isZoomed() {
		rlLock()
		if rlCanWrite() && f.span.id() != 0 {
			rlBegin(rlRecordStep, 0).uint(f.span.id()).uint(uint64(line)).end()
		}
		rlUnlock()
	}
	return false
}

// rlWatch takes a pointer to a variable, and sends its value if that has changed.
//
//go:linkname rlWatch
func rlWatch(f *rlFrame, place int, name string, variable any) bool {
	shadow := rlShadowStackIfRecording()
	if shadow == nil || !f.isZoomed() {
		return false
	}
	w, pointer := shadow.startWalk(&rlArgumentLimits), efaceOf(&variable)
	value := w.encode(rlTypeOf((*ptrtype)(unsafe.Pointer(pointer._type)).Elem), rlAddressOf(pointer.data))
	KeepAlive(variable)
	for len(f.locals) <= place {
		f.locals = append(f.locals, 0)
	}
	shadow.busy = false
	if f.locals[place] == value.fingerprint {
		return false
	}
	f.locals[place] = value.fingerprint
	rlLock()
	if rlCanWrite() && f.span.id() != 0 {
		number := value.number()
		rlBegin(rlRecordLocal, 0).uint(f.span.id()).uint(uint64(place)).string(name).number(number).end()
	}
	rlUnlock()
	return false
}
