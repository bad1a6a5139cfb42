package tinymodel

import (
	"encoding/binary"
	"math"
	"slices"
)

// gguf builds a file in version 3 of llama.cpp's model format: a header, the
// settings, an index of the tensors, and their data.
type gguf struct {
	settings, index, data     section
	settingCount, tensorCount int
}

// The format's type tags, and the alignment of its tensor data.
const (
	tagUint32  = 4
	tagInt32   = 5
	tagFloat32 = 6
	tagString  = 8
	tagArray   = 9

	tensorFloat32 = 0
	alignment     = 32
)

type section []byte

func (s section) u32(v uint32) section  { return binary.LittleEndian.AppendUint32(s, v) }
func (s section) u64(v int) section     { return binary.LittleEndian.AppendUint64(s, uint64(v)) }
func (s section) f32(v float32) section { return s.u32(math.Float32bits(v)) }
func (s section) str(v string) section  { return append(s.u64(len(v)), v...) }
func (s section) aligned() section      { return append(s, make(section, -len(s)&(alignment-1))...) }

func (f *gguf) setting(key string, tag uint32) section {
	f.settingCount++
	return f.settings.str(key).u32(tag)
}

func (f *gguf) setString(key, v string)        { f.settings = f.setting(key, tagString).str(v) }
func (f *gguf) setUint(key string, v uint32)   { f.settings = f.setting(key, tagUint32).u32(v) }
func (f *gguf) setFloat(key string, v float32) { f.settings = f.setting(key, tagFloat32).f32(v) }

func (f *gguf) setStrings(key string, values []string) {
	f.settings = f.setting(key, tagArray).u32(tagString).u64(len(values))
	for _, v := range values {
		f.settings = f.settings.str(v)
	}
}

func (f *gguf) setInts(key string, values []int32) {
	f.settings = f.setting(key, tagArray).u32(tagInt32).u64(len(values))
	for _, v := range values {
		f.settings = f.settings.u32(uint32(v))
	}
}

// addTensor adds a matrix of weights whose rows are width long.
func (f *gguf) addTensor(name string, values []float32) {
	f.tensorCount++
	const dimensions = 2
	f.index = f.index.str(name + ".weight").u32(dimensions).u64(width).u64(len(values) / width).
		u32(tensorFloat32).u64(len(f.data))
	for _, v := range values {
		f.data = f.data.f32(v)
	}
	f.data = f.data.aligned()
}

func (f *gguf) bytes() []byte {
	header := section("GGUF").u32(3).u64(f.tensorCount).u64(f.settingCount)
	return append(slices.Concat(header, f.settings, f.index).aligned(), f.data...)
}
