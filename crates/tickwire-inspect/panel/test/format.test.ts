import assert from "node:assert/strict";
import { test } from "node:test";
import { bits, sharedPrefix, snapScale } from "../src/format";
import { toTsv } from "../src/tsv";

test("a scale snaps up to 1, 2 or 5 times a power of ten", () => {
  const values = [0.01, 0.011, 0.05, 0.3, 1, 1.2, 20, 21, 501, 1000];
  assert.deepEqual(values.map(snapScale), [0.01, 0.02, 0.05, 0.5, 1, 2, 20, 50, 1000, 1000]);
});

test("a prefix is cut only at a separator, and never leaves a name empty", () => {
  assert.equal(sharedPrefix(["a::b::Move", "a::b::Mode", "(record headers)"]), "a::b::");
  assert.equal(sharedPrefix(["Body.x", "Body.y"]), "Body.");
  assert.equal(sharedPrefix(["Body.x", "Body."]), "");
  assert.equal(sharedPrefix(["Health", "Heading"]), "");
  assert.equal(sharedPrefix(["Body.x"]), "");
});

test("bits change unit where they would round to a thousand", () => {
  assert.deepEqual([0, 999, 999_400, 999_600].map(bits), [
    "0 bit",
    "999 bit",
    "999 kbit",
    "1 Mbit",
  ]);
});

test("in TSV, text stays text, numbers stay numbers, and a gap stays empty", () => {
  const row = ["=1+1", " @x", "-2", -2, "a\tb\nc", 'say "hi"', null, Number.NaN];
  assert.equal(toTsv([row]), `'=1+1\t' @x\t'-2\t-2\ta b c\t"say ""hi"""\t\t\n`);
});
