package asm

import (
	"path/filepath"
	"testing"

	pt "lathe/internal/testutil/projecttest"
)

var workspace = map[string]string{
	"Cargo.toml":        "[workspace]\nmembers = [\"my meter\", \"digits\"]\nresolver = \"2\"\n[profile.release]\nlto = true\n",
	"digits/Cargo.toml": `package = { name = "digits", version = "1.0.0", edition = "2021" }`,
	"digits/src/lib.rs": "#[inline(never)]\npub fn count(x: u32) -> usize { x as usize / 10 }\n",
	"my meter/Cargo.toml": "[package]\nname = \"meter\"\nversion = \"0.1.0\"\nedition = \"2021\"\n" +
		"[dependencies]\ndigits = { path = \"../digits\" }\n[features]\nwide = []\n",
	"my meter/src/lib.rs":    "pub mod scale;\npub mod text;\npub const STEP: u32 = if cfg!(feature = \"wide\") { 7777 } else { 1234 };\n",
	"my meter/src/text.rs":   "#[inline(never)]\npub fn width(x: u32) -> usize { digits::count(x * crate::STEP) }\n",
	"my meter/src/scale.rs":  "pub fn triple(a: &mut [f32]) {\n    for x in a { *x *= 3.0 }\n}\n",
	"my meter/src/main.rs":   "mod report;\nfn main() { std::process::exit(report::status(std::env::args().count())) }\n",
	"my meter/src/report.rs": "#[inline(never)]\npub fn status(n: usize) -> i32 { meter::text::width(n as u32) as i32 }\n",
	"my meter/src/spare.rs":  "pub fn spare() -> u32 { 5 }\n",
}

func TestAFileOfACrateIsCompiledThroughCargo(t *testing.T) {
	t.Parallel()
	c := newCaller(t, off, workspace)
	const text = "my meter/src/text.rs"
	expect(t, c, Request{FilePath: text, SourceLines: true},
		`^Compiler: local rustc \S+ through Cargo with --lib --profile release\n`, `Cargo wrote .*Cargo.lock`, `(?m)^meter::text::width:`, `; 2: pub fn width`, `1234`, `digits::count`, `!triple`)
	// The crate is unchanged, so Cargo compiles nothing.
	expect(t, c, Request{FilePath: "my meter/src/lib.rs", Function: "width"}, `(?m)^meter::text::width:`, `1234`, `!Cargo wrote`)
	expect(t, c, Request{FilePath: text, Options: "-O --edition 2021", CompareOptions: "--features wide"}, `(?m)^-.*1234`, `(?m)^\+.*7777`)
	expect(t, c, Request{FilePath: text, Options: "--profile=dev"}, `overflow`)
	expect(t, c, Request{FilePath: "my meter/src/scale.rs", Remarks: true}, `(?m)^meter::scale::triple:`, `vectorized loop`, `!text::`)
	expect(t, c, Request{FilePath: "my meter/src/report.rs"}, `with --bin meter`, `(?m)^meter::report::status:`)
	expect(t, c, Request{FilePath: "my meter/src/spare.rs"}, `compiled alone.*no target`, `spare::spare:`)
	expect(t, c, Request{FilePath: text, Options: "--features"}, `^error: --features lacks its value`)
	expect(t, c, Request{FilePath: text, Options: "--features none"}, `^error: (?s).*feature.*none`, `!E0433`)
	expect(t, c, Request{FilePath: text, Options: "--config x"}, `^error: .*leave out --config`)
	if exists(filepath.Join(c.Dir, "target")) {
		t.Error("the project got a target folder")
	}

	pt.Write(t, filepath.Join(c.Dir, text), "pub fn width(_: u32) -> usize { crate::GONE }\n")
	expect(t, c, Request{FilePath: text}, `^error: .*through Cargo.*\nCompilation failed.\nmy meter/src/text.rs:1:40: error\[E0425\]`, `!could not compile`)
	expect(t, c, Request{FilePath: "my meter/src/scale.rs"}, `compiled alone.*does not build: my meter/src/text.rs:1:40`, `triple:`)
}

func TestReadOnlyCallsRunNoBuildScript(t *testing.T) {
	t.Parallel()
	c := newCaller(t, off, map[string]string{
		"Cargo.toml": `package = { name = "marks", version = "1.0.0", edition = "2021" }`,
		"build.rs":   `fn main() { std::fs::write("ran", "").unwrap() }`, "src/lib.rs": "pub fn one() -> u32 { 1 }\n",
	})
	c.ReadOnly = true
	if expect(t, c, Request{FilePath: "src/lib.rs"}, `compiled alone.*--tools readonly`, `one:`); len(pt.Files(t, c.Dir)) != 3 {
		t.Errorf("the crate now has %v", pt.Files(t, c.Dir))
	}
}
