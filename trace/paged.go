package trace

import "unsafe"

const (
	pageBits = 12
	pageSize = 1 << pageBits
	// slabSize is the bytes that a long list takes from the heap at a time.
	slabSize = 4 << 20
)

// paged is a list that grows without copying its items, so that it never needs twice its size.
type paged[T any] struct {
	// pages has the first page as a slice that grows, since most lists are short. The others have their full length from the start.
	pages [][]T
	count int
	// slab is memory for further pages.
	slab []T
}

func (p *paged[T]) at(index int) *T { return &p.pages[index>>pageBits][index&(pageSize-1)] }

func (p *paged[T]) swap(i, j int) { *p.at(i), *p.at(j) = *p.at(j), *p.at(i) }

func (p *paged[T]) add(item T) {
	if p.count < pageSize || p.count&(pageSize-1) == 0 {
		p.grow()
	}
	*p.at(p.count) = item
	p.count++
}

// grow makes room for one more item.
func (p *paged[T]) grow() {
	var zero T
	if p.count == 0 {
		p.pages = make([][]T, 1)
	}
	if p.count < pageSize {
		p.pages[0] = append(p.pages[0], zero)
		return
	}
	if size := int(unsafe.Sizeof(zero)); len(p.slab) < pageSize && p.count*size < slabSize/2 {
		p.slab = make([]T, pageSize)
	} else if len(p.slab) < pageSize {
		p.slab = make([]T, slabSize/size)
		adviseHugePages(unsafe.Slice((*byte)(unsafe.Pointer(&p.slab[0])), len(p.slab)*size))
	}
	p.pages, p.slab = append(p.pages, p.slab[:pageSize]), p.slab[pageSize:]
}
