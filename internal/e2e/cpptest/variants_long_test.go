//go:build long

package cpptest

import (
	"testing"

	pt "lathe/internal/testutil/projecttest"
	"lathe/internal/workspace/toolchain"
	"lathe/sdk/go/wire"
)

func TestOtherBuilds(t *testing.T) {
	clang := "-DCMAKE_CXX_COMPILER=" + pt.Must(toolchain.FindClang(t.Context(), pt.Env(t), "")).CXX
	for _, v := range []*variant{
		// File by file, which shows a missing include.
		{name: "clang", options: []string{clang, "-DCMAKE_BUILD_TYPE=Release", "-DTESSERON_UNITY_BUILD=OFF"}},
		// Asio's recycling of memory would hide a use after free.
		{name: "address", options: []string{"-DCMAKE_CXX_COMPILER=g++", "-DCMAKE_CXX_FLAGS=-g1 -fsanitize=address,undefined -fno-sanitize-recover=all " +
			"-D_GLIBCXX_ASSERTIONS -DBOOST_ASIO_DISABLE_SMALL_BLOCK_RECYCLING -DBOOST_ASIO_DISABLE_AWAITABLE_FRAME_RECYCLING"}},
		{name: "thread", options: []string{clang, "-DCMAKE_CXX_FLAGS=-g1 -fsanitize=thread"}},
	} {
		t.Run(v.name, v.test)
	}
}

func TestASilentGatewayIsDropped(t *testing.T) {
	h := plain.startHost(t)
	silent := h.dial()
	silent.closeStatus()
	pt.Check(t, silent.ctx.Err())
	_, err := h.Event(object{"event": "handshakeFailed", "code": float64(wire.Timeout)})
	pt.Check(t, err)
	h.connect()
	pt.Check(t, h.Finish(0))
}
