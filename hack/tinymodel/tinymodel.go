// Package tinymodel writes a language model of 100 KB, so that tests
// can run a real llama.cpp server without downloading one.
package tinymodel

import (
	"fmt"
	"os"
)

// Words is everything the model can say. It never stops by itself, so callers set a token limit.
var Words = []string{"ahoy", "anchor", "harbour", "sail", "tide"}

const width = 32 // of every layer; the smallest that llama.cpp's kernels accept

// Token types of a SentencePiece vocabulary.
const (
	normalToken  = 1
	unknownToken = 2
	controlToken = 3
	byteToken    = 6
)

// Write saves the model at path. It reads one token a byte, and answers with Words at random.
//
// Its one transformer block is all zeros, so what reaches the output layer is
// the embedding, which is the same for every token. The output layer scores
// that high for Words and zero for the rest.
func Write(path string) error {
	tokens := []string{"<unk>", "<s>", "</s>"}
	kinds := []int32{unknownToken, controlToken, controlToken}
	for b := range 256 {
		tokens, kinds = append(tokens, fmt.Sprintf("<0x%02X>", b)), append(kinds, byteToken)
	}
	scores := filled(len(tokens)*width, 0)
	for _, word := range Words {
		tokens, kinds = append(tokens, "▁"+word), append(kinds, normalToken)
		scores = append(scores, filled(width, 1)...)
	}

	var f gguf
	f.setString("general.architecture", "llama")
	f.setUint("llama.context_length", 8192)
	f.setUint("llama.block_count", 1)
	f.setUint("llama.embedding_length", width)
	f.setUint("llama.feed_forward_length", width)
	f.setUint("llama.attention.head_count", 1)
	f.setFloat("llama.attention.layer_norm_rms_epsilon", 1e-5)
	f.setString("tokenizer.ggml.model", "llama")
	f.setStrings("tokenizer.ggml.tokens", tokens)
	f.setInts("tokenizer.ggml.token_type", kinds)

	f.addTensor("token_embd", filled(len(tokens)*width, 1))
	f.addTensor("output", scores)
	for _, name := range []string{"output_norm", "blk.0.attn_norm", "blk.0.ffn_norm"} {
		f.addTensor(name, filled(width, 1))
	}
	for _, name := range []string{"attn_q", "attn_k", "attn_v", "attn_output", "ffn_gate", "ffn_up", "ffn_down"} {
		f.addTensor("blk.0."+name, filled(width*width, 0))
	}
	return os.WriteFile(path, f.bytes(), 0o600)
}

func filled(n int, value float32) []float32 {
	values := make([]float32, n)
	for i := range values {
		values[i] = value
	}
	return values
}
