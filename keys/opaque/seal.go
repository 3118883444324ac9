package opaque

import (
	"crypto/aes"
	"crypto/cipher"
	"crypto/hkdf"
	"crypto/hmac"
	"crypto/sha256"
	"crypto/subtle"
	"fmt"
	"hash"
	"sync"
)

// checkBytes is how many bytes sealing adds to a key. A forged token passes with a
// chance of one in 2^64.
const checkBytes = 8

// A sealer encrypts and authenticates the keys of one type under one secret:
//
//	 64 bits: AES(key ‖ eight zero bytes)
//	128 bits: AES(key) ‖ the first eight bytes of HMAC(AES(key))
//
// Either way the key fits one block, so no mode and no nonce is needed.
type sealer struct {
	block  cipher.Block
	width  int       // of a key, in bytes
	spaces sync.Pool // of *space
}

// A space is what one call works in. Keying an HMAC takes several times as long as
// using it, and buffers that pass through an interface would be allocated.
type space struct {
	mac    hash.Hash // nil where the check bytes are inside the block
	plain  [aes.BlockSize]byte
	sealed [aes.BlockSize + sha256.Size]byte
}

func newSealer(secret Secret, prefix string, width int) (*sealer, error) {
	info := fmt.Sprintf("keywright/opaque/%d/%c/%s", 8*width, secret.Version, prefix)
	derived, err := hkdf.Key(sha256.New, secret.Key, nil, info, 64)
	if err != nil {
		return nil, err
	}
	block, err := aes.NewCipher(derived[:32])
	if err != nil {
		return nil, err
	}
	s := &sealer{block: block, width: width}
	s.spaces.New = func() any {
		if width < aes.BlockSize {
			return new(space)
		}
		return &space{mac: hmac.New(sha256.New, derived[32:])}
	}
	return s, nil
}

// A plainKey has a key's bytes, big-endian, and then zeros.
type plainKey = [aes.BlockSize]byte

// seal appends the sealed key to dst.
func (s *sealer) seal(dst []byte, key plainKey) []byte {
	in := s.spaces.Get().(*space)
	defer s.spaces.Put(in)
	in.plain = key
	return append(dst, s.sealIn(in)...)
}

func (s *sealer) sealIn(in *space) []byte {
	block := in.sealed[:aes.BlockSize]
	s.block.Encrypt(block, in.plain[:])
	if in.mac != nil {
		in.mac.Reset()
		in.mac.Write(block)
		block = in.mac.Sum(block)
	}
	return block[:s.width+checkBytes]
}

// open is the inverse of seal. It accepts the decrypted key only if sealing that
// key again gives exactly the same bytes.
func (s *sealer) open(sealed []byte) (key plainKey, ok bool) {
	in := s.spaces.Get().(*space)
	defer s.spaces.Put(in)
	copy(in.plain[:], sealed)
	s.block.Decrypt(in.plain[:], in.plain[:])
	clear(in.plain[s.width:])
	return in.plain, subtle.ConstantTimeCompare(s.sealIn(in), sealed) == 1
}
